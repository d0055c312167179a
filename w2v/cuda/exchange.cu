// Keeps words in step with the rows that they share (see Composition in job.py). For each period:
//
//   list_words   a thread owns a position, and adds its pairs to its word's load
//   compose      a warp owns a listed word, and makes it the mean of its rows
//   -- the period's rounds --
//   sum_moves    a warp owns a listed word, and adds its movement to the drift
//   spread       a warp owns a listed word, and adds its movement to its rows
//
// The list's order is chance, but all that is added atomically is an integer or lies on the grid.
#include "grid.cuh"
#include "job.cuh"
#include "row.cuh"

struct Composition {
  const i64* offsets;
  const int* members;
  float *own, *shared, *before;  // [][DIM]; `before` is each word as it was composed
  float stiffness[2];            // along the drift, and across it

  __device__ int size(int word) const { return offsets[word + 1] - offsets[word] + 1; }

  // Calls visit(row, count) for up to 32 of the word's shared rows at a time, a lane naming each.
  template <typename Visit>
  __device__ void for_each_batch(int word, Visit visit) const {
    const i64 stop = offsets[word + 1];
    for (i64 first = offsets[word]; first < stop; first += 32) {
      visit(first + lane() < stop ? members[first + lane()] : -1, (int)min(stop - first, 32ll));
    }
  }

  __device__ Row movement(const Model& model, int word) const {
    Row moved = Row::load(row_of(model.weights, word));
    moved.add(-1, Row::load(row_of<DIM>(before, word)));
    return moved;
  }

  __device__ Row sum(int word) const {
    Row total = Row::load(row_of<DIM>(own, word));
    for_each_batch(word, [&](int row, int count) {
#pragma unroll 4
      for (int i = 0; i < count; i++) {
        total.add(1, Row::load(row_of<DIM>(shared, __shfl_sync(ALL_LANES, row, i))));
      }
    });
    return total;
  }
};

// All but `words` begin as zeros.
struct Period {
  i64* drift;                     // [DIM], in steps of the grid
  u64 *count, *loads, *settling;  // one; for each word; for each shared row and stiffness
  int* words;
  float alpha;

  __device__ float damping(int row, int part) const {
    return row < 0 ? 1 : 1 / fmaxf(1, settling[2ll * row + part] * (1.f / SETTLING_UNIT));
  }
};

__device__ Row on_grid(Row row, float factor) {
  Row::for_each([&](int i, int) { row.part[i] = nearest_on_grid(factor * row.part[i]); });
  return row;
}

// Earlier runs' rows move slowly, and a new word must not push the shared ones any harder. Its
// own row makes up for that.
__device__ float shared_rate(const Model& model, int word) {
  return word >= model.tables[WORD_TABLE].first_new_row ? model.settled_rate : 1;
}

// `unit` positions make a tile or a window. A slot's rounds cover one stretch of the text.
extern "C" __global__ void list_words(Model model, Text text, Rounds rounds, int first, int stop,
                                      int unit, int radius, int before, int after, bool shrink,
                                      Period period) {
  const int span = (stop - first) * unit + before + after;
  const i64 index = (i64)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= (i64)span * rounds.width) return;
  const int begin = rounds.unit(first, index / span) * unit, end = begin + (stop - first) * unit;
  const int position = begin - before + index % span;
  if (position < 0 || position >= text.length) return;

  float pairs = 0;
  for (int side = -1; side <= 1; side += 2) {
    for (int distance = 1; distance <= (side < 0 ? after : before); distance++) {
      const int target = position + side * distance;
      if (!text.together(position, target)) break;
      if (target >= begin && target < end) pairs += shrink ? radius + 1 - distance : radius;
    }
  }
  const int word = text.words[position];
  const u64 load = ceilf(pairs * LOAD_UNIT / radius);
  if (load && !model.locked[word] && !atomicAdd(period.loads + word, load)) {
    period.words[atomicAdd(period.count, 1ull)] = word;
  }
}

extern "C" __global__ void compose(Model model, Composition rows, Period period) {
  for (int place = warp_in_grid(); place < *period.count; place += warps_in_grid()) {
    const int word = period.words[place];
    const float rate = period.alpha * model.settled_rate, load = period.loads[word];
    rows.for_each_batch(word, [&](int row, int) {
#pragma unroll
      for (int part = 0; part < 2; part++) {
        const float settled = fminf(rate * rows.stiffness[part] * load / LOAD_UNIT, 1);
        const u64 units = ceilf(settled * SETTLING_UNIT);
        if (row >= 0) atomicAdd(period.settling + 2ll * row + part, units);
      }
    });
    const Row mean = on_grid(rows.sum(word), 1.f / rows.size(word));
    mean.store(row_of(model.weights, word));
    mean.store(row_of<DIM>(rows.before, word));
  }
}

extern "C" __global__ void sum_moves(Model model, Composition rows, Period period) {
  i64 sums[Row::PARTS] = {};
  for (int place = warp_in_grid(); place < *period.count; place += warps_in_grid()) {
    const Row moved = rows.movement(model, period.words[place]);
    Row::for_each([&](int i, int) { sums[i] += llrintf(moved.part[i] / GRID); });
  }
  Row::for_each([&](int i, int column) { atomic_add(period.drift + column, sums[i]); });
}

extern "C" __global__ void spread(Model model, Composition rows, Period period, u64 key) {
  Row drift;
  Row::for_each([&](int i, int column) { drift.part[i] = period.drift[column]; });
  drift.scale(rsqrtf(fmaxf(drift.dot(drift), 1)));

  for (int place = warp_in_grid(); place < *period.count; place += warps_in_grid()) {
    const int word = period.words[place];
    const GridRounder rounder(key, 32ll * word + lane());
    const float rate = shared_rate(model, word);
    const Row moved = rows.movement(model, word);
    const float along = moved.dot(drift);

    rows.for_each_batch(word, [&](int row, int count) {
      const float damping = period.damping(row, 1);
      const float excess = along * (1 - period.damping(row, 0) / damping);
      for (int i = 0; i < count; i++) {
        float* target = row_of<DIM>(rows.shared, __shfl_sync(ALL_LANES, row, i));
        const float gain = rate * __shfl_sync(ALL_LANES, damping, i);
        Row step = moved;
        step.add(-__shfl_sync(ALL_LANES, excess, i), drift);
        Row::for_each([&](int part, int column) {
          atomicAdd(target + column, rounder.product(gain, step.part[part]));
        });
      }
    });
    Row own = Row::load(row_of<DIM>(rows.own, word));
    own.add(1 + (1 - rate) * (rows.size(word) - 1), moved);
    own.store(row_of<DIM>(rows.own, word));
  }
}

// Before and after a run, for every word: `fit_own` fits its own row to its vector, or else the
// vector is composed.
extern "C" __global__ void reconcile(Model model, Composition rows, bool fit_own) {
  for (int word = warp_in_grid(); word < model.tables[WORD_TABLE].stop_row;
       word += warps_in_grid()) {
    if (model.locked[word]) continue;
    const Row mean = on_grid(rows.sum(word), 1.f / rows.size(word));
    if (!fit_own) {
      mean.store(row_of(model.weights, word));
      continue;
    }
    Row gap = Row::load(row_of(model.weights, word));
    gap.add(-1, mean);
    bool is_edited = false;
    Row::for_each([&](int i, int) { is_edited |= fabsf(gap.part[i]) > EDITED; });
    if (__any_sync(ALL_LANES, is_edited)) {
      Row own = Row::load(row_of<DIM>(rows.own, word));
      own.add(rows.size(word), gap);
      own.store(row_of<DIM>(rows.own, word));
    }
  }
}

extern "C" __global__ void snap_rows(float* table, int rows) {
  for (int row = warp_in_grid(); row < rows; row += warps_in_grid()) {
    on_grid(Row::load(row_of<DIM>(table, row)), 1).store(row_of<DIM>(table, row));
  }
}

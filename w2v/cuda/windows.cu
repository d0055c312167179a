// Trains explicit batches of windows: any dimension, any width, any card. A round is three
// launches, `tally_windows`, `sum_windows` and `apply_sums`. In the first two a warp owns one
// window, and in the last it owns one touched row. ROUNDED puts the sums on the grid.
#include "apply.cuh"
#include "grid.cuh"
#include "logistic.cuh"

// Both matrices are padded with -1, anywhere in a row.
struct Windows {
  int* inputs;   // [count][input_width] rows
  int* outputs;  // [count][output_width] 2 × row + label
  float* rates;
  int count, input_width, output_width;
};

struct Tally {
  u64* loads;  // for every row, zero between rounds
  int* touched;
  int* touched_count;

  __device__ float load_in_pairs(int row) const { return loads[row] * (1.f / LOAD_UNIT); }
};

// Lists the windows of rounds first_round, first_round + 1, ... A thread owns one window.
extern "C" __global__ void form_windows(Model model, SamplingTables sampling, Text text,
                                        Rounds rounds, int first_round, Windows batch) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= batch.count) return;
  const int position = rounds.unit(first_round + index / rounds.width, index % rounds.width);
  int* inputs = batch.inputs + (i64)index * batch.input_width;
  int* outputs = batch.outputs + (i64)index * batch.output_width;
  batch.rates[index] = 1;
  if (position >= text.length) return;  // the launcher has filled both matrices with padding

  for (int i = 0, tag; i < TAGS && (tag = text.tag(position, i)) >= 0; i++) {
    *inputs++ = model.first_row(TAG_TABLE) + tag;
  }
  Stream stream(rounds.key, position);
  const int radius = stream.radius(RADIUS, SHRINK);
  for (int side = -1; side <= 1; side += 2) {
    const int reach = min(radius, side < 0 ? BEFORE : AFTER);
    for (int d = 1; d <= reach && text.together(position, position + side * d); d++) {
      *inputs++ = text.words[position + side * d];
    }
  }

  const int target = text.words[position];
  if (NEGATIVE) *outputs++ = 2 * (model.first_row(OUTPUT_TABLE) + target) + 1;
  for (int i = 0; i < NEGATIVE; i++) {
    int word = stream.noise_word(sampling.noise, sampling.size);
    if (word != target) *outputs++ = 2 * (model.first_row(OUTPUT_TABLE) + word);
  }
  for (int step = HS ? sampling.leaf_steps[target] : -1; step >= 0;
       step = sampling.node_steps[step / 2]) {
    *outputs++ = 2 * model.first_row(NODE_TABLE) + (step ^ 1);  // label = 1 - code
  }
}

// Calls use(row, fetch(row)) for each row in a padded list, in order, with the whole warp. Fetches
// go BATCH at a time, or a wide window would spend its time waiting for one row after another.
template <int BATCH, typename Fetch, typename Use>
__device__ void for_each_row(const int* rows, int width, Fetch fetch, Use use) {
  for (int first = 0; first < width; first += 32) {
    const int mine = first + lane() < width ? rows[first + lane()] : -1;
    for (unsigned left = __ballot_sync(ALL_LANES, mine >= 0); left;) {
      const int count = __popc(left);
      int batch[BATCH];
      decltype(fetch(0)) fetched[BATCH];
#pragma unroll
      for (int i = 0; i < BATCH; i++, left &= left - 1) {
        batch[i] = left ? __shfl_sync(ALL_LANES, mine, __ffs(left) - 1) : batch[0];
        fetched[i] = fetch(batch[i]);
      }
#pragma unroll
      for (int i = 0; i < BATCH; i++) {
        if (i < count) use(batch[i], fetched[i]);
      }
    }
  }
}

__device__ int count_rows(const int* rows, int width) {
  int count = 0;
  for (int i = lane(); i < width; i += 32) count += rows[i] >= 0;
  return warp_sum(count);
}

// A locked row gets no load, and a row with no load is never written.
extern "C" __global__ void tally_windows(Model model, Windows batch, Tally tally) {
  const i64 index = warp_in_grid();
  if (index >= batch.count) return;
  const int* inputs = batch.inputs + index * batch.input_width;
  const int* outputs = batch.outputs + index * batch.output_width;
  auto add = [&](int row, u64 load) {
    if (load && !model.locked[row] && atomicAdd(tally.loads + row, load) == 0) {
      tally.touched[atomicAdd(tally.touched_count, 1)] = row;
    }
  };

  const int input_count = count_rows(inputs, batch.input_width);
  for (int i = lane(); i < batch.input_width; i += 32) {
    if (inputs[i] >= 0) add(inputs[i], LOAD_UNIT);
  }
  for (int i = lane(); i < batch.output_width; i += 32) {
    if (outputs[i] < 0) continue;
    const int row = outputs[i] / 2;
    const bool is_negative = outputs[i] % 2 == 0 && row < model.first_row(NODE_TABLE);
    add(row,
        u64(CBOW ? input_count > 0 : input_count) * (is_negative ? model.noise_load : LOAD_UNIT));
  }
}

// As many of a window's outputs as fit in registers, with their gradients.
struct OutputGroup {
  static constexpr int SIZE = Row::PARTS <= 4 ? 6 : Row::PARTS <= 12 ? 2 : 1;
  int codes[SIZE];
  float loads[SIZE];
  Row weights[SIZE], gradients[SIZE];
  bool empty = true;

  __device__ OutputGroup(const Model& model, const Tally& tally, const int* outputs,
                         int available) {
#pragma unroll
    for (int i = 0; i < SIZE; i++) {
      codes[i] = i < available ? outputs[i] : -1;
      if (codes[i] >= 0) weights[i] = Row::load(row_of(model.weights, codes[i] / 2));
      loads[i] = codes[i] >= 0 ? tally.load_in_pairs(codes[i] / 2) : 0;
      empty &= codes[i] < 0;
    }
  }

  // Adds to the hidden vector's error, and returns the loss.
  __device__ float predict(const Row& hidden, Row& error, int first_node) {
    float loss = 0;
#pragma unroll
    for (int i = 0; i < SIZE; i++) {
      const bool one = codes[i] >= 0 && codes[i] % 2, zero = codes[i] >= 0 && !one;
      const float step =
          logistic_step(hidden.dot(weights[i]), one, zero, codes[i] / 2 >= first_node, loss);
      error.add(step, weights[i]);
      gradients[i].add(step, hidden);
    }
    return loss;
  }
};

extern "C" __global__ void __launch_bounds__(128)
    sum_windows(Model model, Windows batch, Tally tally, u64 key, Totals* totals) {
  const i64 index = warp_in_grid();
  if (index >= batch.count) return;
  const int* inputs = batch.inputs + index * batch.input_width;
  const int* outputs = batch.outputs + index * batch.output_width;
  const int input_count = count_rows(inputs, batch.input_width);
  if (!input_count) return;

  const float rate = batch.rates[index];
  const GridRounder rounder(key, index * 32 + lane());
  auto read = [&](int row) { return Row::load(row_of(model.weights, row)); };
  auto load_of = [&](int row) { return tally.load_in_pairs(row); };
  auto send = [&](int row, float load, const Row& gradient) {
    if (!load) return;
    const float scale = rate * sum_scale(load);
    Row::for_each([&](int i, int column) {
      atomicAdd(row_of(model.sums, row) + column,
                ROUNDED ? rounder.product(scale, gradient.part[i]) : scale * gradient.part[i]);
    });
  };

  constexpr int ROWS_AT_ONCE = Row::PARTS <= 4 ? 8 : Row::PARTS <= 12 ? 4 : 1;
  Row pooled, pooled_error;
  if (CBOW) {
    const float share = MEAN ? 1.f / input_count : 1;
    for_each_row<ROWS_AT_ONCE>(inputs, batch.input_width, read,
                               [&](int, const Row& input) { pooled.add(share, input); });
  }
  float loss = 0;
  for (int first = 0; first < batch.output_width; first += OutputGroup::SIZE) {
    OutputGroup group(model, tally, outputs + first, batch.output_width - first);
    if (group.empty) continue;
    if (CBOW) {
      loss += group.predict(pooled, pooled_error, model.first_row(NODE_TABLE));
    } else {
      for_each_row<1>(inputs, batch.input_width, load_of, [&](int row, float load) {
        Row error;
        loss += group.predict(read(row), error, model.first_row(NODE_TABLE));
        send(row, load, error);
      });
    }
#pragma unroll
    for (int i = 0; i < OutputGroup::SIZE; i++) {
      if (group.codes[i] >= 0) send(group.codes[i] / 2, group.loads[i], group.gradients[i]);
    }
  }
  if (CBOW) {
    if (!MEAN) pooled_error.scale(1.f / input_count);
    for_each_row<8>(inputs, batch.input_width, load_of,
                    [&](int row, float load) { send(row, load, pooled_error); });
  }

  if (lane() == 0) {
    atomic_add(&totals->loss, to_loss_units(loss));
    atomic_add(&totals->predictions, to_loss_units(CBOW ? 1 : input_count));
  }
}

extern "C" __global__ void __launch_bounds__(128)
    apply_sums(Model model, Tally tally, float alpha) {
  for (int i = warp_in_grid(); i < *tally.touched_count; i += warps_in_grid()) {
    const int row = tally.touched[i];
    apply_sum(model, row, tally.load_in_pairs(row), alpha);
    __syncwarp();
    if (lane() == 0) tally.loads[row] = 0;
  }
}

// Turns subsampled text into tile plans. None of this depends on the weights, so it runs ahead of
// training, for many rounds at once and with no barrier.
//
// A warp owns one tile, and lane t owns the window around the tile's t-th position.
// A row that occurs several times in a tile is listed once, so it is read and written once.
#include "plan.cuh"
#include "random.cuh"

struct __align__(16) Scratch {
  half band[INPUTS][TILE];
  int candidates[INPUTS];  // the span's words, then each window's tags; -1 for none
  int slots[INPUTS];       // each candidate's place among the distinct inputs
  int rows[INPUTS];        // this and the next two are by slot
  int repeats[INPUTS];
  int weights[INPUTS];
  unsigned sentences[INPUTS];  // by candidate
  int targets[TILE];
  unsigned window_loads[TILE];
};

__device__ void find_candidates(Scratch& scratch, const Model& model, const Text& text,
                                const Pairing& pairing, int first) {
  const int span = pairing.span();
  for (int i = lane(); i < INPUTS; i += 32) {
    int row = -1;
    if (i < span) {
      int position = first - pairing.before + i;
      if (position >= 0 && position < text.length) {
        row = text.words[position];
        scratch.sentences[i] = text.sentences[position];
      }
    } else if (i < span + TILE * TAGS) {
      int position = first + (i - span) % TILE;
      int tag = position < text.length ? text.tag(position, (i - span) / TILE) : -1;
      if (tag >= 0) row = model.first_row(TAG_TABLE) + tag;
    }
    scratch.candidates[i] = row;
    scratch.weights[i] = 0;
  }
  for (int i = lane(); i < INPUTS * TILE / 8; i += 32) ((uint4*)scratch.band)[i] = uint4{};
  __syncwarp();
}

// Gives each distinct candidate a slot, in order of appearance. Returns how many there are.
__device__ int merge_candidates(Scratch& scratch, int span) {
  // An input's repeats are thinned to what they would be among REPEAT_SPAN positions.
  const unsigned reach = max(span, REPEAT_SPAN);
  int count = 0;
  for (int base = 0; base < INPUTS; base += 32) {
    int i = base + lane();
    int row = i < INPUTS ? scratch.candidates[i] : -1;
    int earliest = i, repeats = 0;
#pragma unroll
    for (int other = INPUTS - 1; other >= 0; other--) {
      if (scratch.candidates[other] == row) earliest = other, repeats++;
    }
    bool is_new = row >= 0 && earliest == i;
    unsigned newcomers = __ballot_sync(ALL_LANES, is_new);
    if (is_new) {
      int slot = scratch.slots[i] = count + rank_in(newcomers);
      scratch.rows[slot] = row;
      scratch.repeats[slot] = i < span ? (repeats * REPEAT_SPAN + reach - 1) / reach : 1;
    }
    __syncwarp();
    if (row >= 0 && !is_new) scratch.slots[i] = scratch.slots[earliest];
    count += __popc(newcomers);
  }
  __syncwarp();
  return count;
}

// Fills this lane's column of the band, and returns the column's sum.
__device__ int weigh_window(Scratch& scratch, const Pairing& pairing, int position, u64 key) {
  int total = 0;
  auto include = [&](int candidate, int weight) {
    int slot = scratch.slots[candidate];
    half& cell = scratch.band[slot][lane()];
    cell = __hadd(cell, __int2half_rn(weight));
    atomicAdd(scratch.weights + slot, weight);
    total += weight;
  };
  const int radius = Stream(key, position).radius(pairing.radius, pairing.draws_radius);
  const int centre = lane() + pairing.before;
  for (int offset = -pairing.before; offset <= pairing.after; offset++) {
    const int other = centre + offset;
    if (offset && abs(offset) <= radius && scratch.candidates[other] >= 0 &&
        scratch.sentences[other] == scratch.sentences[centre]) {
      include(other, max(pairing.whole_pair + 1 - abs(offset), 1));
    }
  }
  for (int i = pairing.span() + lane(); i < pairing.span() + TILE * TAGS; i += TILE) {
    if (scratch.candidates[i] >= 0) include(i, pairing.whole_pair);
  }
  return total;
}

// A word's load counts once more for each repeat in the tile. Updates from scattered places point
// different ways; those from a burst, or from a walk that goes a, b, a, b, all point the same way.
__device__ void write_inputs(Plan& plan, const Scratch& scratch, const Model& model, int count) {
#pragma unroll 1
  for (int slot = lane(); slot < count; slot += 32) {
    int row = scratch.rows[slot];
    unsigned load = scratch.weights[slot] * scratch.repeats[slot] * LOAD_UNIT;
    plan.inputs[slot] = {row, model.locked[row] ? 0 : load};
  }
  for (int slot = count + lane(); slot < INPUTS; slot += 32) plan.inputs[slot] = {-1};
#pragma unroll 1
  for (int i = lane(); i < count * TILE / 8; i += 32) {
    ((uint4*)plan.band)[i] = ((const uint4*)scratch.band)[i];
  }
}

struct OutputList {
  Output* outputs;
  const Scratch& scratch;
  const Model& model;
  int count = 0;

  __device__ unsigned load_of(unsigned windows) const {
    unsigned load = 0;
    for (; windows; windows &= windows - 1) load += scratch.window_loads[__ffs(windows) - 1];
    return load;
  }

  // The whole warp calls this. Each lane whose output has a label adds it to the list.
  __device__ void append(Output output) {
    bool wanted = output.ones | output.zeros;
    unsigned lanes = __ballot_sync(ALL_LANES, wanted);
    if (wanted) {
      if (model.locked[output.row]) output.load = 0;
      outputs[count + rank_in(lanes)] = output;
    }
    count += __popc(lanes);
  }

  // Each lane names a row, or -1, and a label. The first lane to name a row lists it for all.
  __device__ void merge(int row, bool label) {
    unsigned windows = __match_any_sync(ALL_LANES, row);
    unsigned ones = __ballot_sync(ALL_LANES, label);
    if (row < 0 || rank_in(windows)) windows = 0;
    append({row, load_of(windows) * LOAD_UNIT, windows & ones, windows & ~ones});
  }

  // A negative serves every window except those whose target it equals.
  __device__ void add_negatives(const SamplingTables& sampling, int shared, int target, u64 key,
                                int tile) {
    unsigned active = __ballot_sync(ALL_LANES, target >= 0);
    unsigned total = warp_sum(scratch.window_loads[lane()]);
    for (int base = 0; base < shared; base += 32) {
      Stream stream(substream(key, -1), (i64)tile * shared + base + lane());
      int word = stream.noise_word(sampling.noise, sampling.size);
      unsigned equal = 0;
#pragma unroll
      for (int t = 0; t < TILE; t++) equal |= unsigned(scratch.targets[t] == word) << t;
      append({model.first_row(OUTPUT_TABLE) + word, (total - load_of(equal)) * model.noise_load, 0,
              base + lane() < shared ? active & ~equal : 0});
    }
  }

  // All paths climb to the root in step, so that they reach a node they share at the same time.
  __device__ void add_paths(const SamplingTables& sampling, int target) {
    int depth = target >= 0 ? sampling.depths[target] : 0;
    int step = target >= 0 ? sampling.leaf_steps[target] : -1;
    for (int level = warp_max(depth); level > 0; level--) {
      bool climbing = level <= depth;
      merge(climbing ? model.first_row(NODE_TABLE) + step / 2 : -1, step % 2 == 0);
      if (climbing) step = sampling.node_steps[step / 2];
    }
  }
};

extern "C" __global__ void __launch_bounds__(32 * PLANNERS)
    plan_tiles(Model model, SamplingTables sampling, Text text, Pairing pairing, Rounds rounds,
               Plans plans) {
  __shared__ Scratch scratches[PLANNERS];
  Scratch& scratch = scratches[warp()];

  // Neighbouring warps take neighbouring tiles, which lie in successive rounds.
  const int round_count = plans.stop_round - plans.first_round;
  const int round = warp_in_grid() % round_count, slot = warp_in_grid() / round_count;
  if (slot >= rounds.width) return;
  const i64 index = (i64)round * rounds.width + slot;
  const int tile = rounds.unit(plans.first_round + round, slot);
  const int position = tile * TILE + lane();
  Plan& plan = plans.plans[index];

  find_candidates(scratch, model, text, pairing, tile * TILE);
  int input_count = merge_candidates(scratch, pairing.span());
  int weight = position < text.length ? weigh_window(scratch, pairing, position, rounds.key) : 0;
  int predictions = CBOW ? weight > 0 : weight;
  int target = !weight ? -1 : text.words[position];
  scratch.targets[lane()] = target;
  scratch.window_loads[lane()] = predictions * __popc(__match_any_sync(ALL_LANES, target));
  __syncwarp();
  write_inputs(plan, scratch, model, input_count);

  OutputList list{plans.outputs + index * plans.capacity, scratch, model};
  if (NEGATIVE) list.merge(target >= 0 ? model.first_row(OUTPUT_TABLE) + target : -1, true);
  if (NEGATIVE) list.add_negatives(sampling, pairing.shared, target, rounds.key, tile);
  if (HS) list.add_paths(sampling, target);
  for (int i = list.count + lane(); i < PANEL; i += 32) list.outputs[i] = {-1};

  if (CBOW) plan.inverse_sizes[lane()] = 1.f / max(weight, 1);
  predictions = warp_sum(predictions);
  if (lane() == 0) {
    plan.input_count = input_count;
    plan.output_count = list.count;
    plan.predictions = float(predictions) / pairing.whole_pair;
  }
}

// Runs rounds of tiles in one cooperative launch. A block owns slots blockIdx.x, + gridDim.x, ...
// of every round, so the result does not depend on how many blocks there are.
//
//   train    read the shadow and add to the weights (tile.cuh); tally the next round (ledger.cuh)
//   -- barrier --
//   publish  copy each touched row to the shadow, once
//   -- barrier --
#include "barrier.cuh"
#include "shadow.cuh"
#include "tile.cuh"

// Each lane names a row, or -1 from some lane on. The warp copies several rows at a time, to keep
// enough loads in flight.
__device__ void refresh_shadow(const float* weights, half* shadow, int my_row) {
  constexpr int PIECES = (STRIDE + 127) / 128, BATCH = PIECES == 1 ? 8 : 4;
  const int count = __popc(__ballot_sync(ALL_LANES, my_row >= 0));
  for (int first = 0; first < count; first += BATCH) {
    int rows[BATCH];
    float4 fours[BATCH][PIECES] = {};
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      rows[i] = __shfl_sync(ALL_LANES, my_row, min(first + i, count - 1));  // a repeat does no harm
#pragma unroll
      for (int piece = 0; piece < PIECES; piece++) {
        const int column = 128 * piece + shadow_source_column();
        if (DIM % 128 == 0 || column < DIM)
          fours[i][piece] = __ldcg((const float4*)row_of(weights + column, rows[i]));
      }
    }
#pragma unroll
    for (int i = 0; i < BATCH * PIECES; i++) {
      write_shadow(shadow, rows[i / PIECES], i % PIECES * 128, fours[i / PIECES][i % PIECES]);
    }
  }
}

__device__ void publish(const Model& model, half* shadow, const Loads& loads, const Claims& claims,
                        float alpha, GridBarrier& barrier) {
  for (int first = 0; first < claims.count; first += THREADS) {
    const int index = first + lane() * WARPS + warp();
    const int row = index < claims.count ? claims.rows[index] : -1;
    barrier.wait();
    const HotRows hot{model.layout};
    const int first_row = __shfl_sync(ALL_LANES, row, 0);  // only a warp's first can be hot
    if (hot.index_of(first_row) >= 0) hot.fold(sink(model), first_row);
    if (!DIRECT) {
      const float load = row >= 0 ? Loads::in_pairs(loads.read(row)) : 0;
      for (unsigned left = __ballot_sync(ALL_LANES, load > 0); left; left &= left - 1) {
        const int i = __ffs(left) - 1;
        apply_sum(model, __shfl_sync(ALL_LANES, row, i), __shfl_sync(ALL_LANES, load, i), alpha);
      }
      __syncwarp();
    }
    if (row >= 0) *loads.entry(row) = 0;
    refresh_shadow(model.weights, shadow, row);
  }
}

constexpr int RESIDENT_BLOCKS = WARPS <= 4                      ? (ONE_PANEL ? 4 : 3)
                                : WARPS <= (ONE_PANEL ? 10 : 8) ? 2
                                                                : 1;

// Read by the launcher.
extern "C" __constant__ int tile_sizes[] = {THREADS, sizeof(Workspace), sizeof(Plan), INPUTS,
                                            PANEL};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    train_tiles(Model model, half* shadow, Rounds rounds, Plans plans, Ledger ledger,
                unsigned* arrivals, Totals* totals) {
  extern __shared__ Workspace workspace[];
  __shared__ int claim_count, hot_count;
  const Claims claims{ledger.claimed + (i64)blockIdx.x * ledger.capacity, claim_count};
  GridBarrier barrier(arrivals);
  Totals mine = {};

  auto place_of = [&](int round, int slot) {
    return (i64)(round - plans.first_round) * rounds.width + slot;
  };
  auto tally = [&](int round, int slot) {
    const i64 place = place_of(round, slot);
    Loads(ledger, round).tally(plans.plans[place], plans.outputs + place * plans.capacity);
  };

  if (threadIdx.x == 0) {
    claims.count = 0;
    for (int index = blockIdx.x; index < 4 * HotRows::MOST; index += gridDim.x) {
      const int row = HotRows{model.layout}.row_at(index);
      if (row >= 0 && !model.locked[row]) claims.add(row);
    }
    hot_count = claims.count;
  }
  for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x)
    tally(plans.first_round, slot);
  for (int round = plans.first_round; round < plans.stop_round; round++) {
    barrier.arrive();
    if (threadIdx.x == 0) claims.count = hot_count;
    const float alpha = rounds.alpha(round);
    for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x) {
      const Plan& plan = plans.plans[place_of(round, slot)];
      const Output* outputs = plans.outputs + place_of(round, slot) * plans.capacity;
      const GridRounder rounder(rounds.key, (i64)rounds.unit(round, slot) * THREADS + threadIdx.x);
      TileTrainer tile{*workspace, model, shadow, Loads(ledger, round), claims, alpha, rounder};
      const float predictions = plan.predictions;
      tile.read_plan(plan, outputs);
      mine.predictions += to_loss_units(predictions);
      barrier.wait();
      tile.start_fetching();
      if (round + 1 < plans.stop_round) tally(round + 1, slot);
      tile.train(outputs);
      mine.loss += to_loss_units(tile.loss * (1.f / WHOLE_PAIR));
    }
    barrier.arrive();
    publish(model, shadow, Loads(ledger, round), claims, alpha, barrier);
  }

  mine.loss = warp_sum(mine.loss);
  if (lane() == 0) atomic_add(&totals->loss, mine.loss);
  if (threadIdx.x == 0) atomic_add(&totals->predictions, mine.predictions);
}

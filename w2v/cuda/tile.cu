// Runs rounds of tiles in one cooperative launch. A block owns slots blockIdx.x, + gridDim.x, ...
// of every round, so the result does not depend on how many blocks there are.
//
//   train    read the shadow, add to the weights                    (tile.cuh)
//   tally    while those adds land: sum the next round's loads
//   -- barrier --
//   publish  copy each touched row to the shadow, once
//   -- barrier --
#include "shadow.cuh"
#include "tile.cuh"

// Even and odd rounds use different halves of these, since one is tallied while the other is read.
struct Ledger {
  u64* loads;    // [2][rows], zero between launches
  int* touched;  // [2][blocks][capacity]: the rows that each block is to publish
  int capacity;
};

// One round's part of the ledger, as one block sees it.
struct Tally {
  u64* loads;
  int* touched;
  int& count;

  // Whoever is first to load a row will publish it.
  __device__ void add(int row, unsigned load) const {
    if (load && atomicAdd(loads + row, (u64)load) == 0) touched[atomicAdd(&count, 1)] = row;
  }

  __device__ void add(const Plan& plan, const Output* outputs) const {
    const int input_count = plan.input_count, output_count = plan.output_count;
    for (int i = threadIdx.x; i < input_count + output_count; i += THREADS) {
      Input entry = i < input_count ? plan.inputs[i] : *(const Input*)(outputs + i - input_count);
      add(entry.row, entry.load);
    }
  }
};

// Each lane names a row, or -1 from some lane on. The warp copies several rows at a time, to keep
// enough loads in flight.
__device__ void refresh_shadow(const float* weights, half* shadow, int my_row) {
  constexpr int PIECES = (STRIDE + 127) / 128, BATCH = PIECES == 1 ? 8 : PIECES == 2 ? 4 : 2;
  const int count = __popc(__ballot_sync(ALL_LANES, my_row >= 0));
  for (int first = 0; first < count; first += BATCH) {
    float4 fours[BATCH * PIECES] = {};
    auto for_each_piece = [&](auto visit) {
#pragma unroll
      for (int i = 0; i < BATCH * PIECES; i++) {
        int row = __shfl_sync(ALL_LANES, my_row, first + i / PIECES);
        int column = i % PIECES * 128 + 4 * lane();
        visit(fours[i], row, column, row >= 0 && column < STRIDE);
      }
    };
    for_each_piece([&](float4& four, int row, int column, bool wanted) {
      if (wanted) four = __ldcg((const float4*)(weights + (i64)row * STRIDE + column));
    });
    for_each_piece([&](float4& four, int row, int column, bool wanted) {
      write_shadow(shadow, row, column, four, wanted);
    });
  }
}

__device__ void publish(const Model& model, half* shadow, const Tally& tally, float alpha,
                        GridBarrier& barrier) {
  for (int first = 0; first < tally.count; first += THREADS) {
    const int index = first + lane() * WARPS + warp();
    const int row = index < tally.count ? tally.touched[index] : -1;
    barrier.wait();
    if (!DIRECT) {
      const float load = row >= 0 ? load_in_pairs(__ldcg(tally.loads + row)) : 0;
      for (int i = 0; i < __popc(__ballot_sync(ALL_LANES, row >= 0)); i++) {
        apply_sum(model, __shfl_sync(ALL_LANES, row, i), __shfl_sync(ALL_LANES, load, i), alpha);
      }
      __syncwarp();
    }
    if (row >= 0) tally.loads[row] = 0;
    refresh_shadow(model.weights, shadow, row);
  }
}

constexpr int RESIDENT_BLOCKS = WARPS <= 4 ? 4 : WARPS <= 10 ? 2 : 1;

// Read by the launcher.
extern "C" __constant__ int tile_sizes[] = {THREADS, sizeof(Workspace), sizeof(Plan), INPUTS, PANEL};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    train_tiles(Model model, half* shadow, Rounds rounds, Plans plans, Ledger ledger,
                unsigned* arrivals, Totals* totals) {
  extern __shared__ Workspace workspace[];
  __shared__ int touched_counts[2];
  GridBarrier barrier(arrivals);
  Totals mine = {};

  auto tally_of = [&](int round) {
    const i64 parity = round % 2;
    return Tally{ledger.loads + parity * model.layout.rows,
                 ledger.touched + (parity * gridDim.x + blockIdx.x) * ledger.capacity,
                 touched_counts[parity]};
  };
  auto for_my_tiles = [&](int round, auto visit) {
    for (int slot = blockIdx.x; slot < rounds.width; slot += gridDim.x) {
      const i64 index = (i64)(round - plans.first_round) * rounds.width + slot;
      visit(plans.plans[index], plans.outputs + index * plans.capacity, rounds.unit(round, slot));
    }
  };
  auto tally = [&](int round) {
    if (threadIdx.x == 0) tally_of(round).count = 0;
    __syncthreads();
    for_my_tiles(round, [&](const Plan& plan, const Output* outputs, int) {
      tally_of(round).add(plan, outputs);
    });
  };

  tally(plans.first_round);
  barrier.arrive();
  for (int round = plans.first_round; round < plans.stop_round; round++) {
    const float alpha = rounds.alpha(round);
    for_my_tiles(round, [&](const Plan& plan, const Output* outputs, int tile) {
      GridRounder rounder(rounds.key, (i64)tile * THREADS + threadIdx.x);
      TileTrainer trainer{*workspace, model, shadow, tally_of(round).loads, alpha, rounder};
      trainer.train(plan, outputs, barrier);
      mine.loss += to_loss_units(trainer.loss);
      if (threadIdx.x == 0) mine.predictions += to_loss_units(plan.predictions);
    });
    barrier.arrive();
    if (round + 1 < plans.stop_round) tally(round + 1);
    publish(model, shadow, tally_of(round), alpha, barrier);
    barrier.arrive();
  }

  mine.loss = warp_sum(mine.loss);
  if (lane() == 0) atomic_add(&totals->loss, mine.loss);
  if (threadIdx.x == 0) atomic_add(&totals->predictions, mine.predictions);
}

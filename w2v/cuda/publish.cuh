// Ends a round: the rows that a block has claimed get their final values, and their shadows.
// A warp owns up to 32 rows at a time, of which each lane names one.
#pragma once
#include "barrier.cuh"
#include "hot.cuh"
#include "ledger.cuh"
#include "shadow.cuh"
#include "workspace.cuh"

// `my_row` is -1 from some lane on. Rows go in batches, to keep enough loads in flight.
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
        if (DIM % 128 == 0 || column < DIM) {
          fours[i][piece] = __ldcg((const float4*)row_of(weights + column, rows[i]));
        }
      }
    }
#pragma unroll
    for (int i = 0; i < BATCH * PIECES; i++) {
      write_shadow(shadow, rows[i / PIECES], i % PIECES * 128, fours[i / PIECES][i % PIECES]);
    }
  }
}

// The barrier is waited for as late as can be: the list of rows is this block's own.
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

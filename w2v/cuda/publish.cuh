// Ends a round: the rows that a block has claimed get their final values, and their shadows.
// A warp owns up to 32 rows at a time, of which each lane names one.
#pragma once
#include "barrier.cuh"
#include "loads.cuh"
#include "workspace.cuh"

// `my_row` is -1 from some lane on.
__device__ void refresh_shadow(const float* weights, half* shadow, int my_row) {
  auto row_at = [&](int i) { return __shfl_sync(ALL_LANES, my_row, i); };
  cast_rows<ROWS_IN_FLIGHT>(weights, __popc(__ballot_sync(ALL_LANES, my_row >= 0)), row_at,
                            [&](int i) { return row_of(shadow, row_at(i)); });
}

__device__ int my_claim(const Claims& claims, int first) {
  return claims.at(first + lane() * WARPS + warp());
}

// With direct adds, shadows are made just before a round that needs them. Otherwise every touched
// row passes through here anyway, and its shadow is always kept current.
//
// The barrier is waited for as late as can be: the lists of rows are this block's own.
__device__ void publish(const Model& model, half* shadow, const Pairing& pairing,
                        const Loads& loads, const Claims& ended, const Claims& coming, float alpha,
                        GridBarrier& barrier) {
  for (int first = 0; first < max(ended.count, DIRECT ? coming.count : 0); first += THREADS) {
    const int row = my_claim(ended, first);
    const int shadowed_row = DIRECT ? my_claim(coming, first) : row;
    barrier.wait();
    const HotRows hot{model};
    const int first_row = __shfl_sync(ALL_LANES, row, 0);  // only a warp's first can be hot
    if (hot.index_of(first_row) >= 0) hot.fold(sink(model), first_row);
    if (!DIRECT) {
      const float load = row >= 0 ? Loads::in_pairs(loads.read(row), pairing) : 0;
      for (unsigned left = __ballot_sync(ALL_LANES, load > 0); left; left &= left - 1) {
        const int i = __ffs(left) - 1;
        apply_sum(model, __shfl_sync(ALL_LANES, row, i), __shfl_sync(ALL_LANES, load, i), alpha);
      }
      __syncwarp();
    }
    if (row >= 0) loads.clear(row);
    refresh_shadow(model.weights, shadow, shadowed_row);
  }
  barrier.wait();
}

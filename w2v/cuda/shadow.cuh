// The shadow is a half-precision copy of the weights as they stood when the round began. Tiles
// read only the shadow, so they can add to the weights while other tiles are still reading.
//
// Within each 16 columns it is ordered 0 1 4 5 8 9 12 13 2 3 6 7 10 11 14 15. The two pairs that a
// lane holds of a matrix block (mma.cuh) are then four adjacent weights: one 16-byte atomic add.
#pragma once
#include <cuda_fp16.h>

#include "job.cuh"

// Copies weights column..column + 3 of a row, where `wanted`. The whole warp calls this, and
// lanes 2i and 2i + 1 bring adjacent columns.
__device__ inline void write_shadow(half* shadow, int row, int column, float4 weights, bool wanted) {
  const bool odd = lane() % 2;
  half2 low = __floats2half2_rn(weights.x, weights.y), high = __floats2half2_rn(weights.z, weights.w);
  half2 traded = __shfl_xor_sync(ALL_LANES, odd ? low : high, 1);
  struct __align__(8) Four {
    half2 first, second;
  };
  int place = column / 16 * 16 + column % 16 / 8 * 4 + odd * 8;
  if (wanted) {
    *(Four*)(shadow + (u64)(unsigned)row * STRIDE + place) = odd ? Four{traded, high} : Four{low, traded};
  }
}

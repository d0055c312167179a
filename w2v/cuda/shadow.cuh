// The shadow is a half-precision copy of the weights as they stood when the round began. Tiles
// read only the shadow, so they can add to the weights while other tiles are still reading.
//
// Within each 32 columns it is ordered 0 4 8 ... 28, 1 5 9 ... 29, and so on. Of a transposed
// gradient, a lane then holds four adjacent weights, and eight lanes a whole cache line. Atomic
// adds that fill whole lines are a fifth faster than those that fill half.
#pragma once
#include <cuda_fp16.h>

#include "job.cuh"

// A warp moves 128 columns at a time. This lane brings four weights, from this column on.
__device__ inline int shadow_source_column() { return lane() % 4 * 32 + lane() / 4 * 4; }

// Transposes an 8 × 8 matrix, of which lane l holds row l / 4, columns 2 × (l % 4) and the next.
__device__ inline unsigned transpose_pairs(half2 pair) {
  unsigned result;
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;"
               : "=r"(result)
               : "r"(*(unsigned*)&pair));
  return result;
}

// Writes columns first..first + 127 of a row, as far as the row goes. The whole warp calls this.
__device__ inline void write_shadow(half* shadow, int row, int first, float4 weights) {
  const unsigned low = transpose_pairs(__floats2half2_rn(weights.x, weights.y));
  const unsigned high = transpose_pairs(__floats2half2_rn(weights.z, weights.w));
  const int place = first + lane() / 8 * 32 + lane() % 8 * 2;
  unsigned* at = (unsigned*)row_of(shadow + place, row);
  if (STRIDE % 128 == 0 || place < STRIDE) at[0] = low, at[8] = high;
}

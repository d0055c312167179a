// The shadow is a half-precision copy of the rows that a round's tiles share, as they stood when it
// began. So a tile can add to the weights while others are still reading.
//
// Atomic adds are quickest when a warp's fill whole cache lines, or at least whole sectors. Of a
// transposed gradient, a lane holds places lane / 4 + 8k of each 32. That fills sectors, but from
// sm_90 one add can take four adjacent weights. There each 32 columns of the shadow are ordered
// 0 4 8 ... 28, 1 5 9 ... 29, and so on, which makes a lane's four adjacent.
#pragma once
#include <cuda_fp16.h>

#include "job.cuh"

#if ARCH >= 90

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
__device__ inline void write_shadow(half* row, int first, float4 weights) {
  const unsigned low = transpose_pairs(__floats2half2_rn(weights.x, weights.y));
  const unsigned high = transpose_pairs(__floats2half2_rn(weights.z, weights.w));
  const int place = first + lane() / 8 * 32 + lane() % 8 * 2;
  unsigned* at = (unsigned*)(row + place);
  if (STRIDE % 128 == 0 || place < STRIDE) at[0] = low, at[8] = high;
}

// Adds a lane's part of a transposed gradient to the 32 weights from `column` of `row` on.
__device__ inline void add_to_strip(float* row, int column, float4 four) {
  column += lane() / 4 * 4;
  if (DIM < STRIDE && column >= DIM) return;
  asm volatile("red.global.add.v4.f32 [%0], {%1,%2,%3,%4};" ::"l"(row + column), "f"(four.x),
               "f"(four.y), "f"(four.z), "f"(four.w));
}

#else

__device__ inline int shadow_source_column() { return 4 * lane(); }

__device__ inline void write_shadow(half* row, int first, float4 weights) {
  const half2 low = __floats2half2_rn(weights.x, weights.y);
  const half2 high = __floats2half2_rn(weights.z, weights.w);
  const int place = first + shadow_source_column();
  if (STRIDE % 128 == 0 || place < STRIDE)
    *(uint2*)(row + place) = {*(unsigned*)&low, *(unsigned*)&high};
}

__device__ inline void add_to_strip(float* row, int column, float4 four) {
  const float steps[] = {four.x, four.y, four.z, four.w};
  column += lane() / 4;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    if (DIM < STRIDE && column + 8 * i >= DIM) return;
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(row + column + 8 * i), "f"(steps[i]));
  }
}

#endif

// Casts rows i, i + 1, ..., up to MOST of them. It recurses between reading and writing, so that
// all their loads are in flight together.
template <int MOST, typename RowAt, typename Target>
__device__ void cast_batch(const float* weights, int i, int count, RowAt row_at, Target target) {
  constexpr int PIECES = (STRIDE + 127) / 128;
  const float* source = row_of(weights + shadow_source_column(), row_at(i));
  float4 fours[PIECES];
#pragma unroll
  for (int piece = 0; piece < PIECES; piece++) {
    const bool inside = 128 * piece + 128 <= DIM || 128 * piece + shadow_source_column() < DIM;
    fours[piece] = inside ? __ldcg((const float4*)(source + 128 * piece)) : float4{};
  }
  if constexpr (MOST > 1) {
    if (i + 1 < count) cast_batch<MOST - 1>(weights, i + 1, count, row_at, target);
  }
  half* row = target(i);
#pragma unroll
  for (int piece = 0; piece < PIECES; piece++) write_shadow(row, 128 * piece, fours[piece]);
}

// One warp casts `count` rows of the weights. The i-th is row_at(i), and goes to target(i).
template <int BATCH, typename RowAt, typename Target>
__device__ void cast_rows(const float* weights, int count, RowAt row_at, Target target) {
  for (int i = 0; i < count; i += BATCH) cast_batch<BATCH>(weights, i, count, row_at, target);
}

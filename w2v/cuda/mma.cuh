// 16 × 16 matrix blocks on the tensor cores (sm_80 and later), spread over a warp's registers.
//
// Of any block, a lane holds two rows and, in each, two pairs of adjacent columns:
//   rows     lane / 4        and that + 8     (`lower` = 0, 1)
//   columns  2 × (lane % 4)  and that + 8     (`right` = 0, 1)
#pragma once
#include <cuda_fp16.h>

#include "warp.cuh"

__device__ inline int block_row(int lower) { return lane() / 4 + 8 * lower; }
__device__ inline int block_column(int right) { return 2 * (lane() % 4) + 8 * right; }

__device__ inline unsigned shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// A factor, in half precision.
struct Block {
  unsigned pairs[2][2];  // [right][lower]

  // Zeros and ones: column c of this lane's two rows is bit c of `upper` and of `lower`.
  __device__ static Block from_bits(unsigned upper, unsigned lower) {
    auto spread = [](unsigned bits, int right) {
      constexpr unsigned HALF_ONE = 0x3c00;
      bits >>= block_column(right);
      return (bits & 1) * HALF_ONE + (bits & 2) * (HALF_ONE << 15);
    };
    return {{{spread(upper, 0), spread(lower, 0)}, {spread(upper, 1), spread(lower, 1)}}};
  }
};

// A sum of products, in single precision.
struct Sums {
  float2 pairs[2][2] = {};  // [right][lower]

  // this[m][n] += the sum over k of a[m][k] × b[n][k]
  __device__ void add_product(const Block& a, const Block& b) {
#pragma unroll
    for (int right = 0; right < 2; right++) {
      float2(&c)[2] = pairs[right];
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
          " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(c[0].x), "+f"(c[0].y), "+f"(c[1].x), "+f"(c[1].y)
          : "r"(a.pairs[0][0]), "r"(a.pairs[0][1]), "r"(a.pairs[1][0]), "r"(a.pairs[1][1]),
            "r"(b.pairs[0][right]), "r"(b.pairs[1][right]));
    }
  }
};

// A matrix in shared memory. Eight spare columns put successive rows in different banks.
template <int ROWS, int COLUMNS>
struct __align__(16) Matrix {
  half at[ROWS][COLUMNS + 8];

  __device__ Block block(int row, int column) const {
    Block b;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(b.pairs[0][0]), "=r"(b.pairs[0][1]), "=r"(b.pairs[1][0]), "=r"(b.pairs[1][1])
                 : "r"(shared_address(&at[row + lane() % 16][column + lane() / 16 * 8]))
                 : "memory");
    return b;
  }

  // The same block, transposed. Its off-diagonal quarters change places.
  __device__ Block transposed(int row, int column) const {
    Block b;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(b.pairs[0][0]), "=r"(b.pairs[1][0]), "=r"(b.pairs[0][1]), "=r"(b.pairs[1][1])
                 : "r"(shared_address(&at[row + lane() % 16][column + lane() / 16 * 8]))
                 : "memory");
    return b;
  }

  // Stores `sums`, each row multiplied by its entry in `row_scales` if there are any.
  __device__ void store(int row, int column, const Sums& sums, const float* row_scales = nullptr) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int right = i / 2, lower = i % 2;
      float2 pair = sums.pairs[right][lower];
      float scale = row_scales ? row_scales[row + block_row(lower)] : 1;
      *(half2*)&at[row + block_row(lower)][column + block_column(right)] =
          __floats2half2_rn(scale * pair.x, scale * pair.y);
    }
  }

  // Starts copying `count` rows from global memory, and zeros up to a multiple of 16 rows.
  // `source(i)` is where row i lies. The whole block calls this.
  template <int THREADS, typename Source>
  __device__ void start_copy(int count, Source source) {
    constexpr int PIECES = COLUMNS / 8;  // of 16 bytes
    for (int i = threadIdx.x; i < round_up(count, 16) * PIECES; i += THREADS) {
      int row = i / PIECES, column = i % PIECES * 8;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                   :
                   : "r"(shared_address(&at[row][column])),
                     "l"(source(row < count ? row : 0) + column), "r"(row < count ? 16 : 0)
                   : "memory");
    }
  }
};

__device__ inline void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

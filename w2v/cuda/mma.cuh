// 16 × 16 matrix blocks on the tensor cores, spread over a warp's registers.
//
// Of a left factor or a product, a lane holds two rows and, in each, two pairs of adjacent columns:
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

// Factors are in half precision: four 8 × 8 quarters, going down each side in turn.
struct Left {
  unsigned quarters[4];

  // Zeros and ones: column c of this lane's two rows is bit c of `upper` and of `lower`.
  __device__ static Left from_bits(unsigned upper, unsigned lower) {
    auto spread = [](unsigned bits, int right) {
      constexpr unsigned HALF_ONE = 0x3c00;
      return ((bits >> block_column(right) & 3) * 0x8001 & 0x10001) * HALF_ONE;
    };
    return {{spread(upper, 0), spread(lower, 0), spread(upper, 1), spread(lower, 1)}};
  }
};

struct Right {
  unsigned quarters[4];
};

// A sum of products, in single precision.
struct Sums {
  float2 pairs[2][2] = {};  // [right][lower]

  __device__ void add_product(const Left& a, const Right& b) {
#pragma unroll
    for (int right = 0; right < 2; right++) {
      float2(&c)[2] = pairs[right];
#if ARCH >= 80
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
          " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+f"(c[0].x), "+f"(c[0].y), "+f"(c[1].x), "+f"(c[1].y)
          : "r"(a.quarters[0]), "r"(a.quarters[1]), "r"(a.quarters[2]), "r"(a.quarters[3]),
            "r"(b.quarters[2 * right]), "r"(b.quarters[2 * right + 1]));
#else
#pragma unroll
      for (int k = 0; k < 2; k++) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
            " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(c[0].x), "+f"(c[0].y), "+f"(c[1].x), "+f"(c[1].y)
            : "r"(a.quarters[2 * k]), "r"(a.quarters[2 * k + 1]), "r"(b.quarters[2 * right + k]));
      }
#endif
    }
  }

  // As a factor, each column multiplied by its entry in `column_scales` if there are any.
  __device__ Left as_left(const float* column_scales) const {
    Left left;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float2 pair = pairs[i / 2][i % 2];
      const float2 scale =
          column_scales ? *(const float2*)(column_scales + block_column(i / 2)) : float2{1, 1};
      *(half2*)&left.quarters[i] = __floats2half2_rn(scale.x * pair.x, scale.y * pair.y);
    }
    return left;
  }
};

constexpr int NOT_GATHERED = 1 << 30;  // a flag, above the number of any row

// A matrix in shared memory. Eight spare columns put successive rows in different banks.
template <int ROWS, int COLUMNS>
struct __align__(16) Matrix {
  half at[ROWS][COLUMNS + 8];

  // The block whose corner is at (row, column), as a factor, or its transpose as one.
  __device__ Left left(int row, int column) const { return load<Left, false, false>(row, column); }
  __device__ Left left_t(int row, int column) const { return load<Left, true, true>(row, column); }
  __device__ Right right(int row, int column) const {
    return load<Right, false, true>(row, column);
  }
  __device__ Right right_t(int row, int column) const {
    return load<Right, true, false>(row, column);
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

  // Starts copying row `source(i)` of `table` to row i, or zeros for -1, or nothing if it has the
  // flag NOT_GATHERED. The whole block calls this.
  template <int THREADS, typename Source>
  __device__ void start_gather(const half* table, Source source) {
    constexpr int TEAM = COLUMNS <= 32 ? 4 : COLUMNS <= 128 ? 16 : 8;  // threads to a row
    constexpr int TEAMS = THREADS / TEAM, PASSES = (ROWS + TEAMS - 1) / TEAMS;
    const int team = threadIdx.x / TEAM, first = threadIdx.x % TEAM * 8;
    int sources[PASSES];
#pragma unroll
    for (int i = 0; i < PASSES; i++) {
      sources[i] = source(ROWS % TEAMS ? min(team + i * TEAMS, ROWS - 1) : team + i * TEAMS);
    }
    // Calls visit(index, target, source, whether it exists) for each of this thread's pieces of 16
    // bytes.
    constexpr int PIECES = (COLUMNS + 8 * TEAM - 1) / (8 * TEAM);
    auto for_pieces = [&](auto visit) {
#pragma unroll
      for (int i = 0; i < PASSES; i++) {
        if (ROWS % TEAMS && team + i * TEAMS >= ROWS) break;
        if (sources[i] >= NOT_GATHERED) continue;
        const half* from = row_of<COLUMNS>(table + first, max(sources[i], 0));
#pragma unroll
        for (int piece = 0; piece < PIECES; piece++) {
          const int column = 8 * TEAM * piece;
          if (COLUMNS % (8 * TEAM) && first + column >= COLUMNS) break;
          visit(i * PIECES + piece, &at[team + i * TEAMS][first + column], from + column,
                sources[i] >= 0);
        }
      }
    };
#if ARCH >= 80
    for_pieces([](int, half* to, const half* from, bool exists) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                   "l"(from), "r"(exists ? 16 : 0));
    });
#else
    uint4 held[PASSES * PIECES];  // nothing copies in the background, so all loads go first
    for_pieces([&](int i, half*, const half* from, bool exists) {
      held[i] = exists ? __ldcg((const uint4*)from) : uint4{};
    });
    for_pieces([&](int i, half* to, const half*, bool) { *(uint4*)to = held[i]; });
#endif
  }

 private:
  // ACROSS takes the quarters row by row. The tensor cores want a right factor by columns, so
  // that is the one which FLIP transposes when it lies untransposed.
  template <typename Factor, bool ACROSS, bool FLIP>
  __device__ Factor load(int row, int column) const {
    const int quarter = lane() / 8;
    const half* mine = &at[lane() % 8 + 8 * (ACROSS ? quarter / 2 : quarter % 2)]
                          [8 * (ACROSS ? quarter % 2 : quarter / 2)];
    mine += row * (COLUMNS + 8) + column;
    Factor factor;
    unsigned (&q)[4] = factor.quarters;
    if (FLIP) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(q[0]), "=r"(q[1]), "=r"(q[2]), "=r"(q[3])
                   : "r"(shared_address(mine))
                   : "memory");
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(q[0]), "=r"(q[1]), "=r"(q[2]), "=r"(q[3])
                   : "r"(shared_address(mine))
                   : "memory");
    }
    return factor;
  }
};

__device__ inline void finish_copies() {
#if ARCH >= 80
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// Names and small collective operations that every kernel uses.
#pragma once

using i64 = long long;
using u64 = unsigned long long;

constexpr unsigned ALL_LANES = 0xffffffff;

__host__ __device__ constexpr int round_up(unsigned value, unsigned multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

__device__ inline int lane() { return threadIdx.x % 32; }
__device__ inline int warp() { return threadIdx.x / 32; }
__device__ inline int warp_in_grid() { return blockIdx.x * (blockDim.x / 32) + warp(); }
__device__ inline int warps_in_grid() { return gridDim.x * (blockDim.x / 32); }

// Offsets are 64-bit. Counted in bytes, they take a single multiply-add.
template <int COLUMNS, typename T>
__device__ inline T* row_of(T* table, int row) {
  return (T*)((const char*)table + (u64)(unsigned)row * unsigned(COLUMNS * sizeof(T)));
}

// How many of the lanes in `mask` come before this one.
__device__ inline int rank_in(unsigned mask) { return __popc(mask & ((1u << lane()) - 1)); }

// Every lane gets the same bits.
template <typename T>
__device__ inline T warp_sum(T value) {
  for (int distance = 16; distance; distance /= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, distance);
  }
  return value;
}

__device__ inline unsigned warp_max(unsigned value) {
#if ARCH >= 80
  return __reduce_max_sync(ALL_LANES, value);
#else
  for (int distance = 16; distance; distance /= 2) {
    value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
  }
  return value;
#endif
}

__device__ inline void atomic_add(i64* total, i64 value) { atomicAdd((u64*)total, (u64)value); }

// A row of weights in the registers of one warp. A lane owns columns lane, lane + 32, ...
#pragma once
#include "warp.cuh"

struct Row {
  static constexpr int PARTS = (DIM + 31) / 32;
  float part[PARTS] = {};

  // Calls visit(part, column) for each of this lane's columns.
  template <typename Visit>
  __device__ static void for_each(Visit visit) {
#pragma unroll
    for (int i = 0; i < PARTS; i++) {
      if (32 * i + 32 <= DIM || 32 * i + lane() < DIM) visit(i, 32 * i + lane());
    }
  }

  // From the L2 cache: this multiprocessor's L1 would not see what other blocks have written.
  __device__ static Row load(const float* source) {
    Row row;
    for_each([&](int i, int column) { row.part[i] = __ldcg(source + column); });
    return row;
  }

  __device__ void store(float* target) const {
    for_each([&](int i, int column) { target[column] = part[i]; });
  }

  __device__ void add(float factor, const Row& other) {
    for_each([&](int i, int) { part[i] += factor * other.part[i]; });
  }

  __device__ void scale(float factor) {
    for_each([&](int i, int) { part[i] *= factor; });
  }

  __device__ float dot(const Row& other) const {
    float sum = 0;
    for_each([&](int i, int) { sum += part[i] * other.part[i]; });
    return warp_sum(sum);
  }
};

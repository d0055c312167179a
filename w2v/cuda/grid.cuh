// Why atomic adds give the same bytes on every run: each addend is a multiple of 2^-16, and
// float32 holds every such number below 256. No add rounds, so their order cannot matter.
#pragma once
#include "random.cuh"

__device__ inline float nearest_on_grid(float value) { return rintf(value / GRID) * GRID + 0.f; }

// Rounds up or down at random, so that steps smaller than the grid still count on average.
struct GridRounder {
  float dither;  // under half a grid step, so zero stays zero

  __device__ GridRounder(u64 key, i64 index)
      : dither(Stream(substream(key, -2), index).centred() * 0.999f * GRID) {}

  __device__ float product(float a, float b) const {
    constexpr float SHIFT = 0x1.8p23f * GRID;  // floats near this are one grid step apart
    return __fadd_rn(__fadd_rn(fmaf(a, b, dither), SHIFT), -SHIFT);
  }
};

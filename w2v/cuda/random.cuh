// Random streams. Each starts from a hash of where it is used, so no draw depends on which
// thread makes it, or when.
#pragma once
#include "warp.cuh"

// SplitMix64's finaliser.
__device__ inline u64 substream(u64 key, i64 index) {
  key += index;
  key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
  key = (key ^ key >> 27) * 0x94d049bb133111eb;
  return key ^ key >> 31;
}

// word2vec's linear congruential generator. Its low bits are weak, so a draw is the upper 32.
struct Stream {
  u64 state;

  __device__ Stream(u64 key, i64 index) : state(substream(key, index)) {}

  __device__ unsigned draw() {
    state = state * LCG_MULTIPLIER + LCG_INCREMENT;
    return state >> 32;
  }

  __device__ int below(int bound) { return __umulhi(draw(), bound); }

  __device__ float centred() { return draw() * 0x1p-32f - 0.5f; }

  __device__ int radius(int window, bool shrink) {
    return shrink && window ? 1 + below(window) : window;
  }

  __device__ int noise_word(const uint2* alias_table, int size) {
    int column = below(size);
    uint2 entry = __ldg(alias_table + column);
    return draw() <= entry.x ? column : entry.y;
  }
};

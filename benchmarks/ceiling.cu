// The yardstick: read a row and add to it atomically, and nothing else. A warp owns eight rows at
// a time, so that enough loads are in flight. Its vector atomics need sm_90.
#include "grid.cuh"

extern "C" __global__ void touch_rows(const int* rows, int count, float* table) {
  for (int first = 8 * warp_in_grid(); first + 8 <= count; first += 8 * warps_in_grid()) {
    for (int column = 4 * lane(); column < DIM; column += 128) {
      float* at[8];
      float4 fours[8];
#pragma unroll
      for (int i = 0; i < 8; i++) {
        at[i] = row_of<STRIDE>(table + column, rows[first + i]);
        fours[i] = __ldcg((const float4*)at[i]);
      }
#pragma unroll
      for (int i = 0; i < 8; i++) {
        const float4 step = {fours[i].x * 1e-9f, fours[i].y * 1e-9f, fours[i].z * 1e-9f,
                             fours[i].w * 1e-9f};
        atomicAdd((float4*)at[i], step);
      }
    }
  }
}

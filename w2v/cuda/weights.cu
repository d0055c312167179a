// Passes over the whole weight matrix. A thread owns four adjacent weights at a time.
#include "grid.cuh"
#include "shadow.cuh"

// Calls visit(row, column, inside) with whole warps; past the matrix's end, `inside` is false.
template <typename Visit>
__device__ void for_each_four(const Layout& layout, Visit visit) {
  constexpr int FOURS = STRIDE / 4;
  const i64 count = (i64)layout.rows * FOURS;
  for (i64 first = warp_in_grid() * 32; first < count; first += warps_in_grid() * 32) {
    i64 index = first + lane();
    visit(index / FOURS, index % FOURS * 4, index < count);
  }
}

// Readies the weights for tiles. With `snap`, unlocked rows move onto the grid.
extern "C" __global__ void cast_shadow(Model model, half* shadow, bool snap) {
  for_each_four(model.layout, [&](int row, int column, bool inside) {
    float4* at = (float4*)(model.weights + (i64)row * STRIDE + column);
    float4 four = inside ? *at : float4{};
    if (inside && snap && !model.locked[row]) {
      *at = four = {nearest_on_grid(four.x), nearest_on_grid(four.y), nearest_on_grid(four.z),
                    nearest_on_grid(four.w)};
    }
    write_shadow(shadow, row, column, four, inside);
  });
}

// Magnitudes are compared by their bits, which puts NaN above all else.
extern "C" __global__ void find_largest(Model model, unsigned* largest) {
  unsigned bits = 0;
  for_each_four(model.layout, [&](int row, int column, bool inside) {
    if (!inside || model.locked[row]) return;
    uint4 four = *(const uint4*)(model.weights + (i64)row * STRIDE + column);
    bits = max(bits, max(max(four.x << 1, four.y << 1), max(four.z << 1, four.w << 1)) >> 1);
  });
  for (int distance = 16; distance; distance /= 2) {
    bits = max(bits, __shfl_xor_sync(ALL_LANES, bits, distance));
  }
  if (lane() == 0) atomicMax(largest, bits);
}

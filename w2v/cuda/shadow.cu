// Readies the weights for tiles. Locked rows keep the shadows that they get here.
// A warp owns a row at a time.
#include "grid.cuh"
#include "shadow.cuh"

// With `snap`, unlocked rows move onto the grid first.
extern "C" __global__ void cast_shadow(Model model, half* shadow, bool snap) {
  for (int row = warp_in_grid(); row < model.rows(); row += warps_in_grid()) {
    for (int first = 0; first < STRIDE; first += 128) {
      const int column = first + shadow_source_column();
      float4* at = (float4*)(row_of(model.weights, row) + column);
      float4 four = column < STRIDE ? *at : float4{};
      if (column < STRIDE && snap && !model.locked[row]) {
        *at = four = {nearest_on_grid(four.x), nearest_on_grid(four.y), nearest_on_grid(four.z),
                      nearest_on_grid(four.w)};
      }
      write_shadow(row_of(shadow, row), first, four);
    }
  }
}

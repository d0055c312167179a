// Finds the largest unlocked weight, to see whether training has exploded. A warp owns a row at a
// time.
#include "job.cuh"
#include "row.cuh"

// Magnitudes are compared by their bits, which puts NaN above all else.
extern "C" __global__ void find_largest(Model model, unsigned* largest) {
  unsigned bits = 0;
  for (int row = warp_in_grid(); row < model.rows(); row += warps_in_grid()) {
    const Row weights = Row::load(row_of(model.weights, row));
    if (model.locked[row]) continue;
    Row::for_each(
        [&](int i, int) { bits = max(bits, __float_as_uint(weights.part[i]) & 0x7fffffff); });
  }
  bits = warp_max(bits);
  if (lane() == 0) atomicMax(largest, bits);
}

// The hottest rows' updates go to several spare rows, which are folded in when the round ends.
//
// Each cache line lives in one slice of the L2 cache, and the slice that happens to hold a few
// frequent words sets the pace for all. Spread out, atomic adds run a third faster. They are
// exact (grid.cuh), so the result is the same however many rows count as hot.
#pragma once
#include "job.cuh"
#include "row.cuh"

struct HotRows {
  static constexpr int MOST = 64;  // in each table
  static constexpr int COPIES = 8;
  static_assert(4 * MOST * COPIES == 2048, "resident.py puts that many after the last row");

  const Layout& layout;

  // Few enough that no warp has more than one to fold.
  __device__ static int each() { return min(MOST, warps_in_grid() / 8); }

  // Words come by falling count, and tree nodes by rising count. Returns -1 for a cold row.
  __device__ int index_of(int row) const {
    const int table =
        (row >= layout.first_tag) + (row >= layout.first_output) + (row >= layout.first_node);
    const int rank = table == 3 ? layout.rows - 1 - row : row - first_row(table);
    return row >= 0 && rank < each() ? 4 * rank + table : -1;
  }

  // The inverse, or -1.
  __device__ int row_at(int index) const {
    const int table = index % 4, rank = index / 4;
    const int row = table == 3 ? layout.rows - 1 - rank : first_row(table) + rank;
    return row < layout.rows && index_of(row) == index ? row : -1;
  }

  __device__ int first_row(int table) const {
    return table == 0 ? 0 : table == 1 ? layout.first_tag : layout.first_output;
  }

  __device__ int spare_row(int index, int copy) const {
    return layout.rows + index * COPIES + copy;
  }

  // One warp moves what the spare rows hold into the row itself.
  __device__ void fold(float* table, int row) const {
    const int index = index_of(row);
    Row total = Row::load(row_of(table, row));
#pragma unroll
    for (int copy = 0; copy < COPIES; copy++) {
      total.add(1, Row::load(row_of(table, spare_row(index, copy))));
    }
    for (int copy = 0; copy < COPIES; copy++) Row().store(row_of(table, spare_row(index, copy)));
    total.store(row_of(table, row));
    __syncwarp();
  }
};

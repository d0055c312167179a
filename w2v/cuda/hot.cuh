// The hottest rows' updates go to several spare rows, which are folded in when the round ends.
//
// Each cache line lives in one slice of the L2 cache, and the slice that happens to hold a few
// frequent words sets the pace for all. Spread out, atomic adds run a third faster. They are
// exact (grid.cuh), so the result is the same however many rows count as hot.
#pragma once
#include "job.cuh"
#include "row.cuh"

// Up to HOT_ROWS in each table, each with HOT_COPIES spare rows after the matrix's last.
struct HotRows {
  const Model& model;

  // Few enough that no warp has more than one to fold.
  __device__ static int each() { return min(HOT_ROWS, warps_in_grid() / 8); }

  // Words come by falling count, and tree nodes by rising count. Returns -1 for a cold row.
  __device__ int index_of(int row) const {
    const int table = model.table_of(row);
    const int rank =
        table == NODE_TABLE ? model.rows() - 1 - row : row - model.table_at(table).first_row;
    return row >= 0 && rank < each() ? TABLES * rank + table : -1;
  }

  // The inverse, or -1.
  __device__ int row_at(int index) const {
    const int table = index % TABLES, rank = index / TABLES;
    const int row =
        table == NODE_TABLE ? model.rows() - 1 - rank : model.table_at(table).first_row + rank;
    return row < model.rows() && index_of(row) == index ? row : -1;
  }

  __device__ int spare_row(int index, int copy) const {
    return model.rows() + index * HOT_COPIES + copy;
  }

  // One warp moves what the spare rows hold into the row itself.
  __device__ void fold(float* table, int row) const {
    const int index = index_of(row);
    Row total = Row::load(row_of(table, row));
#pragma unroll
    for (int copy = 0; copy < HOT_COPIES; copy++) {
      total.add(1, Row::load(row_of(table, spare_row(index, copy))));
    }
    for (int copy = 0; copy < HOT_COPIES; copy++)
      Row().store(row_of(table, spare_row(index, copy)));
    total.store(row_of(table, row));
    __syncwarp();
  }
};

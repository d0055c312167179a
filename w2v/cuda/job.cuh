// The kernels' view of base/job.py. Its constants arrive as defines (compiler.py), and so do the
// parts of the objective that a kernel's code depends on, with STRIDE floats from one row to the
// next. The structs are filled field by field in arguments.py.
#pragma once
#include "warp.cuh"

template <typename T>
__device__ inline T* row_of(T* table, int row) {
  return row_of<STRIDE>(table, row);
}

struct Table {
  int first_row, first_new_row, stop_row;
  float stiffness;
};

struct Model {
  float* weights;  // [rows][STRIDE], followed by the optimizer's tables of the same shape
  float* sums;     // [rows][STRIDE], zero between rounds
  const bool* locked;
  Table tables[TABLES];
  float settled_rate;
  int noise_load;
  float longest_step, decay, epsilon;

  __device__ int rows() const { return tables[TABLES - 1].stop_row; }
  __device__ int first_row(int table) const { return tables[table].first_row; }

  __device__ int table_of(int row) const {
    int table = 0;
#pragma unroll
    for (int i = 1; i < TABLES; i++) table += row >= tables[i].first_row;
    return table;
  }

  // For an index that is not a constant, which would move the whole struct to local memory.
  __device__ Table table_at(int index) const {
    Table table = tables[0];
#pragma unroll
    for (int i = 1; i < TABLES; i++) table = index == i ? tables[i] : table;
    return table;
  }
};

// A step is 2 × node + code. A word's path is its leaf step, then node steps until -1.
struct SamplingTables {
  const unsigned* keep;
  const uint2* noise;  // an alias table: (threshold, alias)
  const int* leaf_steps;
  const int* node_steps;
  const int* depths;
  int size;
};

// A chunk of the corpus, after subsampling.
struct Text {
  const int* words;
  const unsigned* sentences;
  const i64* tag_offsets;
  const int* tags;
  int length;

  __device__ bool together(int position, int other) const {
    return other >= 0 && other < length && sentences[other] == sentences[position];
  }

  // The index-th tag of this position's document, or -1.
  __device__ int tag(int position, int index) const {
    const i64* offsets = tag_offsets + (sentences[position] & 0x7fffffff);
    return offsets[0] + index < offsets[1] ? tags[offsets[0] + index] : -1;
  }
};

struct Rounds {
  u64 key;
  int length, width;
  float first_alpha, alpha_step;

  // A slot works through its own stretch of the text, so a round's tiles lie far apart.
  __device__ int unit(int round, int slot) const { return round + slot * length; }
  __device__ float alpha(int round) const { return fmaf(round, alpha_step, first_alpha); }
};

// Integers, so that the order of adding cannot matter.
struct Totals {
  i64 loss, predictions;
};

__device__ inline i64 to_loss_units(float value) { return __float2ll_rn(value * LOSS_UNIT); }

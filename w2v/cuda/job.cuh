// The kernels' view of w2v/job.py. The objective arrives as defines: DIM, CBOW, MEAN, WINDOW,
// SHRINK, NEGATIVE, HS and TAGS, with STRIDE floats from one row to the next. The structs are
// filled field by field in arguments.py.
#pragma once
#include "warp.cuh"

constexpr int LOAD_UNIT = 256;
constexpr float LOSS_UNIT = 65536.f;

template <typename T>
__device__ inline T* row_of(T* table, int row) {
  return row_of<STRIDE>(table, row);
}

// One matrix holds every table: words from row 0, then tags, output words and tree nodes.
struct Layout {
  int first_tag, first_output, first_node, rows;
};

struct Damping {
  float word, tag, output, node;  // each table's stiffness
  int noise_load;
  float longest_step;
};

struct Settled {
  float rate;
  int first_new_word, first_new_tag;
};

struct Model {
  float* weights;  // [rows][STRIDE], followed by the optimizer's tables of the same shape
  float* sums;     // [rows][STRIDE], zero between rounds
  const bool* locked;
  Layout layout;
  Damping damping;
  float decay, epsilon;
  Settled settled;
};

// A step is 2 × node + code. A word's path is its leaf step, then node steps until -1.
struct Lexicon {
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

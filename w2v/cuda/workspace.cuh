// The shape of a tile's block of threads, and what it keeps in shared memory.
#pragma once
#include "apply.cuh"
#include "mma.cuh"
#include "plan.cuh"
#include "shadow.cuh"

// A warp owns strips of 32 columns. In the widest rows it has several, since E then fills most of
// the registers, and each warp needs some more for itself.
constexpr int STRIPS = STRIDE <= 512 ? 1 : (STRIDE + 255) / 256;
constexpr int WARPS = STRIDE > 128 ? (STRIDE / 32 + STRIPS - 1) / STRIPS : 4;
constexpr int THREADS = 32 * WARPS;
constexpr int HIDDEN = CBOW ? TILE : INPUTS;
static_assert(INPUTS <= THREADS, "a thread looks after one input");

// How many rows of weights a warp reads at a time: what its spare registers hold.
constexpr int ROWS_IN_FLIGHT = (WARPS == 4 || STRIPS > 1 ? 16 : 8) / ((STRIDE + 127) / 128);

// SGD adds its damped steps straight to the weights. Other rules need the round's sum first.
constexpr bool DIRECT = RULE == SGD;

__device__ inline float* sink(const Model& model) { return DIRECT ? model.weights : model.sums; }

// The row that a gradient is added to, and what it is multiplied by: 0 for padding and locked rows.
struct __align__(8) Destination {
  int row;
  float scale;
};

template <int COUNT>
struct Rows {
  Matrix<COUNT, STRIDE> values;
  int ids[COUNT];  // -1 for padding; NOT_GATHERED marks a solo
  Destination destinations[COUNT];
};

struct Panel : Rows<PANEL> {
  uint2 labels[PANEL];  // (ones, zeros)
};

// A row that is read from the weights, and how many halves into the workspace it goes.
struct __align__(8) Solo {
  int row, place;
};

struct Workspace {
  Rows<INPUTS> inputs;
  Panel panels[PANELS];
  Matrix<PANEL, HIDDEN> steps;
  Matrix<INPUTS, TILE> band;
  float inverse_sizes[TILE];
  Solo solos[INPUTS + PANEL];
  int solo_count;

  // CBOW's means take the place of its inputs.
  __device__ auto& hidden() { return inputs.values; }
};

static_assert(sizeof(Workspace) <= WORKSPACE_BYTES, "shapes.py must count every member");

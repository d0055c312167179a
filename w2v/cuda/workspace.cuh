// The shape of a tile's block of threads, and what it keeps in shared memory.
#pragma once
#include "apply.cuh"
#include "mma.cuh"
#include "plan.cuh"

constexpr int WARPS = STRIDE > 128 ? STRIDE / 32 : 4;
constexpr int THREADS = 32 * WARPS;
constexpr int HIDDEN = CBOW ? TILE : INPUTS;
constexpr bool ONE_PANEL = !HS && TILE + SHARED <= PANEL;
static_assert(INPUTS <= THREADS, "a thread looks after one input");

// How many blocks a multiprocessor should hold, which caps their registers. Between panels E must
// stay in registers, and spilling it costs more than one block fewer does.
constexpr int RESIDENT_BLOCKS = WARPS == 4 ? 3 + ONE_PANEL : WARPS <= 8 + 2 * ONE_PANEL ? 2 : 1;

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
  int ids[COUNT];  // -1 for padding
  Destination destinations[COUNT];
};

struct Panel : Rows<PANEL> {
  uint2 labels[PANEL];  // (ones, zeros)
};

struct Workspace {
  Rows<INPUTS> inputs;
  Panel panels[ONE_PANEL ? 1 : 2];  // one is fetched while the other is trained
  Matrix<CBOW ? TILE : 1, STRIDE> means;
  Matrix<PANEL, HIDDEN> steps;
  Matrix<INPUTS, TILE> band;
  float shares[TILE];

  __device__ const auto& hidden() const {
    if constexpr (CBOW) {
      return means;
    } else {
      return inputs.values;
    }
  }
};

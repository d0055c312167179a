// A tile's plan: which distinct rows its 32 windows touch, and how they are paired.
// plan.cu writes it and tile.cu follows it. shapes.py gives INPUTS and PANEL.
#pragma once
#include <cuda_fp16.h>

#include "job.cuh"

// How inputs meet outputs. It is an argument and not defines, so that most changes of window or
// negatives need no compiling.
struct Pairing {
  int radius, before, after;
  // Where the window shrinks, a radius is drawn, or else a neighbour at distance d counts as
  // (radius + 1 - d) / radius of a pair: its chance of being in the window. Plans hold such weights
  // as whole numbers, of which `whole_pair` make one.
  int whole_pair;
  bool draws_radius;
  int shared;          // negatives in a tile
  float noise_weight;  // how many of a window's own each of them stands for
  float in_pairs;      // 1 / whole_pair

  // The positions that a tile's windows reach.
  __device__ int span() const { return radius ? before + TILE + after : 0; }
};

// The load is what this tile adds to the row's load for the round, and 0 for a locked row.
struct __align__(8) Input {
  int row;
  unsigned load;
};

struct __align__(16) Output {
  int row;
  unsigned load;
  unsigned ones, zeros;  // bit t: window t gives this row the label 1, or 0
};

struct __align__(32) Plan {
  half band[INPUTS][TILE];               // each input's weight in each window
  Input inputs[INPUTS];                  // padded with row -1, as the first panel of outputs is
  float inverse_sizes[CBOW ? TILE : 1];  // 1 / the number of inputs in each window
  int input_count, output_count;
  float predictions;
};

// The plans for a run of rounds, round by round.
struct Plans {
  Plan* plans;
  Output* outputs;  // `capacity` for each plan, a multiple of PANEL
  int capacity;
  int first_round, stop_round;
};

// What a thread reads of a plan: each of a block's first threads looks after one input, and one
// output of the first panel.
struct PlanView {
  const Plan* plan = nullptr;
  const Output* outputs = nullptr;
  int input_count = 0, output_count = 0;
  float predictions = 0;
  Input input = {-1};
  Output output = {-1};

  PlanView() = default;

  __device__ PlanView(const Plans& plans, i64 index)
      : plan(plans.plans + index), outputs(plans.outputs + index * plans.capacity) {
    input_count = plan->input_count, output_count = plan->output_count;
    predictions = plan->predictions;
    if (threadIdx.x < INPUTS) input = plan->inputs[threadIdx.x];
    if (threadIdx.x < PANEL) output = outputs[threadIdx.x];
  }
};

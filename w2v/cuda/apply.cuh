// How a round's gradients become steps. RULE names the optimizer. Loads here are in pairs.
#pragma once
#include "job.cuh"
#include "row.cuh"

struct Step {
  float rate, damping;
};

// A hot row gets hundreds of updates in a round, all computed from the same stale value. Taken
// one by one they would shrink as the row settled; their plain sum overshoots and diverges.
__device__ inline Step step_for(const Model& model, int row, float load, float alpha) {
  const Table table = model.table_at(model.table_of(row));
  const float rate = row >= table.first_new_row ? alpha : alpha * model.settled_rate;
  return {rate, __fdividef(1, fmaxf(1, rate * load * table.stiffness))};
}

// Gradients are scaled by this on their way into `sums`, to stay within the grid's exact range.
__device__ inline float sum_scale(float load) { return fminf(1, 4 / load); }

// What to subtract from one weight, given the loss's gradient and that weight's state.
__device__ inline float descend(const Model& model, float gradient, float alpha, float& first,
                                float& second) {
  const float decay = model.decay, epsilon = model.epsilon;
  if (RULE == SGD) return alpha * gradient;
  if (RULE == NESTEROV) {
    float before = first;
    first = decay * before + alpha * gradient;
    return (1 + decay) * first - decay * before;
  }
  float square = gradient * gradient;
  first = RULE == ADAGRAD ? first + square : decay * first + (1 - decay) * square;
  float step = gradient * rsqrtf(first + epsilon);
  if (RULE == ADADELTA) {
    step *= sqrtf(second + epsilon);
    second = decay * second + (1 - decay) * step * step;
  }
  return alpha * step;
}

// One warp updates a row and its state from its summed gradient, and clears the sum.
__device__ inline void apply_sum(const Model& model, int row, float load, float alpha) {
  const Step step = step_for(model, row, load, alpha);
  const i64 plane = (i64)model.rows() * STRIDE;
  float* at = row_of(model.weights, row);
  float* sum_at = row_of(model.sums, row);
  Row gradient = Row::load(sum_at), weights = Row::load(at), first, second;
  if (RULE != SGD) first = Row::load(at + plane);
  if (RULE == ADADELTA) second = Row::load(at + 2 * plane);

  gradient.scale(-step.damping / sum_scale(load));
  if (RULE == SGD) {
    float length = step.rate * sqrtf(gradient.dot(gradient));
    gradient.scale(1 / fmaxf(1, length / model.longest_step));
  }
  Row::for_each([&](int i, int) {
    weights.part[i] -= descend(model, gradient.part[i], step.rate, first.part[i], second.part[i]);
  });

  weights.store(at);
  Row().store(sum_at);
  if (RULE != SGD) first.store(at + plane);
  if (RULE == ADADELTA) second.store(at + 2 * plane);
}

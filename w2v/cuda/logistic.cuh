// The one logistic step behind negative sampling and hierarchical softmax.
#pragma once

constexpr float SCORE_LIMIT = 6.f;

struct Logistic {
  float step;  // minus the loss's derivative by the score
  float loss;
};

// A pair with this score is seen `ones` times with label 1 and `zeros` times with label 0:
//   loss = ones × softplus(-score) + zeros × softplus(score)
//   step = ones - (ones + zeros) × sigmoid(score)
// Past the limit the sigmoid counts as 0 or 1, and a tree node takes no step. The loss is exact.
__device__ inline Logistic logistic(float score, float ones, float zeros, bool is_node) {
  float size = fabsf(score);
  float agreeing = score > 0 ? ones : zeros;
  float opposing = score > 0 ? zeros : ones;
  float odds = __expf(-size);
  float doubt = size < SCORE_LIMIT ? __fdividef(odds, 1 + odds) : 0;  // sigmoid(-size)
  float growth = (agreeing + opposing) * doubt - opposing;            // the step away from zero
  if (is_node && size >= SCORE_LIMIT) growth = 0;
  return {score > 0 ? growth : -growth, (agreeing + opposing) * __logf(1 + odds) + opposing * size};
}

// The one logistic step behind negative sampling and hierarchical softmax.
#pragma once

// A pair with this score is seen `ones` times with label 1 and `zeros` times with label 0:
//   loss = ones × softplus(-score) + zeros × softplus(score)
//   step = ones - (ones + zeros) × sigmoid(score), which is minus the loss's derivative
// Past the limit the sigmoid counts as 0 or 1, and a tree node takes no step. The loss is exact.
__device__ inline float logistic_step(float score, float ones, float zeros, bool is_node,
                                      float& loss) {
  const float total = ones + zeros;
  const float inverse = 1 + __expf(-fabsf(score));
  loss += total * __logf(inverse) + score * (score > 0 ? zeros : -ones);
  const bool within = fabsf(score) < SCORE_LIMIT;
  const float sureness = within ? __fdividef(1, inverse) : 1;  // sigmoid(|score|)
  if (is_node && !within) return 0;
  return score > 0 ? ones - total * sureness : total * sureness - zeros;
}

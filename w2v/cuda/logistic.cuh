// The logistic step behind negative sampling and hierarchical softmax.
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

// The step for one pair, to the bit as cpu/logistic.py works it out. No CPU rounds as __expf does.
__device__ inline float portable_step(float score, bool label, bool is_node) {
  constexpr float SERIES[] = {0.0096716979f, 0.05550893f, 0.24022238f, 0.69314686f, 1};
  const bool within = fabsf(score) < SCORE_LIMIT;
  if (is_node && !within) return 0;
  const float exponent = __fmul_rn(fminf(fabsf(score), SCORE_LIMIT), -1.4426950408889634f);
  const float whole = rintf(exponent);
  float power = 0.0013218672f;  // becomes 2^(exponent - whole)
  for (float term : SERIES) power = fmaf(power, exponent - whole, term);
  const float odds = power * __int_as_float(int(whole) + 127 << 23);
  const float unlikely = within ? odds / (odds + 1) : 0;  // sigmoid(-|score|)
  return score < 0 ? label - unlikely : unlikely - !label;
}

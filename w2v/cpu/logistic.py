"""word2vec's logistic step, on 16 scores at once."""

from w2v.base.jit import inner
from w2v.base.job import SCORE_LIMIT
from w2v.cpu.simd import Vector, absolute, nearest_integer, power_of_two, where

LOG2_E = 1.4426950408889634


@inner
def logistic_step(
    scores: Vector, ones: Vector, zeros: Vector, is_node: Vector
) -> tuple[Vector, Vector]:
    """(label - sigmoid, loss), weighted by `ones` for label 1 and by `zeros` for label 0.

    Past ±6 the sigmoid is 0 or 1, and a tree node takes no step. The loss is never cut off.
    """
    size = absolute(scores)
    # odds = exp(-size) = 2**whole × 2**rest. The polynomial is good to 2e-7, and exact at 0.
    exponent = where(size < 30.0, size * -LOG2_E, -43.0)  # last, so that the product never fuses
    whole = nearest_integer(exponent)
    rest = exponent - whole
    series = (rest * 0.0013218672 + 0.0096716979) * rest + 0.05550893
    odds = power_of_two(whole) * (((series * rest + 0.24022238) * rest + 0.69314686) * rest + 1.0)

    inside, negative = size < SCORE_LIMIT, scores < 0.0
    unlikely = where(inside, odds / (odds + 1.0), 0.0)  # sigmoid(-size)
    against = where(negative, ones, zeros)  # the weight of the label that the score speaks against
    both = ones + zeros
    steps = against - both * unlikely
    steps = where(negative, steps, 0.0 - steps) * where(inside, 1.0, 1.0 - is_node)

    # log(1 + odds), good to 1e-4 of itself.
    series = ((odds * 0.0404638 - 0.155619) * odds + 0.305134) * odds - 0.496732
    softplus = (series * odds + 0.999935) * odds
    return steps, both * softplus + against * size

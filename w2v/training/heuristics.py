"""The measured constants: how many negatives a tile shares, how hard hot rows are damped, and how
much work a round may hold. docs/design.md says what each one trades.

All are functions of the corpus, the settings and the model of device, never of free memory
or the number of threads.
"""

import math
from typing import NamedTuple

import numpy as np

from w2v.base.job import LOAD_UNIT, TILE, Objective

USUAL_ALPHA = 0.025
USUAL_NEGATIVE = 5
LONG_RUN = 6e7  # kept positions, in all epochs together
LONGEST_STEP = 1.0
EASY_PRESSURE = 0.1
SETTLING = 0.75
WIDENING = 1.5
ROUND_FLOATS = 2**30  # of single windows: far from the two seconds that a display allows a launch

# For the rows that words share, as a part of the words' own stiffness; by whether it is CBOW.
SHARED_STIFFNESS = {False: 0.7, True: 0.8}
SHARED_ALPHA = 0.05
ACROSS_DRIFT = {False: 1 / 8, True: 1 / 16}  # as a part of that, from dim 128 up
EXCHANGES = 800  # in a run
LONGEST_PERIOD = 2**18  # positions

# For each table, with five negatives, by whether the objective is CBOW.
STIFFNESS = {False: (2.0, 1.5, 0.42, 0.25), True: (0.65, 0.3, 0.5, 0.5)}


def is_crowded(objective: Objective, kept: np.ndarray) -> bool:
    """Whether skip-gram's tiles mostly hold the same words, as text does with no subsampling.

    Those are damped hard and learn slowly, which more negatives and more rounds make up for.
    """
    return bool(objective.negative and not objective.cbow and TILE * kept.max() > kept.sum())


def shared_negatives(
    objective: Objective, alpha: float = USUAL_ALPHA, positions: float = 1, crowded: bool = False
) -> int:
    """For a run that trains so many positions at this SGD rate.

    Fewer are quicker, but then each stands for more of the windows' own. The noise that this adds
    grows with the rate, and a short run has less time to average it out.
    """
    if objective.cbow:
        least, most = 4.4, 6.4
    elif not objective.window.radius:
        least = most = 12.8
    else:
        pairs = objective.window.neighbours + 2 * (not objective.window.shrink) + objective.tags
        least, most = 0.6 * pairs, 3.2 / 3 * pairs
    noise = max(1, alpha / USUAL_ALPHA) * max(1, LONG_RUN / max(positions, 1))
    each = most if crowded else min(most, least * noise)
    return min(max(round(each * objective.negative), 16), TILE * objective.negative, 1024)


def with_subwords(objective: Objective, shared: int) -> int:
    """Exchanges take most of the time then, so more shared negatives are nearly free."""
    return max(shared, min(2 * shared, 2 * TILE, TILE * objective.negative))


def noise_load(objective: Objective, shared: int) -> int:
    """`shared` is 0 for single windows."""
    # Once scores have settled, all of a pair's negatives pull as hard as its one target. At the
    # start each of them does. Their load is set between the two: the root of their number.
    pull = math.sqrt(objective.negative)
    return max(1, round(LOAD_UNIT / (pull or 1) * (objective.negative / shared if shared else 1)))


def pressure(alpha: float, tiles: float, words: int) -> float:
    """Alpha × the windows that a round of so many tiles has for each word."""
    return alpha * tiles * TILE / max(words, 1)


def stiffness(
    objective: Objective, optimizer: str, momentum: float, pressure: float = 0
) -> list[float]:
    """For each table."""
    # An input takes all its steps at once, so for it they count in full.
    steps = (1 + objective.negative) / (1 + USUAL_NEGATIVE)
    on_inputs = max(steps, 0.6) * bool(objective.negative) + 0.5 * objective.hs
    on_outputs = max(steps, 1) ** 0.25
    if objective.cbow:  # where nearly every output is damped, they swing together
        on_outputs *= min(max(pressure / EASY_PRESSURE, 1), 1.7)
    # The adaptive rules divide by the gradient's size, so a large sum cannot make them overshoot.
    scale = {"sgd": 1, "nesterov": 1 / (1 - momentum)}.get(optimizer, 0)
    factors = on_inputs, on_inputs, on_outputs, 1
    return [
        scale * base * factor
        for base, factor in zip(STIFFNESS[objective.cbow], factors, strict=True)
    ]


def settled_rate(fraction: float) -> float:
    """For a corpus that is this fraction of all that the model has seen."""
    return min(fraction, 1.0) ** SETTLING


def round_tiles(
    objective: Objective, shared: int, positions: float, crowded: bool = False
) -> float:
    """Tiles in the first rounds of a run that trains `positions`.

    A damped row moves only so far in a round, so a short run needs about 4,500 of them. A long one
    has the text to make up for fewer.
    """
    if objective.hs:
        width = 400.0
    elif objective.window.radius and not objective.cbow:  # more pairs mean more damping
        width = 1000 * min(1, TILE / max(shared, 1)) ** 0.75
    else:
        width = 1000
    length = positions / LONG_RUN
    growth = max(0.42 * length, 0.83 * length**2.4)
    return max(1, width * (min(growth, 1) / 2 if crowded else min(growth, 2)))


def round_windows(objective: Objective, tiles: float) -> int:
    """Single windows in a round in place of so many tiles. Wide ones load their inputs more."""
    inputs = objective.window.reach / 2 + objective.tags
    floats = objective.dim * (inputs + objective.negative + 20 * objective.hs)
    if not objective.cbow:
        floats += objective.dim * inputs * (objective.negative / 6 + 3 * objective.hs)
    return max(1, int(min(TILE * tiles * math.sqrt(10 / max(10, inputs)), ROUND_FLOATS / floats)))


def shared_stiffness(objective: Objective, alpha: float, of_words: float) -> tuple[float, float]:
    """Along the drift, and across it.

    All of a CBOW window's words move its mean together, and its outputs grow with the rate. Most of
    their length lies in one direction, and the rest is divided among the dimensions.
    """
    along = of_words * SHARED_STIFFNESS[objective.cbow]
    if objective.cbow:
        along *= max(1, alpha / SHARED_ALPHA)
    return along, along * min(ACROSS_DRIFT[objective.cbow] * max(128 / objective.dim, 1), 1)


def period(positions: float, in_a_round: int) -> int:
    """Rounds from one exchange to the next, in a run that trains so many positions."""
    return max(1, round(min(positions / EXCHANGES, LONGEST_PERIOD) / in_a_round))


class RoundWidths(NamedTuple):
    unit: int  # positions in a tile, or 1 for single windows
    first: float  # units in the first rounds
    widest: int  # that they may grow to
    wave: int = 1  # units that the device holds at once

    def at(self, fraction_of_alpha: float) -> int:
        """Damping goes by alpha × load, so rounds widen as alpha falls. Wide ones are quicker, and
        so are whole waves."""
        width = min(self.first * min(max(fraction_of_alpha, 0.4), 1) ** -WIDENING, self.widest)
        return round(width / self.wave) * self.wave if width > 0.75 * self.wave else round(width)

"""The measured constants: how many negatives a tile shares, how hard hot rows are damped, and how
much work a round may hold. docs/design.md says what each one trades.

All are functions of the corpus and the settings, never of free memory or the number of threads.
"""

import math

import numpy as np

from w2v.job import LOAD_UNIT, TILE, Objective

USUAL_ALPHA = 0.025
USUAL_NEGATIVE = 5
LONG_RUN = 6e7  # positions, in all epochs together
LONGEST_STEP = 1.0
SETTLING = 0.75
WAVE = 528  # tiles that 132 multiprocessors hold at once, four on each

# For each table, with five negatives, by whether the objective is CBOW.
STIFFNESS = {False: (2.0, 1.5, 0.42, 0.25), True: (0.65, 0.3, 0.85, 0.5)}


def tiles_suit(objective: Objective) -> bool:
    """A tile keeps room for all that its windows might hold. The GPU has narrower limits still."""
    return objective.window.reach <= 2000 and objective.tags <= 32


def is_crowded(objective: Objective, kept: np.ndarray) -> bool:
    """Whether skip-gram's tiles mostly hold the same words, as text does with no subsampling.

    Those are damped hard and learn slowly, which more negatives and more rounds make up for.
    """
    return bool(objective.negative and not objective.cbow and TILE * kept.max() > kept.sum())


def shared_negatives(
    objective: Objective,
    alpha: float = USUAL_ALPHA,
    words: float = 0,
    on_gpu: bool = True,
    crowded: bool = False,
) -> int:
    """For a run of `words` at this SGD rate.

    Fewer are quicker, but then each stands for more of the windows' own. The noise that this adds
    grows with the rate, and a short run has less time to average it out.
    """
    if objective.cbow:
        least, most = 3.6 if on_gpu else 4.8, 6.4  # in narrow rounds, 3.6 falls short of gensim
    elif not objective.window.radius:
        least = most = 12.8
    else:
        pairs = objective.window.neighbours + 2 * (not objective.window.shrink) + objective.tags
        least, most = 0.6 * pairs, 3.2 / 3 * pairs
    enough = min(most, least * max(1, alpha / USUAL_ALPHA))
    each = most if crowded or words < LONG_RUN else enough
    return min(max(round(each * objective.negative), 16), TILE * objective.negative, 1024)


def noise_load(objective: Objective, shared: int) -> int:
    """`shared` is 0 for single windows."""
    # Once scores have settled, all of a pair's negatives pull as hard as its one target. At the
    # start each of them does. Their load is set between the two: the root of their number.
    pull = math.sqrt(objective.negative)
    return max(1, round(LOAD_UNIT / (pull or 1) * (objective.negative / shared if shared else 1)))


def stiffness(objective: Objective, optimizer: str, momentum: float) -> list[float]:
    """For each table."""
    # An input takes all its steps at once, so for it they count in full.
    steps = (1 + objective.negative) / (1 + USUAL_NEGATIVE)
    on_inputs = max(steps, 0.6) * bool(objective.negative) + 0.5 * objective.hs
    on_outputs = max(steps, 1) ** 0.25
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


def round_tiles(objective: Objective, shared: int, positions: float, crowded: bool = False) -> int:
    """Tiles in the first rounds of a run that trains `positions`.

    A damped row moves only so far in a round, so a short run needs narrow ones. The widths for a
    long run fill 132 multiprocessors evenly, at the three or four tiles that each one holds.
    """
    if objective.hs:
        width = 396
    elif (
        shared > TILE and objective.window.radius and not objective.cbow
    ):  # many pairs, so more damping
        width = 396 if shared > 2 * TILE else 792
    else:
        width = 2 * WAVE if shared <= TILE and not objective.tags else 1188
    halvings = math.ceil(1.25 * math.log2(LONG_RUN / max(positions, 1)))
    return max(1, int(width / 2 ** (max(halvings, -1) + crowded)))


def widened(width: int, fraction_of_alpha: float) -> int:
    """Damping goes by alpha × load, so rounds may widen as alpha falls. Wide rounds are quicker."""
    factor = min(max(fraction_of_alpha, 0.4), 1) ** -1.5
    step = WAVE if width % WAVE == 0 else width
    return step * round(factor * width / step)


def round_windows(objective: Objective, tiles: int) -> int:
    """Single windows in a round in place of so many tiles. Wide ones load their inputs more."""
    return max(
        1, int(TILE * tiles * math.sqrt(10 / max(10, objective.window.reach / 2 + objective.tags)))
    )

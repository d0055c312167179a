"""The measured constants: how many negatives a tile shares, how hard hot rows are damped, and how
much work a round may hold. docs/design.md says how each was chosen.

All are functions of the corpus and the settings, never of free memory or the number of threads.
"""

import math

from w2v.job import LOAD_UNIT, TILE, Damping, Objective

# (word, tag, output, node), for skip-gram and for CBOW.
STIFFNESS = {False: (1.3, 0.6, 0.5, 1.0), True: (0.3, 0.3, 0.6, 1.0)}
LONGEST_STEP = 1.0
GPU_WIDEST_ROUND = 528  # tiles


def tiles_suit(objective: Objective) -> bool:
    """Past this, most of a tile's matrices would be zeros."""
    return objective.window <= 32 and objective.tags <= 4


def shared_negatives(objective: Objective) -> int:
    """Fewer are quicker, but then each stands for more of the windows' own, and is noisier."""
    if objective.cbow:
        wanted = 5.0 * objective.negative
    elif not objective.window:
        wanted = 12.8 * objective.negative
    else:
        pairs = (objective.window + 1) * (1 if objective.shrink else 2) + objective.tags
        wanted = 0.7 * pairs * objective.negative
    return min(max(math.ceil(wanted), 16), TILE * objective.negative, 1024)


def damping(objective: Objective, shared: int, optimizer: str, momentum: float) -> Damping:
    """`shared` is 0 for single windows."""
    word, tag, output, node = STIFFNESS[objective.cbow]
    outputs = bool(objective.negative) + objective.hs
    # The adaptive rules divide by the gradient's size, so a large sum cannot make them overshoot.
    scale = {"sgd": 1, "nesterov": 1 / (1 - momentum)}.get(optimizer, 0)
    # Once scores have settled, all of a pair's negatives pull as hard as its one target. At the
    # start each of them does. Their load is set between the two.
    noise_load = LOAD_UNIT / math.sqrt(objective.negative or 1)
    if shared:
        noise_load *= objective.negative / shared
    return Damping(
        word=scale * word * outputs,
        tag=scale * tag * outputs,
        output=scale * output,
        node=scale * node,
        noise_load=max(1, round(noise_load)),
        longest_step=LONGEST_STEP,
    )


def round_tiles(objective: Objective, positions: float, widest: int) -> int:
    """Tiles in a round, for a run that trains `positions` in all its epochs together.

    A damped row moves only so far in a round, so a short run needs narrow rounds.
    """
    tiles = GPU_WIDEST_ROUND * (positions / 6e7) ** 1.25
    if tiles >= 33:  # whole waves of blocks on the usual 132 multiprocessors
        tiles = 33 * 2 ** math.floor(math.log2(tiles / 33))
    return max(1, min(int(tiles), widest))


def round_windows(objective: Objective, tiles: int) -> int:
    """Single windows in a round that loads the input rows as much as `tiles` usual tiles do."""
    return max(1, TILE * tiles * 10 // max(10, objective.window + objective.tags))

"""How much training each row can expect on this rank, from the counts alone."""

import math

import numpy as np

from w2v.job import Job, Lexicon
from w2v.training.jobs import kept_counts
from w2v.training.material import Material


def inputs_per_window(job: Job) -> int:
    objective = job.objective
    words = objective.window + 1 if objective.shrink else 2 * objective.window
    return words * bool(objective.window) + objective.tags


def expected_pairs(job: Job, material: Material, noise_weights: np.ndarray) -> np.ndarray:
    """For each row, its (input, output) pairs in an epoch. That is 0 only for a row never read.

    As in damping, a window's negatives count as √negative outputs: most are easy, and pull little.
    """
    objective, layout, corpus = job.objective, job.layout, material.corpus
    assert corpus.share
    pairs = np.zeros(layout.rows)
    kept = kept_counts(job, material, own=True)
    if not (positions := kept.sum()):
        return pairs

    inputs = inputs_per_window(job)
    negatives = math.sqrt(objective.negative)
    outputs = bool(objective.negative) + negatives
    if objective.negative:
        noise = noise_weights * (positions * negatives / noise_weights.sum())
        pairs[layout.first_output : layout.first_node] = inputs * (kept + noise)
    if objective.hs:
        visits = _node_visits(job.lexicon, kept)
        pairs[layout.first_node :] = inputs * visits
        outputs += visits.sum() / positions
    pairs[: layout.first_tag] = kept * (inputs - objective.tags) * outputs
    kept_share = positions / len(corpus.tokens)
    pairs[layout.first_tag + material.tags] = corpus.share.tag_counts * kept_share * outputs
    return pairs


def _node_visits(lexicon: Lexicon, kept: np.ndarray) -> np.ndarray:
    """Carries each word's count up its path, a level at a time."""
    visits = np.zeros(len(lexicon.node_steps))
    steps, counts = lexicon.leaf_steps, kept
    while len(steps):
        visits += np.bincount(steps // 2, counts, len(visits))
        steps = lexicon.node_steps[steps // 2]
        steps, counts = steps[steps >= 0], counts[steps >= 0]
    return visits

"""Where a picture's dots and labels go."""

import numpy as np

from w2v.vectors.search import unit

_STEPS = 300
_DOT = 6.0  # pixels kept clear around a dot's centre
_RINGS = np.arange(_DOT + 2, 400, 9)
# Right, left, above and below read best, so they are tried first.
_ANGLES = np.pi / 8 * np.array([0, 8, 4, 12, 2, 14, 6, 10, 1, 15, 7, 9, 3, 13, 5, 11])


def flatten(vectors: np.ndarray) -> np.ndarray:
    """Points in the plane whose distances follow 1 - cosine.

    The two principal components alone would put each word's neighbours on one spot. So they are
    only the start for stress majorisation (de Leeuw, 1977), which also keeps near words apart.
    """
    directions = unit(np.nan_to_num(vectors).astype(np.float64))
    wanted = (1 - directions @ directions.T).clip(min=0)
    left, strengths, _ = np.linalg.svd(directions - directions.mean(axis=0), full_matrices=False)
    points = np.zeros((len(vectors), 2))
    points[:, : len(strengths[:2])] = left[:, :2] * strengths[:2]
    for _ in range(_STEPS):
        offsets = points[:, None] - points
        stretch = wanted / np.linalg.norm(offsets, axis=2).clip(min=1e-9)
        points = (stretch[:, :, None] * offsets).mean(axis=1)
    return points


def place_labels(dots: np.ndarray, sizes: np.ndarray, canvas: np.ndarray) -> np.ndarray:
    """The centre of each label: the free spot nearest to its dot. Earlier labels choose first.

    All are in pixels. `sizes` is each label's (width, height), and `canvas` the picture's.
    """
    directions = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
    to_edge = directions / np.abs(directions).max(axis=1, keepdims=True)
    centres, halves = dots.copy(), np.full(dots.shape, _DOT)  # of everything drawn so far
    for dot, half in zip(dots, sizes / 2, strict=True):
        spots = (dot + _RINGS[:, None, None] * directions + half * to_edge).reshape(-1, 2)
        collisions = (np.abs(spots[:, None] - centres) < half + halves).all(axis=2).sum(axis=1)
        outside = ((spots < half) | (spots > canvas - half)).any(axis=1)
        centres = np.vstack([centres, spots[np.argmin(collisions + len(centres) * outside)]])
        halves = np.vstack([halves, half])
    return centres[len(dots) :]

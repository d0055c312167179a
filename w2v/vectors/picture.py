"""Draws words and their neighbours, with labels that do not overlap."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from w2v.base.keys import Key, PathLike, one_line
from w2v.base.matrix import unit
from w2v.errors import SettingError, W2VError
from w2v.formats.output import PICTURE_MARK, atomic_output
from w2v.vectors.ranking import NO_ROW
from w2v.vectors.similarity import SimilarityQueries

try:
    import matplotlib.style
    from matplotlib import font_manager
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
except ImportError as error:
    raise W2VError("pictures need matplotlib. Run pip install matplotlib") from error

MAX_LABELS = 400

_LABEL_CHARACTERS = 40
_DPI = 130
_MARGIN = 0.09
_LABEL_PADDING = (6, 2)
_LEADER_GAP = 14  # a label farther than this from its dot is joined to it by a line
_DEFAULT_FONT = "DejaVu Sans"
# Dark enough to read as text on white.
_COLOURS = (
    *("#1f63a8", "#c2410c", "#15803d", "#a21caf", "#8a6d00"),
    *("#0e7490", "#be123c", "#5b3fc4", "#7c4a2d", "#475569"),
)
# Matplotlib's defaults, whatever the user's own settings, and text kept as text.
_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "w2v", "pdf.fonttype": 42}]
# No date, so that a picture repeats; and a maker, so that it can be told from a user's own.
_METADATA: dict[str, Any] = {
    "png": {"Software": PICTURE_MARK},
    "svg": {"Date": None, "Creator": PICTURE_MARK},
    "pdf": {"CreationDate": None, "Creator": PICTURE_MARK},
}

_STEPS = 300
_DOT = 6.0  # pixels kept clear around a dot's centre
_RINGS = np.arange(_DOT + 2, 400, 9)
# Right, left, above and below read best, so they are tried first.
_ANGLES = np.pi / 8 * np.array([0, 8, 4, 12, 2, 14, 6, 10, 1, 15, 7, 9, 3, 13, 5, 11])


class Mark(NamedTuple):
    key: Key
    label: str
    colour: str
    asked_for: bool


def plot_neighbours(
    vectors: SimilarityQueries, keys: list[Key], path: PathLike, topn: int = 8
) -> int:
    """Write a .png, .svg or .pdf of `keys` and their neighbours. Returns how many it drew."""
    kind = Path(path).suffix.lower().removeprefix(".")
    with atomic_output(path) as file, matplotlib.style.context(_STYLE):
        figure = draw_neighbours(vectors, keys, topn)
        figure.savefig(file, format=kind, metadata=_METADATA.get(kind))
    return len(figure.axes[0].texts)


def draw_neighbours(vectors: SimilarityQueries, keys: list[Key], topn: int = 8) -> Figure:
    """A figure with `keys` in bold, and the `topn` neighbours of each in its colour."""
    marks = _choose_marks(vectors, list(dict.fromkeys(keys)), topn)
    points = flatten(vectors[[mark.key for mark in marks]])

    area = sum(len(mark.label) + 4 for mark in marks)  # in characters
    inches = np.array([9.0, 6.0]) * max(1.0, np.sqrt(area / 700))
    canvas = inches * _DPI
    figure = Figure(figsize=tuple(inches), dpi=_DPI)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, canvas[0]), ylim=(0, canvas[1]))  # in pixels
    axes.set_axis_off()
    dots = _spread(points, canvas)
    areas = [42 if mark.asked_for else 14 for mark in marks]
    axes.scatter(dots[:, 0], dots[:, 1], s=areas, c=[mark.colour for mark in marks], linewidths=0)
    _add_labels(figure, marks, dots, canvas)
    return figure


def _choose_marks(vectors: SimilarityQueries, keys: list[Key], topn: int) -> list[Mark]:
    """The keys, and then their neighbours. A shared neighbour goes with the nearer key."""
    most = min(len(keys) * (topn + 1), len(vectors))
    if most > MAX_LABELS:
        raise SettingError(
            f"a picture holds at most {MAX_LABELS} labels, and this could have {most:,}. Give "
            "fewer words or a smaller --topn"
        )
    vectors.get_mean_vector(keys, ignore_missing=False)  # refuses a key that was never trained
    spelled = (vectors.key_for(key) for key in keys)
    owners = {key: owner for owner, key in enumerate(spelled)}
    if topn:
        rows, cosines = vectors.nearest(keys, topn, device="cpu")
        for place in np.argsort(-cosines, axis=None, kind="stable").tolist():
            if rows.flat[place] != NO_ROW:
                owners.setdefault(vectors.index_to_key[rows.flat[place]], place // rows.shape[1])
    return [
        Mark(key, _label(key), _COLOURS[owner % len(_COLOURS)], n < len(keys))
        for n, (key, owner) in enumerate(owners.items())
    ]


def _label(key: Key) -> str:
    text = one_line(key)
    return text if len(text) <= _LABEL_CHARACTERS else text[: _LABEL_CHARACTERS - 1] + "…"


def _spread(points: np.ndarray, canvas: np.ndarray) -> np.ndarray:
    """The points scaled to fill the canvas, within its margins."""
    middle = (points.max(axis=0) + points.min(axis=0)) / 2
    extent = np.ptp(points, axis=0).clip(min=1e-6)
    return canvas * (0.5 + (1 - 2 * _MARGIN) * (points - middle) / extent)


def _add_labels(figure: Figure, marks: list[Mark], dots: np.ndarray, canvas: np.ndarray) -> None:
    [axes] = figure.axes
    fonts, undrawable = _fonts_for("".join(mark.label for mark in marks))
    texts = [
        axes.text(
            0,
            0,
            "".join(ascii(c)[1:-1] if c in undrawable else c for c in mark.label),
            color=mark.colour,
            fontfamily=fonts,
            fontsize=13 if mark.asked_for else 10,
            fontweight="bold" if mark.asked_for else "normal",
            horizontalalignment="center",
            verticalalignment="center",
            parse_math=False,  # $x$ is a word
        )
        for mark in marks
    ]
    renderer = FigureCanvasAgg(figure).get_renderer()
    sizes = np.array([text.get_window_extent(renderer).size for text in texts]) + _LABEL_PADDING
    centres = place_labels(dots, sizes, canvas)
    for text, dot, centre, size in zip(texts, dots, centres, sizes, strict=True):
        text.set_position(centre)
        edge = dot.clip(centre - size / 2, centre + size / 2)
        if np.linalg.norm(edge - dot) > _LEADER_GAP:
            axes.plot(*zip(dot, edge, strict=True), color=text.get_color(), lw=0.5, alpha=0.5)


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed font families that together cover `text`, and the characters that none has."""
    families, missing = [], set(text)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    placeholders = {name for name in installed if name.startswith("Last Resort")}
    for family in [_DEFAULT_FONT, *sorted(installed - placeholders)]:
        file = font_manager.findfont(font_manager.FontProperties(family=[family]))
        font = font_manager.get_font(file)
        if covered := {character for character in missing if font.get_char_index(ord(character))}:
            families.append(family)
            missing -= covered
        if not missing:
            return families, missing
    warnings.warn(
        f"no installed font has {''.join(sorted(missing))[:10]!r}, so those characters are drawn "
        "as escapes. Install a font such as Noto Sans for that script",
        stacklevel=2,
    )
    return families or [_DEFAULT_FONT], missing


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

import itertools

import numpy as np
import pytest

from tests.vectors.samples import random_vectors, royals, vectors_of
from w2v.errors import SettingError
from w2v.vectors.picture import draw_neighbours, flatten


def crowded():
    """Three tight groups with long names, one of them all on one spot."""
    rng = np.random.default_rng(0)
    return vectors_of(
        {
            f"group_{group}_word_{n}": np.eye(8)[group] + rng.normal(0, 0.04 * group, 8)
            for group in range(3)
            for n in range(15)
        }
    )


@pytest.mark.parametrize(
    ("vectors", "keys", "topn", "labels"),
    [
        (crowded(), [f"group_{group}_word_0" for group in range(3)], 14, 45),
        (royals(), ["king", "queen", "king"], 99, 6),
        (royals(), ["king"], 0, 1),
        (random_vectors(2, dim=1), ["w0"], 8, 2),
        (vectors_of({"W" * 500: [1, 0], "": [0, 0]}), [""], 8, 2),
    ],
)
def test_every_label_is_inside_the_picture_and_clear_of_the_others(vectors, keys, topn, labels):
    figure = draw_neighbours(vectors, keys, topn)
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == labels
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_similar_words_lie_close_together():
    points = flatten(crowded().vectors).reshape(3, 15, 2)
    centres = points.mean(axis=1)
    spread = np.linalg.norm(points - centres[:, None], axis=2).max()
    assert all(np.linalg.norm(a - b) > 5 * spread for a, b in itertools.combinations(centres, 2))


def test_a_character_that_no_font_has_is_drawn_as_its_escape():
    with pytest.warns(UserWarning, match="no installed font"):
        figure = draw_neighbours(random_vectors(["a\U000dffff"]), ["a\U000dffff"])
    assert figure.axes[0].texts[0].get_text() == "a\\U000dffff"


def test_too_many_labels_are_refused():
    with pytest.raises(SettingError, match="at most 400 labels"):
        draw_neighbours(random_vectors(500), ["w0"], 400)

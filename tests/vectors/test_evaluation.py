import sys

import numpy as np
import pytest

from tests.vectors.samples import random_vectors, royals, vectors_of
from w2v import evaluate
from w2v.errors import SettingError
from w2v.vectors import ranking

OPTIONS = [
    {},
    {"restrict_vocab": 70},
    {"case_insensitive": False},
    {"dummy4unknown": True, "restrict_vocab": 70},
]


@pytest.fixture(scope="module")
def grid():
    """Word i_j lies near stem i plus ending j. Some have a second spelling in capitals."""
    rng = np.random.default_rng(0)
    stems, endings = rng.normal(size=(20, 16)), rng.normal(size=(4, 16))
    places = [(f"s{i}_{j}", i, j) for i in range(20) for j in range(4)]
    places += [(word.upper(), i, j) for word, i, j in places[::3]]
    noisy = {word: stems[i] + endings[j] + rng.normal(0, 0.5, 16) for word, i, j in places}
    return vectors_of(noisy)


@pytest.mark.parametrize("options", OPTIONS)
def test_analogies_are_scored_as_gensim_does(grid, tmp_path, options, device):
    rng = np.random.default_rng(1)
    lines = []
    for ending in (1, 2, 3):
        lines.append(f": ending {ending}")
        for i, k in (rng.choice(22, 2, replace=False) for _ in range(60)):
            question = f"s{i}_0 s{i}_{ending} s{k}_0 s{k}_{ending}"
            lines.append(question.upper() if i % 5 == 0 else question)
    path = tmp_path / "questions.txt"
    path.write_text("\n".join([*lines, ": empty"]))

    ours = grid.evaluate_word_analogies(path, **options, device=device)
    assert ours == grid.to_gensim().evaluate_word_analogies(str(path), **options)
    assert 0.2 < ours.accuracy < 0.95


@pytest.mark.parametrize(
    ("is_started", "worth", "asked"),
    [(False, 10**6, "cpu"), (False, 99, "auto"), (True, 10**6, "auto")],
)
def test_analogies_start_a_gpu_only_if_that_pays(
    grid, tmp_path, monkeypatch, is_started, worth, asked
):
    settings = []
    monkeypatch.setattr(ranking, "_START_WORTH_PRODUCTS", worth)
    monkeypatch.setattr(ranking, "_search_device", lambda s, *_: settings.append(s) or ranking.CPU)
    monkeypatch.setitem(sys.modules, "w2v.cuda.device", None)
    if not is_started:
        monkeypatch.delitem(sys.modules, "w2v.cuda.device")
    (path := tmp_path / "questions.txt").write_text("s1_0 s1_1 s2_0 s2_1")
    grid.evaluate_word_analogies(path)
    evaluate(grid, analogies=path)
    evaluate(grid, analogies=path, device="cuda")
    assert settings == [asked, asked, "cuda"]


@pytest.mark.parametrize("options", OPTIONS)
def test_pairs_are_scored_as_gensim_does(grid, tmp_path, options):
    rng = np.random.default_rng(2)
    pairs = {tuple(sorted(rng.choice(22, 2, replace=False))) for _ in range(150)}
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"s{i}_0\ts{k}_{i % 2}\t{rng.integers(4) - i % 2}\n" for i, k in pairs))

    ours = grid.evaluate_word_pairs(path, **options)
    theirs = grid.to_gensim().evaluate_word_pairs(str(path), **options)
    assert np.hstack(ours) == pytest.approx(np.hstack(theirs), rel=1e-4)
    assert ours[1].correlation == ours[1].statistic


def test_the_published_sets_are_scored_as_gensim_does(shared):
    questions, *pair_sets = (
        shared(f"data/eval/{name}")
        for name in ("questions-words.txt", "wordsim353.tsv", "simlex999.txt")
    )
    text = " ".join(path.read_text() for path in (questions, *pair_sets))
    ours = random_vectors(sorted(set(filter(str.isalpha, text.lower().split())))[::2], dim=8)
    theirs = ours.to_gensim()
    assert ours.evaluate_word_analogies(questions) == theirs.evaluate_word_analogies(str(questions))
    for path in pair_sets:
        expected = np.hstack(theirs.evaluate_word_pairs(str(path)))
        assert np.hstack(ours.evaluate_word_pairs(path)) == pytest.approx(expected, rel=1e-3)


def test_integer_keys_are_found_from_their_digits(tmp_path):
    (tmp_path / "q").write_text("3 1 4 2\n")
    vectors = royals().from_table([1, 2, 3, 4, 5, 6], royals().table)
    assert vectors.evaluate_word_analogies(tmp_path / "q").accuracy == 1


def test_a_set_of_unknown_words_scores_nothing(tmp_path):
    (tmp_path / "q").write_text("a b c d\n")
    assert royals().evaluate_word_analogies(tmp_path / "q").accuracy == 0
    (tmp_path / "p").write_text("a\tb\t1\nking\tman\t2\n")
    with pytest.raises(SettingError, match="1 of the 2 pairs"):
        royals().evaluate_word_pairs(tmp_path / "p")

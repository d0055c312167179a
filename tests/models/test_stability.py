"""Training never diverges where gensim trains well, and says so where a rate does explode."""

import functools

import numpy as np
import pytest
from gensim.models import Word2Vec as GensimWord2Vec

from tests.models.planted import (
    SENTENCES,
    SHAPE,
    WORD_MODES,
    each,
    prose,
    saved,
    trained,
    word_purity,
)
from w2v import Word2Vec
from w2v.errors import SettingError, TrainingError


def walks():
    """On 36 nodes: a ring of six cliques."""
    rng = np.random.default_rng(0)
    cliques = rng.integers(0, 6, (360, 1)) + (rng.random((360, 40)) < 0.1).cumsum(axis=1)
    return (cliques % 6 * 6 + rng.integers(0, 6, cliques.shape)).astype(str).tolist()


def bursts():
    text = prose()
    return [*text[:1000], ["zzz"] * 300, *text[1000:2000], ["ping", "pong"] * 150, *text[2000:]]


CASES = {
    "sample=0": (prose, {"sample": 0}),
    "alpha=0.1": (prose, {"alpha": 0.1}),
    "negative=25": (prose, {"negative": 25}),
    "negative=100": (functools.partial(prose, 1000), {"negative": 100}),
    "window=15": (prose, {"window": 15}),
    "small graph": (walks, {"sample": 0}),
    "100 lines": (functools.partial(prose, 100), {"epochs": 50}),
    "bursts": (bursts, {"sample": 0}),
}


def longest_row(model):
    tables = [model.wv.vectors, model.syn1 if model.hs else model.syn1neg]
    return max(np.linalg.norm(table, axis=1).max() for table in tables)


@pytest.mark.parametrize(
    ("mode", "case"),
    [
        (mode, case)
        for mode in ("cbow-ns", "skipgram-ns", "cbow-hs", "skipgram-hs")
        for case in CASES
        if not (mode.endswith("hs") and case.startswith("negative"))
    ],
)
def test_rows_grow_no_longer_than_gensims(device, mode, case):
    make_corpus, changes = CASES[case]
    corpus = make_corpus()
    settings = SHAPE | {"min_count": 2, "sample": 1e-3, "epochs": 3} | WORD_MODES[mode] | changes
    ours = Word2Vec(corpus, device=device, **settings)
    theirs = GensimWord2Vec(corpus, workers=1, **settings | {"alpha": ours.alpha})
    assert 0.2 * longest_row(theirs) < longest_row(ours) < 1.5 * longest_row(theirs)
    assert ours.loss_history[-1] < 0.999 * ours.loss_history[0]


@each(WORD_MODES, "cbow-ns", "skipgram-ns", "cbow-hs", "skipgram-hs")
def test_one_token_repeated_30000_times_spoils_nothing(device, mode):
    corpus = [*SENTENCES[:150], ["zzz"] * 30_000, *SENTENCES[150:]]
    ours = Word2Vec(corpus, device=device, **SHAPE, **mode)
    theirs = GensimWord2Vec(corpus, workers=1, alpha=ours.alpha, **SHAPE, **mode)
    assert word_purity(ours) >= word_purity(theirs) > 0.9
    assert longest_row(ours) < 1.5 * longest_row(theirs)


@pytest.mark.parametrize("alpha", [2, 50])
def test_an_absurd_rate_is_refused_at_once(alpha):
    with pytest.raises(SettingError, match="alpha"):
        Word2Vec(alpha=alpha)


@each(WORD_MODES)
@pytest.mark.parametrize("alpha", [0.5, 1])
def test_a_high_rate_gives_bounded_weights_or_an_error(device, kernel, mode, alpha):
    """Damping tames some such rates. The rest must not pass for a result, even if finite."""
    model = trained(device, **mode)
    before, usual = model.wv.vectors.copy(), longest_row(model)
    try:
        model.train(SENTENCES, start_alpha=alpha)
    except TrainingError as error:
        assert "Lower alpha" in str(error)  # noqa: PT017
        assert model.wv.vectors.tobytes() == before.tobytes()
    else:
        assert longest_row(model) < 5 * usual
        assert (model.wv.vectors != before).any(axis=1).all()
        assert word_purity(model) > 0.5  # chance is 0.17


def test_an_explosion_leaves_the_whole_model_as_it_was(device):
    model = trained(device, optimizer="rmsprop")
    model.running_training_loss = 0.0
    before = saved(model)
    with pytest.raises(TrainingError, match=r"exploded in epoch (?!1:)"):
        model.train(SENTENCES, epochs=1000, start_alpha=1e-3, end_alpha=10)
    model.running_training_loss = 0.0  # it is always that of the latest call
    assert saved(model) == before


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e6])
def test_a_ruined_weight_is_not_blamed_on_alpha(device, value):
    model = trained(device)
    model.wv.vectors[3, 0] = value
    with pytest.raises(SettingError, match="the words table holds"):
        model.train(SENTENCES)

"""Counts, their weights and the ranking, against plain statements of each; and a model's life."""

import collections
import itertools
import pickle
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import w2v
from tests.models.planted import saved
from tests.training.breaks import at_step, signal_self
from w2v import Corpus, Doc2Vec, FastText, Word2Vec
from w2v.base.job import SENTENCE_START
from w2v.base.matrix import unit
from w2v.errors import FormatError, SettingError
from w2v.formats.model_file import read_model_file, write_model_file
from w2v.model.recommender import USUAL_WEIGHTS, Pairs
from w2v.model.recommending import counting, held_out, learning, ranking
from w2v.model.recommending.fitting import fit_weights
from w2v.training import trainer

SMALL = {"vector_size": 16, "epochs": 2, "negative": 5}


def visits(count, seed=0, items=120, again=0.3):
    """An item is followed by one of three others, or by the one before it."""
    rng, followers = np.random.default_rng(seed), np.random.default_rng(9).permutation(items)
    sessions = []
    for _ in range(count):
        session = [rng.integers(items)]
        for _ in range(rng.integers(2, 9)):
            is_back = len(session) > 1 and rng.random() < again
            onward = followers[(session[-1] + 7 * rng.integers(3)) % items]
            session.append(session[-2] if is_back else onward)
        sessions.append([f"i{item}" for item in session])
    return sessions


def log_of(sessions):
    rows = [(user, item) for user, items in enumerate(sessions) for item in items]
    return pd.DataFrame(rows, columns=["user", "item"])


def read(sessions):
    return Corpus.from_events(log_of(sessions), "user", "item")


def trained(sessions, **settings):
    options = {"session": "user", "item": "item", "device": "cpu"} | SMALL | settings
    return w2v.train(log_of(sessions), **options)


def answers(model, histories, topn=10, **options):
    rows, _ = model.recommend(histories, topn, **options)
    return [[model.wv.index_to_key[row] for row in each if row >= 0] for each in rows]


def hit_rate(model, sessions, topn, **options):
    found = answers(model, [items[:-1] for items in sessions], topn, **options)
    return np.mean([items[-1] in each for items, each in zip(sessions, found, strict=True)])


def plain_counts(sessions):
    following, nearby = collections.Counter(), collections.Counter()
    for items in sessions:
        for at, item in enumerate(items):
            for distance, other in enumerate(items[at + 1 : at + 11], 1):
                if other != item:
                    following[item, other] += distance == 1
                    nearby[item, other] += 1 / distance
                    nearby[other, item] += 1 / distance
    return +following, nearby


def kept_counts(model):
    keys, own = model.wv.index_to_key, model.network.recommender
    return [
        {
            (keys[row], keys[partners[row, at]]): counts[row, at]
            for row, at in zip(*np.nonzero(partners >= 0), strict=True)
        }
        for partners, counts in (own.following, own.nearby)
    ]


def assert_counts(model, sessions):
    for kept, plain in zip(kept_counts(model), plain_counts(sessions), strict=True):
        assert kept == pytest.approx(dict(plain), rel=1e-4)


SESSIONS, LATER = visits(2500), visits(500, seed=1)
FEW_ITEMS = visits(2000, items=30)  # so that nothing is pruned


@pytest.fixture(scope="module")
def model():
    return trained(SESSIONS)


@pytest.mark.parametrize("sessions", [FEW_ITEMS, [list(itertools.chain(*FEW_ITEMS))]], ids=len)
def test_each_pair_counts_once_whether_held_out_or_between_chunks(device, sessions, monkeypatch):
    monkeypatch.setattr(learning, "CHUNK_EVENTS", 997)
    model = trained(sessions, device=device)
    assert model.network.recommender.fitted_on > 150
    assert_counts(model, sessions)


def test_the_commonest_partners_are_kept_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    items = np.where(rng.random(70_000) < 0.5, 0, rng.zipf(1.3, 70_000) % 300)  # 0 is very hot
    events = items.astype(np.uint32) | np.uint32(SENTENCE_START) * (np.arange(70_000) % 7 == 0)
    tables = [[Pairs.none(4).grown(300), Pairs.none(6).grown(300)] for _ in range(2)]
    for workers, pairs in zip((1, 3), tables, strict=True):
        counting.add_pairs(*pairs, events, workers)
    assert pickle.dumps(tables[0]) == pickle.dumps(tables[1])
    for pairs, plain in zip(tables[0], plain_counts(items.reshape(-1, 7).tolist()), strict=True):
        for row in 0, 1, 17:
            every = sorted(count for (item, _), count in plain.items() if item == row)
            assert sorted(pairs.counts[row]) == pytest.approx(every[-pairs.counts.shape[1] :])


def test_the_share_of_repeats(model):
    repeats = [item in items[:at] for items in SESSIONS for at, item in enumerate(items) if at]
    assert model.network.recommender.repeats == pytest.approx(np.mean(repeats), abs=0.002)


@pytest.mark.parametrize("context", ["both", "after"])
def test_a_score_is_the_weighted_sum_of_the_features(context):
    model = trained(FEW_ITEMS[:600], context=context)
    own, weights = model.network.recommender, np.linspace(0.3, 1.2, 10, dtype=np.float32)
    model.network.recommender = own.changed(weights=np.stack([weights, weights]))
    history, keys = ["i3", "i7", "i3", "i9", "i3", "i20"], model.wv.index_to_key
    recency = np.zeros(len(keys))
    np.add.at(recency, rows := model.wv.find_rows(history), 0.7 ** np.arange(6)[::-1])
    recency /= recency.sum()
    following, nearby = (
        np.array([[counts[a, b] for b in keys] for a in keys])
        for counts in plain_counts(FEW_ITEMS[:600])
    )
    inputs, outputs, times = model.wv[keys], model.syn1neg, np.bincount(rows, minlength=len(keys))
    centred, last = unit(inputs - inputs.mean(axis=0)), rows[-1]
    features = [
        inputs @ outputs[last] if context == "after" else outputs @ inputs[last],
        centred @ unit(recency @ centred),
        np.log(model.wv.counts),
        np.log1p(following[last]),
        np.log1p(100 * following[last] / following[last].sum()),
        np.log1p(100 * recency @ (nearby / nearby.sum(axis=1, keepdims=True))),
        times > 0,
        np.log(np.maximum(times, 1)),
        recency,
        np.arange(len(keys)) == last,
    ]
    [found], [scores] = model.recommend([["unknown", *history, "unknown"]], 99, repeats=True)
    assert sorted(found) == list(range(len(keys)))
    assert scores == pytest.approx(np.sort(expected := weights @ features)[::-1], abs=1e-3)
    assert scores == pytest.approx(expected[found], abs=1e-3)


def test_the_fit_finds_the_weights_that_made_the_choices():
    rng, true = np.random.default_rng(0), np.array([2, -1, 0.5, 7])
    features = rng.normal(size=(3000, 20, 4)).astype(np.float32) * np.float32([1, 1, 1, 0])
    is_candidate = rng.random((3000, 20)) < 0.7
    scores = np.where(is_candidate, features @ true + rng.gumbel(size=(3000, 20)), -np.inf)
    is_next = scores == scores.max(axis=1, keepdims=True)
    usual = np.float32([-9, 9, 9, 7])
    assert fit_weights(features, is_candidate, is_next, usual) == pytest.approx(true, abs=0.12)


def test_counts_beat_vectors_and_repeats_beat_leaving_them_out(device):
    model = trained(SESSIONS, device=device)
    with_repeats, without = (hit_rate(model, LATER, 4, repeats=it) for it in (True, False))
    assert with_repeats > 0.97 > 0.75 > without
    model.network.recommender = None
    assert hit_rate(model, LATER, 4, repeats=True) < 0.8


def test_the_weights_are_fitted_on_events_that_neither_counts_nor_vectors_have_seen(device):
    """Pure chance can only be learned by heart, which would earn large weights."""
    noise = np.random.default_rng(0).integers(0, 1200, (6000, 5)).tolist()
    own = trained(noise, vector_size=64, epochs=10, device=device).network.recommender
    assert own.fitted_on > 200
    product, _, _, after, chance, near = own.weights[0, :6]
    assert max(product, near, after * np.log(2) + chance * np.log(7)) < 0.7


def test_a_rare_item_loses_no_neighbour_to_the_fit():
    sessions = [[f"rare{at}", *items] if at % 2 else items for at, items in enumerate(SESSIONS)]
    model = trained(sessions)
    assert model.network.recommender.fitted_on > 100
    assert not len(model.wv.untrained_rows)


def test_masked_tokens_read_alike_in_blocks_and_in_pieces():
    corpus = read(SESSIONS)
    held = held_out.hold_out(corpus, 500)
    masked, piece = held_out.Masked(corpus.tokens, held.places, 999), np.empty(5000, np.uint32)
    whole, shown = (np.concatenate(list(it.blocks())) for it in (corpus.tokens, masked))
    assert np.array_equal(np.flatnonzero(whole != shown), held.places)
    assert np.array_equal(whole[held.places], held.tokens[held.is_held])
    masked.read_into(1234, piece)
    assert np.array_equal(piece, shown[1234:6234])


def test_a_tiny_log_keeps_the_usual_weights_and_holds_nothing_out():
    sessions = [["a", "b", "c"], ["a", "b"], ["d"]]
    model = trained(sessions)
    assert np.array_equal(model.network.recommender.weights, USUAL_WEIGHTS)
    assert model.report.kept == 6 * model.epochs
    assert answers(model, [["a"], ["a", "b"]]) == [["b", "c", "d"], ["c", "d"]]


@pytest.mark.parametrize("has_counts", [True, False])
def test_among_exclude_and_repeats_only_take_items_out(device, model, has_counts):
    model = pickle.loads(pickle.dumps(model))
    model.network.recommender = model.network.recommender if has_counts else None
    histories = [*LATER[:6], [], ["unknown"], model.wv.index_to_key[:110]]
    among = model.wv.index_to_key[::2]
    for repeats in False, True:
        every = answers(model, histories, 200, repeats=repeats)
        for history, items in zip(histories, every, strict=True):
            assert set(items) == set(model.wv) - set(() if repeats else history)
        exclude = [[*items[:3], "unknown"] for items in every]
        found = answers(
            model, histories, 60, among=among, exclude=exclude, repeats=repeats, device=device
        )
        assert found == [[item for item in items[3:] if item in among] for items in every]
    assert answers(model, [["i1"]], among=[]) == [[]]
    assert model.recommend([])[0].shape == (0, 10)
    for bad in ["i1"], [["i1"], []]:
        with pytest.raises(SettingError, match="exclude"):
            model.recommend([["i2"]], exclude=bad)


def test_a_list_is_filled_however_much_is_barred(model):
    [every] = answers(model, [["i1"]], 200)
    assert answers(model, [["i1"]], 5, exclude=[every[:-5]]) == [every[-5:]]


def test_a_history_with_no_known_item_gets_the_most_popular():
    model = trained(SESSIONS, ns_exponent=-0.5)
    assert answers(model, [[], ["unknown"]]) == [model.wv.index_to_key[:10]] * 2


def test_an_answer_depends_neither_on_its_batch_nor_on_the_device(device, model, monkeypatch):
    monkeypatch.setattr(ranking, "TASK_QUERIES", 7)
    rows, scores = model.recommend(LATER[:40], device=device)
    alone = [model.recommend([history], device="cpu") for history in LATER[:40]]
    assert np.array_equal(rows, np.vstack([each for each, _ in alone]))
    assert np.array_equal(scores, np.vstack([each for _, each in alone]))


def test_counts_are_saved_mapped_pickled_and_repeatable(model, tmp_path):
    model.save(path := tmp_path / "m")
    copies = [w2v.load(path), w2v.load(path, mmap="r"), pickle.loads(pickle.dumps(model))]
    for copy in *copies, trained(SESSIONS, workers=1):
        assert saved(copy) == saved(model)
        assert answers(copy, LATER, repeats=True) == answers(model, LATER, repeats=True)
    for copy in copies:
        copy.train(read(LATER))
    assert len(set(map(saved, copies))) == 1
    assert path.read_bytes() == saved(model)


def test_damaged_counts_are_refused_or_passed_over(model, tmp_path):
    model.save(path := tmp_path / "m")
    file = read_model_file(path)
    name, tensors = "recommender.nearby.partners", dict(file.tensors)
    write_model_file(tmp_path / "wild", file.meta, tensors | {name: tensors[name] + 10**9})
    (wild := w2v.load(tmp_path / "wild")).train(read(LATER))
    assert hit_rate(wild, LATER, 4, repeats=True) > 0.9
    write_model_file(tmp_path / "short", file.meta, tensors | {name: tensors[name][1:]})
    with pytest.raises(FormatError, match="damaged"):
        w2v.load(tmp_path / "short")


def test_a_run_resumes_to_the_same_counts_and_weights(device, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "POLL_SECONDS", 0)
    options = {"checkpoint": tmp_path / "saved", "device": device}
    with at_step(300, signal_self(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        trained(SESSIONS, **options)
    loaded = w2v.load(shutil.copy(tmp_path / "saved", tmp_path / "copy"), device=device)
    assert len(loaded.loss_history) < 2
    loaded.train(read(SESSIONS), checkpoint=tmp_path / "copy")
    assert saved(loaded) == (whole := saved(trained(SESSIONS, device=device)))
    assert saved(trained(SESSIONS, **options)) == saved(trained(SESSIONS, **options)) == whole


def test_a_refresh_adds_to_the_counts_and_learns_new_items():
    old, day = trained(FEW_ITEMS), [["i1", "new", "newer"]] * 300
    model = trained(day, init=old)
    assert_counts(model, FEW_ITEMS + day)
    assert answers(model, [["i1"], ["new"]], 1) == [["new"], ["newer"]]
    assert np.array_equal(model.network.recommender.weights, old.network.recommender.weights)
    model.train(read(day))
    model.train([["i2", "newer"]])
    assert_counts(model, [*FEW_ITEMS, *day, ["i2", "newer"]])


def test_a_much_larger_log_fits_the_weights_again():
    model = trained(SESSIONS, init=trained(LATER[:50]))
    assert model.network.recommender.fitted_on > 150


def test_a_log_that_is_trained_on_twice_is_counted_once():
    model = trained(FEW_ITEMS)
    model.train(read(FEW_ITEMS))
    assert_counts(model, FEW_ITEMS)


def test_a_file_from_before_the_counts_gets_them_from_its_next_log():
    old = w2v.load(Path(__file__).with_name("version3") / "log.w2v")
    assert old.network.recommender is None
    first = old.wv.index_to_key[0]
    model = w2v.train(log_of([[first, "new"]] * 20), session="user", item="item", init=old)
    assert answers(model, [[first]], 1) == [["new"]]


def test_the_counts_of_one_day_do_not_outweigh_vectors_from_before_them():
    (model := trained(SESSIONS, epochs=10, window=1)).network.recommender = None
    before = hit_rate(model, LATER, 3)
    model = trained(visits(25, seed=2), init=model)
    assert hit_rate(model, LATER, 3) > before - 0.01
    assert model.network.recommender.weights[0, 5] < 0.1 * USUAL_WEIGHTS[0, 5]
    for seed in range(3, 6):
        model = trained(visits(700, seed), init=model)
    assert model.network.recommender.weights == pytest.approx(USUAL_WEIGHTS, abs=0.15)


def test_a_row_of_nan_comes_last(model):
    model = pickle.loads(pickle.dumps(model))
    [[best, *rest]] = answers(model, [["i1"]], 200)
    model.wv.vectors[model.wv.get_index(best)] = np.nan
    assert answers(model, [["i1"]], 200) == [[*rest, best]]


def test_a_file_with_counts_answers_as_when_it_was_written():
    model = w2v.load(Path(__file__).with_name("version4") / "log.w2v")
    assert_counts(model, [["a", "b", "c"], ["a", "b"], ["c", "d", "c"]])
    assert model.recommend([["c", "a"]])[1][0, :2] == pytest.approx([4.634, 0.521], abs=1e-3)


def test_counts_follow_a_vocabulary_that_is_cut_or_grown():
    model = trained(FEW_ITEMS)
    before, kept = kept_counts(model), model.wv.index_to_key[25:3:-1]
    model.wv.vectors, model.wv.index_to_key = model.wv[kept], list(kept)
    model.wv.add_vector("added", np.ones(16))
    assert len(answers(model, [["added"], kept[:1]], 99)[1]) == len(kept)
    assert kept_counts(model) == [
        {pair: count for pair, count in counts.items() if set(pair) <= set(kept)}
        for counts in before
    ]


def test_a_callback_may_cut_the_vocabulary():
    class Cut(w2v.CallbackAny2Vec):
        def on_train_end(self, model):
            kept = model.wv.index_to_key[:9:-1]
            model.wv.vectors, model.wv.index_to_key = model.wv[kept], kept

    model = Word2Vec(read(FEW_ITEMS), callbacks=[Cut()], device="cpu", **SMALL)
    following = plain_counts(FEW_ITEMS)[0].items()
    assert kept_counts(model)[0] == {pair: n for pair, n in following if {*pair} <= {*model.wv}}


def test_items_under_min_count_keep_their_neighbours_apart():
    sessions = [["a", f"rare{at}", "b", "c"] for at in range(9)]
    following, nearby = kept_counts(trained(sessions, min_count=2))
    assert (following, nearby["a", "b"]) == ({("b", "c"): 9}, 4.5)


def test_locked_vectors_stay_while_the_counts_learn():
    old = trained(FEW_ITEMS)
    model = trained([["i1", "i2"]] * 900, init=old, lock_init=True)
    assert np.array_equal(model.wv[list(old.wv)], old.wv[list(old.wv)])
    assert answers(model, [["i1"]], 1) == [["i2"]]


@pytest.mark.parametrize("kind", [Doc2Vec, FastText])
def test_other_classes_count_a_log_too(kind):
    model = kind(read(SESSIONS), device="cpu", **SMALL)
    assert hit_rate(model, LATER, 4, repeats=True) > 0.95
    if kind is FastText:  # by its n-grams
        assert answers(model, [["i100x"]]) != answers(model, [[]]) == answers(model, [[10**9]])


def test_the_runs_of_an_ensemble_count_nothing(monkeypatch):
    monkeypatch.delattr(learning, "Lesson")
    assert len(trained(LATER, ensemble=2)) == 2


@pytest.mark.parametrize("key", [str, int])
def test_an_item_with_only_features_is_recommended(key):
    rng = np.random.default_rng(0)
    sessions = [list(map(key, 10 * (at % 8) + rng.permutation(8)[:4])) for at in range(1500)]
    features = {key(item): [f"kind{item // 10}"] for item in range(80) if item % 10 < 9}
    model = trained(sessions, features=features | {"odd": ["unheard of"]}, epochs=5)
    assert key(38) in answers(model, [[key(31)]], 8)[0]
    assert "odd" not in model.wv.key_to_index
    model.add_features({key(39): ["kind3"]})
    assert key(39) in answers(model, [[key(38)]], 9)[0]
    assert answers(model, [[key(31)]], 1, among=[key(18), key(39), key(58)]) == [[key(39)]]
    model.train(read([[key(39), key(1)]] * 30))
    assert answers(model, [[key(39)]], 1) == [[key(1)]]
    assert len(trained(sessions, features=features, max_final_vocab=66).wv) == 66

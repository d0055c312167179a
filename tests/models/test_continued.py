"""More words, more tags and more training, with all that was learned kept in its place."""

from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import common_texts, datapath
from gensim.utils import simple_preprocess

from benchmarks import updates
from tests.models.planted import (
    HS,
    LEARNED,
    MODES,
    SENTENCES,
    SHAPE,
    WORD_MODES,
    document_purity,
    documents,
    each,
    prose,
    purity,
    saved,
    sentences,
    trained,
    untrained,
    word_purity,
    write_lines,
)
from tests.vectors.samples import assert_same
from w2v import Doc2Vec, Word2Vec
from w2v.errors import CorpusError, TrainingError

MORE = sentences(300, topics="axy", seed=1)
STILL = {"epochs": 1, "start_alpha": 1e-9, "end_alpha": 1e-9}  # measures the loss


@each(MODES, "cbow-ns", "skipgram-hs", "cbow-both", "dm")
@pytest.mark.parametrize("optimizer", ["sgd", "adagrad"])
def test_old_vectors_stay_at_their_keys_and_new_words_learn(device, mode, optimizer):
    model = trained(device, optimizer=optimizer, **mode)
    old = list(model.wv)
    before = model.wv[old]
    model.build_vocab(documents(MORE, 300) if "dm" in mode else MORE, update=True)
    assert model.wv.index_to_key[:60] == old
    assert len(model.wv) == 80
    assert model.wv[old].tobytes() == before.tobytes()

    model.train()
    moved = {
        word[0] for word, row in zip(old, before, strict=True) if (model.wv[word] != row).any()
    }
    assert moved == {"a"}
    # A new word may land beside an old one that it was never trained against, as in gensim.
    for topics in ("axy", "abcdef"):
        words = [word for word in model.wv if word[0] in topics]
        assert purity(model.wv[words], [word[0] for word in words]) == 1


def test_counts_add_up_and_limits_apply_to_new_words():
    model = Word2Vec(min_count=2, max_final_vocab=4, device="cpu")
    model.build_vocab([list("aaabb")])
    model.build_vocab([list("bxxyyyyzzzq")], update=True)
    counts = {word: model.wv.get_vecattr(word, "count") for word in model.wv}
    assert counts == {"a": 3, "b": 3, "y": 4, "z": 3}
    assert (model.corpus_count, model.corpus_total_words) == (1, 11)


@each(WORD_MODES, "cbow-hs", "skipgram-hs")
def test_the_hierarchical_loss_does_not_jump(device, mode):
    """The counts change enough to make quite another Huffman tree."""
    model = trained(device, **mode)
    model.train(SENTENCES, **STILL)
    model.build_vocab([*sentences(300, topics="ab"), ["new"] * 50, ["newer"] * 5], update=True)
    model.train(SENTENCES, **STILL)
    first, *_, before, after = model.loss_history
    assert after < 1.03 * before < 0.9 * first


def test_a_second_run_goes_on_from_the_first(device):
    model = trained(device, epochs=1)
    model.train(SENTENCES)
    assert model.loss_history[1] < 0.8 * model.loss_history[0]


def test_the_objective_can_change_between_runs(device):
    model = trained(device)
    model.hs, model.negative, model.sg = 1, 0, 1
    assert not model.syn1.any()
    negatives = model.syn1neg.copy()
    model.train(SENTENCES)
    assert model.loss_history[-1] < 0.8 * untrained_loss(device)
    assert model.syn1neg.tobytes() == negatives.tobytes()


def untrained_loss(device):
    model = untrained(device, sg=1, **HS)
    model.train(**STILL)
    return model.loss_history[0]


def test_a_word_that_was_added_by_hand_trains(device):
    model = trained(device, hs=1)
    model.wv["a10"] = np.zeros(16)
    model.train([[word.replace("a1", "a10") for word in words] for words in SENTENCES])
    assert model.wv.most_similar("a10")[0][0].startswith("a")


def test_a_second_file_of_lines_gets_new_numbers(device, tmp_path):
    first, second = write_lines(tmp_path / "1", SENTENCES), write_lines(tmp_path / "2", MORE)
    model = Doc2Vec(corpus_file=first, dm=0, device=device, **SHAPE)
    before = model.dv.vectors.copy()
    model.build_vocab(corpus_file=second, update=True)
    model.train(corpus_file=second)
    assert model.dv[range(300)].tobytes() == before.tobytes()
    assert document_purity(model.dv[range(300, 600)], MORE) > LEARNED
    model.build_vocab(corpus_file=first, update=True)
    assert len(model.dv) == 600


def test_digits_in_a_file_go_on_training_integer_keys(device, tmp_path):
    walks = np.random.default_rng(0).integers(-5, 20, (60, 10))
    walks[30:] += 5
    from_lists, from_file = (Doc2Vec(documents(walks[:30]), device=device, **SHAPE) for _ in "12")
    from_lists.build_vocab(documents(walks[30:], 20), update=True)
    lines = ([f"{tag}\t", *walk] for tag, walk in enumerate(walks[30:], 20))
    from_file.tagged_lines = True
    from_file.build_vocab(corpus_file=write_lines(tmp_path / "walks", lines), update=True)
    for model in (from_lists, from_file):
        model.train()
    assert_same(from_file.wv, from_lists.wv)
    assert_same(from_file.dv, from_lists.dv)


def test_mistakes_lose_nothing():
    model = trained("cpu")
    before = saved(model)
    with pytest.raises(TrainingError, match="update=True"):
        model.build_vocab(MORE)
    assert saved(model) == before


@pytest.mark.parametrize(
    ("batch", "cause"), [([["x1", "y1"]], "update=True"), ([], "empty"), ([["a1"]], "no sentence")]
)
def test_a_batch_with_nothing_to_train_is_an_error_only_as_the_first(batch, cause):
    with pytest.raises(CorpusError, match=cause):
        untrained("cpu").train(batch)
    model = trained("cpu")
    before = saved(model)
    with pytest.warns(UserWarning, match=cause):
        assert model.train(batch, epochs=5) == (0, 5 * sum(map(len, batch)))
    assert saved(model) == before
    model.build_vocab([], update=True)


def test_a_high_loss_on_new_text_is_not_an_explosion(device):
    lee = [
        simple_preprocess(line)
        for line in Path(datapath("lee_background.cor")).read_text().splitlines()
    ]
    model = Doc2Vec(documents(lee) * 6, vector_size=16, device=device)
    assert model.train(documents(common_texts), epochs=1)[0]
    model = trained(device, sg=1)
    mixed = np.random.default_rng(0).choice(list(model.wv), (20, 20)).tolist()
    model.wv.vectors *= 3
    model.train(mixed, epochs=1)
    assert model.loss_history[-1] > 2 * 6 * np.log(2)


def test_a_continued_run_can_still_explode(device):
    with pytest.raises(TrainingError, match="exploded"):
        trained(device, optimizer="rmsprop").train(SENTENCES, start_alpha=10)


@pytest.mark.parametrize("lock", [False, True])
def test_daily_updates_leave_recommendations_no_worse(device, shared, lock):
    history, days, tests = updates.retail_days(shared("data/sessions/retail.csv.xz"), "2011-09-01")
    model = Word2Vec(history, sg=1, min_count=1, device=device)
    before = updates.hit_rates(model, tests)
    model.lock(list(model.wv) * lock)
    updates.update(model, days)
    assert (updates.hit_rates(model, tests) >= before).all()


def test_a_small_batch_moves_old_rows_little_and_new_rows_fully(device):
    def after_a_batch(**rate):
        model = trained(device, dm=0, dbow_words=1)
        before = model.wv["a1"].copy()
        model.build_vocab(documents(MORE[:6], 300), update=True)
        model.train(**rate)
        return np.linalg.norm(model.wv["a1"] - before), np.linalg.norm(model.dv[300])

    (old, new), (old_in_full, new_in_full) = after_a_batch(), after_a_batch(start_alpha=0.075)
    assert 0 < old < 0.3 * old_in_full
    assert new > 0.7 * new_in_full


def test_batches_of_one_vocabulary_train_as_if_they_were_all_there_is(device):
    model = untrained(device, sg=1)
    for first in range(0, 300, 30):
        model.train(SENTENCES[first : first + 30])
    assert word_purity(model) == 1


def test_a_file_with_a_changed_line_keeps_its_numbers(device, tmp_path):
    Doc2Vec(corpus_file=write_lines(tmp_path / "1", SENTENCES), dm=0, device=device, **SHAPE).save(
        tmp_path / "m"
    )
    model, edited = Doc2Vec.load(tmp_path / "m", device=device), [*SENTENCES, SENTENCES[0]]
    edited[6] = SENTENCES[1]
    model.build_vocab(corpus_file=write_lines(tmp_path / "2", edited), update=True)
    assert (len(model.dv), model.dv.untrained_rows.tolist()) == (301, [6, 300])
    model.train()
    assert edited[model.dv.most_similar(6)[0][0]][0][0] == "b"


def test_lines_that_can_no_longer_keep_their_numbers_are_refused(tmp_path):
    texts = prose(600)
    model = Doc2Vec(
        corpus_file=write_lines(tmp_path / "1", texts[:200]), dm=0, device="cpu", **SHAPE
    )
    model.build_vocab(corpus_file=write_lines(tmp_path / "2", texts[200:400]), update=True)
    before = saved(model)
    for lines, cause in [([["new"], *texts[:200]], "other places"), (texts[:201], "grown into")]:
        with pytest.raises(CorpusError, match=cause):
            model.build_vocab(corpus_file=write_lines(tmp_path / "3", lines), update=True)
    assert saved(model) == before


def test_a_loaded_model_reads_its_tagged_file_as_tagged(tmp_path):
    path = write_lines(tmp_path / "1", [[f"tag{n}\t", *words] for n, words in enumerate(SENTENCES)])
    Doc2Vec(corpus_file=path, tagged_lines=True, device="cpu", **SHAPE).save(tmp_path / "m")
    model = Doc2Vec.load(tmp_path / "m")
    model.build_vocab(corpus_file=path, update=True)
    assert (len(model.dv), len(model.wv)) == (300, 60)

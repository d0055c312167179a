"""A document's vector depends only on the model, its words and the settings."""

import numpy as np
import pytest

from tests.models.planted import (
    LEARNED,
    MODES,
    SHAPE,
    document_purity,
    each,
    saved,
    sentences,
    trained,
    untrained,
    write_lines,
)
from w2v import FastText, Word2Vec
from w2v.errors import CorpusError, SettingError, TrainingError
from w2v.model import inference

UNSEEN = sentences(60, seed=1)


@each(MODES)
def test_unseen_documents_fall_into_their_topics_and_the_model_stays(device, mode):
    model = trained(device, epochs=10, **mode)
    before = saved(model)
    vectors = model.infer_vectors(UNSEEN)
    assert (vectors.shape, vectors.dtype) == ((60, 16), np.float32)
    assert document_purity(vectors, UNSEEN) > LEARNED
    assert saved(model) == before


@each(MODES, "cbow-both", "skipgram-ns", "dm", "dbow-words-hs")
def test_order_batch_and_workers_do_not_matter(device, mode, monkeypatch, tmp_path):
    model = trained(device, sample=0.003, **mode)
    expected = model.infer_vectors(UNSEEN).tobytes()
    assert model.infer_vectors(UNSEEN[::-1])[::-1].tobytes() == expected
    assert np.array([model.infer_vector(words) for words in UNSEEN]).tobytes() == expected
    assert model.infer_vectors(["?", *words] for words in UNSEEN).tobytes() == expected
    path = write_lines(tmp_path / "text", UNSEEN)
    assert model.infer_vectors(corpus_file=path).tobytes() == expected
    model.workers = 3
    assert model.infer_vectors(UNSEEN * 100)[-60:].tobytes() == expected
    monkeypatch.setattr(inference, "BATCH_SIZE", 700)
    assert model.infer_vectors(UNSEEN).tobytes() == expected


def test_each_setting_of_inference_counts_for_that_call_alone(device):
    model = trained(device)
    changes = [{}, {"alpha": 0.011}, {"min_alpha": 0.011}, {"epochs": 11}, {}]
    vectors = [model.infer_vector(UNSEEN[0], **change).tobytes() for change in changes]
    assert len(set(vectors)) == 4
    assert vectors[0] == vectors[-1]


def test_another_optimizers_rate_is_not_used_for_inference(device):
    model = trained(device, optimizer="adadelta")
    sgd_rate = model.settings.default_alpha("sgd")
    assert (model.infer_vector(UNSEEN[0]) == model.infer_vector(UNSEEN[0], sgd_rate)).all()


def test_edits_take_effect_even_through_an_array_that_was_kept(device):
    model = trained(device, hs=1)
    seen = {model.infer_vectors(UNSEEN[:1]).tobytes()}
    model.wv["a1"] = model.wv["b1"]
    seen.add(model.infer_vectors(UNSEEN[:1]).tobytes())
    model.train(UNSEEN)
    seen.add(model.infer_vectors(UNSEEN[:1]).tobytes())
    model.wv.set_vecattr("f1", "count", 10**6)
    for table in (model.wv.vectors, model.syn1neg, model.syn1):
        seen.add(model.infer_vectors(UNSEEN[:1]).tobytes())
        table *= 0.5
    seen.add(model.infer_vectors(UNSEEN[:1]).tobytes())
    assert len(seen) == 7


@pytest.mark.gpu
def test_the_weights_stay_on_the_card_between_calls(monkeypatch):
    import cupy

    model, asarray, sent = trained("cuda", hs=1), cupy.asarray, []
    monkeypatch.setattr(cupy, "asarray", lambda array: sent.append(array.shape) or asarray(array))
    model.infer_vector(UNSEEN[0])
    assert not sent
    model.infer_vectors(UNSEEN)
    assert sent.count((60, 16)) == 2
    sent.clear()
    model.infer_vectors(UNSEEN)
    assert not {(60, 16), (59, 16)} & set(sent)


def test_rows_stay_aligned_around_documents_with_no_known_word(device, tmp_path):
    model = trained(device)
    texts = [[], UNSEEN[0], ["?", "!"], [], [], UNSEEN[1], ["?"], []]
    for source in ({"documents": texts}, {"corpus_file": write_lines(tmp_path / "text", texts)}):
        with pytest.warns(UserWarning, match="6 of 8 documents"):
            vectors = model.infer_vectors(**source)
        assert vectors[[1, 5]].tobytes() == model.infer_vectors(UNSEEN[:2]).tobytes()
        assert np.isnan(np.delete(vectors, [1, 5], axis=0)).all()
    assert model.infer_vectors([]).shape == (0, 16)


def test_integer_keys_are_found_in_arrays_and_in_files(device, tmp_path):
    walks = np.random.default_rng(0).integers(-5, 20, (50, 10))
    model = Word2Vec(walks, device=device, **SHAPE)
    expected = model.infer_vectors(walks)
    assert (model.infer_vector(walks[3]) == expected[3]).all()
    assert (
        model.infer_vectors(corpus_file=write_lines(tmp_path / "text", walks)) == expected
    ).all()


def test_the_end_of_a_very_long_document_counts(device):
    model = trained(device, dm=0)
    first, second = (model.infer_vector(UNSEEN[0] * 600 + UNSEEN[last] * 50) for last in (1, 2))
    assert np.linalg.norm(first - second) > 0.1 * np.linalg.norm(first)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "no word of"),
        (["?"], "no word of"),
        (b"a1 a2", "a text or a list"),
        (UNSEEN, "use infer_vectors"),
    ],
)
def test_one_document_that_cannot_be_inferred_is_an_error(document, message):
    with pytest.raises(CorpusError, match=message):
        trained("cpu").infer_vector(document)


def test_an_untrained_model_does_not_hand_out_noise():
    with pytest.raises(TrainingError, match="has not been trained"):
        untrained("cpu").infer_vector(UNSEEN[0])


def test_nor_does_one_that_was_trained_with_the_other_objective():
    model = trained("cpu", epochs=1)
    model.hs, model.negative = 1, 0
    with pytest.raises(TrainingError, match="not been trained as CBOW with hierarchical"):
        model.infer_vector(UNSEEN[0])
    model = trained("cpu", epochs=1, hs=1, negative=0)
    model.negative = 5
    with pytest.raises(TrainingError, match="trained with negative > 0"):
        model.predict_output_word(["a1"])


def test_inference_that_explodes_is_an_error(device):
    model = trained(device, sg=1)
    with pytest.raises(SettingError, match="alpha"):
        model.infer_vector(UNSEEN[0], alpha=50)
    model.syn1neg *= 300
    with pytest.raises(TrainingError, match=r"exploded.*alpha"):
        model.infer_vectors(UNSEEN, alpha=1)


@pytest.mark.parametrize(("words", "epochs"), [(1, 80), (24, 80), (25, 40), (199, 10), (200, 5)])
def test_a_short_document_gets_more_epochs_unless_they_are_given(device, words, epochs):
    model, document = trained(device, epochs=5), (UNSEEN[0] * 200)[:words]
    expected = model.infer_vector(document, epochs=epochs)
    assert (model.infer_vector(document) == expected).all()
    assert (model.infer_vectors([UNSEEN[1] * 50, document, ["a1"]])[1] == expected).all()
    assert (model.infer_vector(document, epochs=5) == expected).all() == (epochs == 5)


def test_with_subwords_the_nearest_known_word_stands_in_for_an_unknown_one(device):
    spelled = [[{"a1": "king", "b1": "river"}.get(word, word) for word in each] for each in UNSEEN]
    model = FastText(spelled, device=device, **SHAPE)
    ((nearest, _),) = model.wv.most_similar("kings", topn=1)
    expected = model.infer_vector([nearest, "a2"])
    assert (model.infer_vector("Kings, a2") == expected).all()
    assert (model.infer_vectors(["rivers", "kings a2", "b2 kings"])[1] == expected).all()
    with pytest.raises(CorpusError, match="no word of"):
        model.infer_vector("ж")

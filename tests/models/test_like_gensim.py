"""The models beside gensim's, and in the hands of packages that were written for gensim's."""

import gensim
import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec

from tests.models.planted import (
    SENTENCES,
    SHAPE,
    document_purity,
    documents,
    prose,
    purity,
    sentences,
    trained,
    word_purity,
)
from tests.optional import require
from w2v import Doc2Vec, KeyedVectors, Word2Vec, replace_gensim
from w2v.errors import TrainingError


@pytest.fixture
def replaced():
    with replace_gensim():
        yield


def counts(vectors):
    return {key: vectors.get_vecattr(key, "count") for key in vectors.index_to_key}


@pytest.mark.parametrize("min_count", [0, 1, 5])
def test_the_vocabulary_and_counts_are_gensims(min_count):
    text = prose()
    ours, theirs = Word2Vec(min_count=min_count), gensim.models.Word2Vec(min_count=min_count)
    for model in (ours, theirs):
        model.build_vocab([*text[:2000], []])
    assert counts(ours.wv) == counts(theirs.wv)
    assert list(counts(ours.wv).values()) == list(counts(theirs.wv).values())
    assert ours.corpus_count == theirs.corpus_count
    assert ours.corpus_total_words == theirs.corpus_total_words
    for model in (ours, theirs):
        model.build_vocab(text[2000:], update=True)
    assert counts(ours.wv) == counts(theirs.wv)


@pytest.mark.parametrize("cbow_mean", [0, 1])
def test_predictions_are_gensims_on_the_same_weights(cbow_mean):
    ours = trained("cpu", cbow_mean=cbow_mean)
    theirs = gensim.models.Word2Vec(cbow_mean=cbow_mean, **SHAPE)
    theirs.wv, theirs.syn1neg = ours.wv.to_gensim(), ours.syn1neg
    for context in (["a1"], ["b1", "?", "c2", "b1"]):
        found, expected = (model.predict_output_word(context, 7) for model in (ours, theirs))
        assert [word for word, _ in found] == [word for word, _ in expected]
        assert dict(found) == pytest.approx(dict(expected), rel=1e-4)
    with pytest.warns(UserWarning, match="no word of the context"):
        assert ours.predict_output_word(["?"]) is None
    with pytest.raises(TrainingError, match="negative > 0"):
        trained("cpu", hs=1, negative=0).predict_output_word(["a1"])


def test_batched_predictions_rank_as_single_ones(device):
    model, contexts = trained(device), [["a1", "a2"], ["?"], ["b1", "c1"]]
    rows, scores = model.predict_output_words(contexts, topn=5)
    for row in (0, 2):
        words = [word for word, _ in model.predict_output_word(contexts[row], 5)]
        assert [model.wv.index_to_key[index] for index in rows[row]] == words
    assert scores[0] == pytest.approx(
        model.syn1neg[rows[0]] @ model.wv[contexts[0]].mean(0), abs=1e-5
    )
    assert (rows[1] == -1).all()
    assert np.isnan(scores[1]).all()
    for among in (["f1", "a7"], np.isin(list(model.wv), ["f1", "a7"])):
        rows, _ = model.predict_output_words(contexts[:1], among=among)
        assert rows.tolist() == [model.wv.get_indices(["a7", "f1"]).tolist()]


def test_karateclubs_calls(device):
    common = {"vector_size": 16, "min_count": 1, "workers": 4, "seed": 42, "device": device}
    walks = Word2Vec(SENTENCES * 10, hs=1, alpha=0.05, epochs=1, window=5, **common)
    assert word_purity(walks) == 1
    graphs = [gensim.models.doc2vec.TaggedDocument(s, [str(i)]) for i, s in enumerate(SENTENCES)]
    model = Doc2Vec(graphs, window=0, dm=0, sample=0.01, epochs=10, alpha=0.025, **common)
    assert document_purity(np.array([model.dv[str(i)] for i in range(300)])) > 0.9
    unseen = sentences(30, seed=1)
    inferred = [
        model.infer_vector(words, alpha=0.025, min_alpha=1e-5, epochs=10) for words in unseen
    ]
    assert document_purity(np.array(inferred), unseen) > 0.9


def test_spec2vecs_calls(device, tmp_path):
    class SaveAndReport(CallbackAny2Vec):
        def on_epoch_end(self, model):
            totals.append(model.get_latest_training_loss())
            model.save(str(tmp_path / f"iter_{len(totals)}.model"))

    totals = []
    settings = {"sg": 0, "negative": 5, "vector_size": 300, "window": 500, "min_count": 1}
    settings |= {"alpha": 0.025, "min_alpha": 0.02375, "workers": 4, "compute_loss": True}
    model = Word2Vec(SENTENCES, callbacks=[SaveAndReport()], device=device, **settings)
    losses = np.diff([0, *totals])
    assert 0 < losses[4] < 0.9 * losses[0]
    assert word_purity(model) == 1
    early, last = (Word2Vec.load(tmp_path / f"iter_{count}.model") for count in (1, 5))
    assert len(early.loss_history) == 1
    assert (last.wv.vectors == model.wv.vectors).all()


def test_top2vecs_calls(device):
    settings = {"vector_size": 300, "min_count": 50, "window": 15, "sample": 1e-3, "negative": 0}
    settings |= {"hs": 1, "epochs": 40, "dm": 0, "dbow_words": 1}
    corpus = [gensim.models.doc2vec.TaggedDocument(s, [i]) for i, s in enumerate(SENTENCES)]
    model = Doc2Vec(documents=corpus, device=device, **settings)
    words, texts = model.wv.get_normed_vectors(), model.dv.get_normed_vectors()
    assert document_purity(texts) > 0.9
    for text in sentences(6, seed=1):
        vector = model.infer_vector(doc_words=text, alpha=0.025, min_alpha=0.01, epochs=100)
        assert list(model.wv.key_to_index)[np.argmax(words @ vector)][0] == text[0][0]
        assert SENTENCES[np.argmax(texts @ vector)][0][0] == text[0][0]


def test_the_node2vec_package_runs_on_our_model(device, replaced):
    node2vec = require("node2vec")
    graph = require("networkx").planted_partition_graph(6, 20, 0.5, 0.01, seed=0)
    walker = node2vec.Node2Vec(graph, 16, walk_length=30, num_walks=10, quiet=True, seed=0)
    model = walker.fit(window=5, min_count=1, batch_words=4, device=device)
    assert isinstance(model, Word2Vec)
    assert purity(model.wv[[str(node) for node in graph]], [node // 20 for node in graph]) > 0.95
    edges = node2vec.edges.HadamardEmbedder(keyed_vectors=model.wv, quiet=True)
    assert (edges["0", "1"] == model.wv["0"] * model.wv["1"]).all()


def test_every_way_to_import_gensims_classes_is_covered(tmp_path):
    theirs = gensim.models.Word2Vec
    with replace_gensim():
        from gensim.models import doc2vec, keyedvectors
        from gensim.models.word2vec import Word2Vec as Imported

        assert Imported is gensim.models.Word2Vec is gensim.models.word2vec.Word2Vec is Word2Vec
        assert (doc2vec.Doc2Vec, keyedvectors.KeyedVectors) == (Doc2Vec, KeyedVectors)
        others = gensim.models.FastText(SENTENCES[:20], vector_size=4, bucket=10, workers=1)
        others.save(str(tmp_path / "m"))
        assert type(trained("cpu").wv.to_gensim()).__module__.startswith("gensim")
    assert gensim.models.word2vec.Word2Vec is theirs


@pytest.mark.parametrize("name", ["Graph2Vec", "GL2Vec"])
def test_karateclubs_graph_embeddings_run_on_our_model(name):
    karateclub, networkx = require("karateclub"), require("networkx")  # imported before the swap
    shapes = [networkx.cycle_graph, networkx.wheel_graph, networkx.ladder_graph]
    graphs = [shape(size) for size in range(10, 25) for shape in shapes]
    with replace_gensim():
        embedder = getattr(karateclub, name)(dimensions=16, min_count=1, down_sampling=0, epochs=30)
        embedder.fit(graphs)
    assert isinstance(embedder.model, Doc2Vec)
    for vectors in (embedder.get_embedding(), embedder.infer(graphs)):
        assert purity(vectors, [0, 1, 2] * 15) > 0.9


@pytest.mark.parametrize("objective", [{}, {"hs": 1, "negative": 0}])
@pytest.mark.parametrize("kind", [Word2Vec, Doc2Vec])
def test_a_gensim_model_is_carried_over_whole(device, kind, objective, tmp_path):
    corpus = documents(SENTENCES) if kind is Doc2Vec else SENTENCES
    theirs = getattr(gensim.models, kind.__name__)(
        corpus, workers=1, epochs=20, **SHAPE, **objective
    )
    kind.from_gensim(theirs).save(tmp_path / "m", sep_limit=0, separately=None)
    model = kind.load(tmp_path / "m", device=device)
    assert counts(model.wv) == counts(theirs.wv)
    assert (model.wv.vectors == theirs.wv.vectors).all()
    assert kind is Word2Vec or (model.docvecs[range(300)] == theirs.dv.vectors).all()
    assert document_purity(model.infer_vectors(SENTENCES)) > 0.6

    blank = kind(device=device, **SHAPE, **objective)
    blank.build_vocab(corpus)
    for each in (model, blank):
        each.train(corpus, epochs=1, start_alpha=1e-9, end_alpha=0)
    assert model.loss_history[0] < 0.65 * blank.loss_history[0]


def test_a_gensim_model_that_has_no_totals_is_carried_over():
    theirs = gensim.models.Word2Vec(SENTENCES, workers=1, epochs=1, **SHAPE)
    theirs.corpus_count = theirs.corpus_total_words = None
    model = Word2Vec.from_gensim(theirs)
    assert (model.corpus_count, model.corpus_total_words) == (0, 6000)


def test_only_the_same_kind_of_model_is_carried_over():
    theirs = gensim.models.Doc2Vec(documents(SENTENCES[:20]), dm_concat=1, workers=1, **SHAPE)
    for kind, cause in ((Word2Vec, "not a Doc2Vec"), (Doc2Vec, "dm_concat")):
        with pytest.raises(TypeError, match=cause):
            kind.from_gensim(theirs)


def test_the_older_calls_that_gensim_still_answers(tmp_path):
    model = trained("cpu", dm=1)
    model.save_word2vec_format(tmp_path / "v", doctag_vec=True)
    both = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "v")
    assert (both[["a1", "*dt_7"]] == [model.wv["a1"], model.docvecs[7]]).all()
    other = trained("cpu", seed=2)
    other.wv.intersect_word2vec_format(tmp_path / "v")
    assert len(other.locked_words) == 60
    assert (other.wv["a1"] == model.wv["a1"]).all()
    other.wv.unit_normalize_all()
    assert other.wv.norms == pytest.approx(1)


def test_the_time_of_every_run_is_added_up():
    model = trained("cpu")
    first = model.report.seconds
    model.train(SENTENCES, epochs=1)
    assert model.total_train_time == first + model.report.seconds > first

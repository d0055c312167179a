"""Ranks that each read a share find the vocabulary and the tags that one process does."""

import gzip

import numpy as np
import pytest

from tests.models.planted import SENTENCES, prose, saved, write_lines
from w2v import Doc2Vec, LineSentence, TaggedDocument, Word2Vec
from w2v.devices.ranks import join
from w2v.errors import CorpusError, SettingError


def built(kind, sources, distributed=True, **settings):
    """An untrained model's bytes, and how many tokens this process holds. `sources` has the
    keywords of `build_vocab` for each rank."""
    model = kind(vector_size=4, min_count=2, device="cpu", distributed=distributed, **settings)
    model.build_vocab(**sources[model.rank % len(sources)])
    corpus = model._latest[1].corpus
    return (saved(model), corpus.fingerprint()), len(corpus.tokens)


def assert_like_one_process(team, kind, sources, whole, **settings):
    expected, tokens = built(kind, [whole], distributed=False, **settings)
    models, shares = zip(*team(built, kind, sources, **settings), strict=True)
    assert models == (expected,) * 3
    assert sum(shares) == tokens
    return np.array(shares) / tokens


@pytest.mark.parametrize("kind", [Word2Vec, Doc2Vec])
def test_files_are_divided_and_their_lines_numbered_throughout(team, tmp_path, kind):
    texts = [*prose(300), [], ["Cafe\u0301", "café"], [], *prose(600)[300:], ["CAFÉ"]]
    plain, packed = write_lines(tmp_path / "a", texts[:400]), tmp_path / "b"
    packed.write_bytes(gzip.compress(write_lines(packed, texts[400:]).read_bytes()))
    source = {"corpus_file": [plain, packed]}
    shares = assert_like_one_process(team, kind, [source], source, tokenize="words", hs=1)
    assert shares.max() < 0.6


def test_tags_that_several_ranks_meet(team, tmp_path):
    lines = [[f"doc{i} topic-{words[0][0]}\t", *words] for i, words in enumerate(SENTENCES)]
    source = {"corpus_file": write_lines(tmp_path / "a", lines)}
    assert_like_one_process(team, Doc2Vec, [source], source, tagged_lines=True)


def test_a_line_sentence_is_divided_like_its_file(team, tmp_path):
    source = {"corpus_iterable": LineSentence(write_lines(tmp_path / "a", SENTENCES), 7)}
    assert assert_like_one_process(team, Word2Vec, [source], source).max() < 0.4


def test_one_line_leaves_two_ranks_with_nothing(team, tmp_path):
    source = {"corpus_file": write_lines(tmp_path / "a", SENTENCES[:1])}
    assert assert_like_one_process(team, Doc2Vec, [source], source).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("kind", "shares"),
    [
        (Word2Vec, [[[1, "1", "a\nb", 10**30] * 2], [], np.array([[1, 7, 7], [-3, -3, 1]])]),
        (Doc2Vec, [[TaggedDocument(SENTENCES[i], [9 - i, "all", f"d{i}"])] for i in range(3)]),
    ],
)
def test_each_rank_gives_its_own_sentences(team, kind, shares):
    whole = {"corpus_iterable": [text for share in shares for text in share]}
    assert_like_one_process(team, kind, [{"corpus_iterable": share} for share in shares], whole)


def assert_all_raise(results, kind, message):
    for error in results:
        assert isinstance(error, kind)
        assert message in str(error)


def test_the_same_sentences_on_every_rank_are_refused(team):
    errors = team.attempt(built, Word2Vec, [{"corpus_iterable": SENTENCES}])
    assert_all_raise(errors, CorpusError, "every rank gave the same sentences")


def test_a_file_for_each_rank_is_refused_since_most_would_go_unread(team, tmp_path):
    sources = [{"corpus_file": write_lines(tmp_path / name, SENTENCES)} for name in "abc"]
    assert_all_raise(team.attempt(built, Word2Vec, sources), SettingError, "Name the whole corpus")


def test_a_pipe_is_refused(team):
    errors = team.attempt(built, Word2Vec, [{"corpus_file": "-"}])
    assert_all_raise(errors, CorpusError, "standard input can be read only once")


def test_one_ranks_bad_bytes_are_an_error_on_all(team, tmp_path):
    path = tmp_path / "a"
    path.write_bytes(write_lines(path, SENTENCES).read_bytes() + b"caf\xe9\n")
    errors = team.attempt(built, Word2Vec, [{"corpus_file": path}])
    assert_all_raise(errors, CorpusError, "is not utf-8 text")
    assert str(errors[0]).startswith("rank 2: ")


def placed(gpus, setting):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2v.devices.ranks.gpu_count", lambda: gpus)
        return join().place(setting)


@pytest.mark.parametrize(
    ("gpus", "setting", "places"),
    [
        (8, "auto", ["cuda:0", "cuda:1", "cuda:2"]),
        (2, "cuda", ["cuda:0", "cuda:1", "cuda:0"]),
        (0, "auto", ["auto"] * 3),
        (8, "cuda:5", ["cuda:5"] * 3),
        (8, "cpu", ["cpu"] * 3),
    ],
)
def test_ranks_spread_over_a_machines_gpus(team, gpus, setting, places):
    assert team(placed, gpus, setting) == places


def default_workers(cores):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2v.devices.ranks.available_cores", lambda: cores)
        return Word2Vec(distributed=True).workers


def test_ranks_divide_a_machines_cores(team):
    assert team(default_workers, 16) == [5] * 3
    assert team(default_workers, 2) == [1] * 3

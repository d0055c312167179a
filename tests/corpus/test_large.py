"""Corpora and vocabularies that do not fit in memory."""

import errno
import math
import random

import numpy as np
import pytest

from tests.corpus.checks import assert_holds, random_sentences, text_of, tokens_of
from w2v import Corpus
from w2v.base import resources, token_store
from w2v.base.token_store import STRIPE, SegmentCutter
from w2v.corpus import key_lists
from w2v.errors import CorpusError, OutputError

SENTENCES = random_sentences(seed=4)


@pytest.fixture
def spill_folder(tmp_path, monkeypatch, small_blocks):
    """Makes the ids spill, into this folder, after the first hundred."""
    folder = tmp_path / "spill"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(token_store, "SPILL_BYTES", 400)
    return folder


def test_a_spilled_corpus_is_the_same_and_leaves_no_file(write, spill_folder):
    path = write(text_of(SENTENCES).replace("é", "e\u0301", 30))  # so the file is renumbered too
    for corpus in (
        Corpus.from_files([path], workers=3),
        Corpus.from_tokens(iter(SENTENCES), workers=3),
    ):
        assert corpus.tokens.on_disk
        assert_holds(corpus, SENTENCES)
        assert list(spill_folder.iterdir()) == []


def test_little_free_memory_spills_early(monkeypatch):
    array = np.ones((3, 1_000_000), np.uint8)
    resident = Corpus.from_tokens(array, workers=1)
    monkeypatch.setattr(token_store, "free_memory", lambda: 50e6)
    spilled = Corpus.from_tokens(array, workers=1)
    assert (resident.tokens.on_disk, spilled.tokens.on_disk) == (False, True)
    assert resident.fingerprint() == spilled.fingerprint()


@pytest.mark.parametrize("setting", ["small_blocks", "spill_folder"])
def test_any_range_can_be_read(request, setting):
    request.getfixturevalue(setting)
    tokens = Corpus.from_tokens(SENTENCES, workers=1).tokens
    whole, rng = np.concatenate(list(tokens.blocks())), random.Random(0)
    for _ in range(100):
        start, stop = sorted(rng.choices(range(len(tokens) + 1), k=2))
        out = np.empty(stop - start, np.uint32)
        tokens.read_into(start, out)
        assert np.array_equal(out, whole[start:stop])
    with pytest.raises(IndexError):
        tokens.read_into(len(tokens) - 1, np.empty(2, np.uint32))


def test_short_writes_are_completed(spill_folder, monkeypatch):
    expected = tokens_of(Corpus.from_tokens(SENTENCES, workers=1))
    write_at = token_store._write_at
    monkeypatch.setattr(token_store, "_write_at", lambda to, data, at: write_at(to, data[:50], at))
    assert tokens_of(Corpus.from_tokens(SENTENCES, workers=1)) == expected


def test_a_full_disk(spill_folder, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(token_store, "_write_at", fail)
    with pytest.raises(OutputError, match=r"spill: No space left on device\. Set TMPDIR"):
        Corpus.from_tokens(SENTENCES, workers=1)


def test_a_missing_spill_folder(spill_folder):
    spill_folder.rmdir()
    with pytest.raises(OutputError, match=r"spill: No such file.*TMPDIR"):
        Corpus.from_tokens(SENTENCES, workers=1)


def test_positions_go_past_32_bits():
    cutter = SegmentCutter()
    cutter.add(np.array([0, 2**32 + 5]))
    segments = cutter.finish(2**32 + 9)
    assert segments.starts[-3:].tolist() == [2**32 - STRIPE, 2**32 + 5, 2**32 + 9]
    assert segments.first_sentence[-2:].tolist() == [0, 1]


@pytest.mark.parametrize("source", [np.arange(400_000).reshape(-1, 4), [range(400_000)]])
def test_too_many_distinct_tokens_are_refused_while_memory_lasts(monkeypatch, source):
    monkeypatch.setattr(resources, "free_memory", lambda: 20e6)
    with pytest.raises(CorpusError, match=r"not enough memory .* distinct tokens.* 20 MB are free"):
        Corpus.from_tokens(source, workers=1)


def test_the_limit_on_distinct_tokens(write, monkeypatch):
    monkeypatch.setattr(key_lists, "MAX_KEYS", 2)
    with pytest.raises(CorpusError, match="over 2 distinct tokens"):
        Corpus.from_files([write("a b c")], workers=1)


@pytest.mark.parametrize(
    ("files", "free"),
    [
        ({}, math.inf),
        ({"meminfo": "MemTotal: 99 kB\nMemAvailable:   50 kB\n"}, 50 * 1024),
        ({"self/limits": "Max address space   unlimited  unlimited  bytes\n"}, math.inf),
        ({"self/limits": "Max address space   30000  unlimited  bytes\n"}, 30_000 - 20 * 1024),
        ({"self/limits": "Max data size   30000  unlimited  bytes\n"}, 30_000),
        (
            {
                "self/cgroup": "0::/job/step\n",
                "cgroup/job/step/memory.max": "max\n",
                "cgroup/job/memory.max": "9000\n",
            },
            9000 - 2 * 1024,
        ),
        (
            {"self/cgroup": "4:memory:/job\n", "cgroup/memory/memory.limit_in_bytes": "7000\n"},
            7000 - 2 * 1024,
        ),
    ],
)
def test_free_memory_is_the_tightest_limit(tmp_path, write, monkeypatch, files, free):
    monkeypatch.setattr(resources, "PROC", tmp_path)
    monkeypatch.setattr(resources, "CGROUPS", tmp_path / "cgroup")
    for name, text in {"self/status": "VmSize:\t 20 kB\nRssAnon:\t 2 kB\n", **files}.items():
        write(text, name)
    assert resources.free_memory() == free

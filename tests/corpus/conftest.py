"""Fixtures that write corpora, and that shrink the reader's sizes so small tests cross them."""

import itertools

import pytest

from w2v.base import token_store
from w2v.corpus import builder
from w2v.corpus.files import blocks as text_blocks
from w2v.corpus.files import unpacking
from w2v.corpus.tokens import arrays, numbering, sentences


@pytest.fixture
def write(tmp_path):
    """`write(content)` is the path of a new file that holds exactly that text or those bytes."""
    numbers = itertools.count()

    def write_file(content, name=None):
        path = tmp_path / (name or f"corpus{next(numbers)}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(params=["whole", "in small blocks"])
def any_block_size(request):
    if request.param != "whole":
        request.getfixturevalue("small_blocks")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 61)
    monkeypatch.setattr(unpacking, "PIECE_BYTES", 61)
    monkeypatch.setattr(unpacking, "HEAD_BYTES", 300)
    monkeypatch.setattr(arrays, "BLOCK_IDS", 37)
    monkeypatch.setattr(arrays, "CHUNK_IDS", 41)
    monkeypatch.setattr(sentences, "BATCH_TOKENS", 23)
    monkeypatch.setattr(numbering, "WORTH_PACKING", 4)
    monkeypatch.setattr(token_store, "BLOCK_TOKENS", 29)
    monkeypatch.setattr(builder, "BLOCK_TOKENS", 29)
    monkeypatch.setattr(token_store, "STRIPE", 16)

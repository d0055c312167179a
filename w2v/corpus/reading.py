"""The two ways in. Each imports its reader when it is called, since the readers need Numba."""

import os
import reprlib
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from w2v.aliases import Key, PathLike
from w2v.corpus.corpus import Corpus
from w2v.corpus.line_sentence import LineSentence
from w2v.corpus.memory import explain_memory_errors
from w2v.corpus.paths import input_files, share_of
from w2v.corpus.tokenizers import check_tokenizer
from w2v.errors import CorpusError, SettingError
from w2v.text_encoding import codec_name


@explain_memory_errors()
def read_files(
    paths: Sequence[PathLike],
    *,
    workers: int,
    tokenizer: str = "whitespace",
    encoding: str = "utf-8",
    documents: str | None = None,
    share: tuple[int, int] = (0, 1),
    keep_empty: bool = False,
    longest_sentence: int | None = None,
    padding: Key | None = None,
) -> Corpus:
    """Reads files, folders, archives, pipes or "-", a sentence or a document a line.

    `documents` is None, "lines" or "tagged". `share` is (rank, ranks): the ranks read consecutive
    runs of lines, and each numbers its own from 0. `keep_empty` lists the blank lines in
    `empty_documents`, as is always done for documents. `longest_sentence` is `LineSentence`'s.
    """
    check_tokenizer(tokenizer)
    codec_name(encoding)
    if documents not in (None, "lines", "tagged"):
        raise SettingError(f"documents must be lines or tagged, not {documents!r}")
    parts = share_of(input_files(paths), *share)

    from w2v.corpus.builder import CorpusBuilder
    from w2v.corpus.text import TextReader

    builder = CorpusBuilder(keep_empty or documents is not None, longest_sentence)
    return TextReader(builder, tokenizer, encoding, documents, padding).read(parts, workers)


@explain_memory_errors()
def read_corpus(
    source: Any,
    *,
    workers: int,
    tagged: bool = False,
    tokenizer: str = "whitespace",
    encoding: str = "utf-8",
    keep_empty: bool = False,
    padding: Key | None = None,
) -> Corpus:
    """Reads an iterable of sentences or tagged documents, a 2-D integer array or a LineSentence.

    `tokenizer` and `encoding` apply to a LineSentence only: other tokens are kept as they are.
    """
    if type(source) is LineSentence and not tagged:  # a subclass may iterate in its own way
        if isinstance(source.source, str | os.PathLike) and source.limit is None:
            return read_files(
                [source.source],
                workers=workers,
                tokenizer=tokenizer,
                encoding=encoding,
                longest_sentence=int(source.max_sentence_length),
                padding=padding,
            )
        source = source.sentences(tokenizer, encoding)

    cupy = sys.modules.get("cupy")  # whoever has a CuPy array has imported it
    if cupy and isinstance(source, cupy.ndarray):
        from w2v.corpus.device_arrays import read_device_array

        _check_id_matrix(source, tagged)
        return read_device_array(source, keep_empty, padding)

    if _is_numeric_array(source):
        from w2v.corpus.arrays import read_array

        _check_id_matrix(source, tagged)
        return read_array(source, keep_empty, workers, padding)

    from w2v.corpus.iterables import read_sentences

    _check_iterable(source)
    return read_sentences(source, tagged, keep_empty, workers, padding)


def _is_numeric_array(source: Any) -> bool:
    return isinstance(source, np.ndarray) and source.dtype.kind in "iufcb"


def _check_id_matrix(array: Any, tagged: bool) -> None:
    if tagged:
        raise CorpusError(
            "an array has no tags. Write [TaggedDocument(row, [i]) for i, row in enumerate(array)]"
        )
    if array.dtype.kind not in "iu":
        raise CorpusError(
            f"an array of ids must hold integers, not {array.dtype}. Convert it with .astype(int)"
        )
    if array.ndim != 2:
        raise CorpusError(
            f"an array of ids must be 2-D, a sentence a row, and this one has shape {array.shape}. "
            "Use .reshape(-1, sentence_length)"
        )
    if isinstance(array, np.ma.MaskedArray):
        raise CorpusError("a mask would be ignored. Give [row.compressed() for row in array]")


def _check_iterable(source: Any) -> None:
    if isinstance(source, str | bytes | os.PathLike):
        shown = reprlib.repr(os.fspath(source))
        raise CorpusError(
            f"a corpus must be an iterable of lists of tokens, not the bare string {shown}. "
            f"For a file, write corpus_file={shown}; for text, [text.split()]"
        )

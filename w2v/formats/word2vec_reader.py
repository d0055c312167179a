"""Reads word2vec's text and binary formats, and the dialects of GloVe, fastText and DL4J."""

import base64
import codecs
import contextlib
import re
import warnings

import numpy as np

from w2v.base.keys import PathLike
from w2v.errors import EncodingError, FormatError, SettingError, TruncatedError
from w2v.formats.model_file import refuse_foreign, starts_like_model
from w2v.formats.streams import as_text, codec_name, open_input
from w2v.formats.word2vec_rows import (
    Rows,
    is_number,
    parse_header,
    read_binary,
    read_text,
    trailing_numbers,
)

_BASE64_MARK = "B64:"
_ESCAPED_BYTE = re.compile(r"[\udc80-\udcff]")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\udc80-\udcff]")


def read_word2vec(
    path: PathLike,
    *,
    binary: bool | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    errors: str = "surrogateescape",
    limit: int | None = None,
) -> tuple[list[str], np.ndarray]:
    """Distinct words and their vectors. `binary` and `header` are found out where None."""
    if limit is not None and (not isinstance(limit, int | np.integer) or limit < 0):
        raise SettingError(f"limit must be a number of rows, not {limit!r}")
    if binary and header is False:
        raise SettingError("no_header is for text: a binary file cannot be read without its header")
    encoding = codec_name(encoding, errors)

    with open_input(path) as stream:
        head = stream.peek()
        refuse_foreign(path, head)
        if starts_like_model(head):
            raise FormatError(
                f"{path} is a w2v model file. Open it with load, as a plain uncompressed file"
            )
        looks_binary = _looks_binary(head)
        if binary is False and looks_binary:
            raise FormatError(f"{path} is word2vec binary, not text. Use binary=True")
        if binary and not looks_binary and _first_row_is_text(head):
            raise FormatError(f"{path} is word2vec text, not binary. Use binary=False")
        try:
            if binary or looks_binary:
                rows = read_binary(stream, limit, encoding, errors)
            else:
                # A word may hold a CR, so that ends a line only in a file of such lines.
                newline = None if head.count(b"\r") > 2 * head.count(b"\n") else "\n"
                rows = read_text(as_text(stream, encoding, errors, newline), header, limit)
        except FormatError as error:
            if str(error).startswith(str(path)):
                raise
            raise FormatError(f"{path}: {error}") from error
        except UnicodeError as error:
            raise EncodingError(
                f"{path} has a word that is not {encoding}. Give its encoding, or "
                'unicode_errors="surrogateescape" to keep the bytes'
            ) from error

    _check_row_count(path, rows, limit)
    matrix = np.frombuffer(rows.values, "<f4").reshape(-1, rows.dim)
    words = _decode_base64(rows.words, errors)
    _check_words(path, rows, guessed=header is None)
    _warn_of_damage(path, words, matrix, encoding)
    return _first_of_each(path, words, matrix)


def starts_like_vectors(head: bytes) -> bool:
    """Whether these bytes begin with a header and its vectors. An edge list's numbers are whole."""
    if _first_row_is_text(head):
        return bool(re.match(rb"(?s).*? -?\d+[.e]", head))
    return _looks_binary(head)


def _first_row_is_text(head: bytes) -> bool:
    lines = [line.decode("latin-1") for line in head.splitlines() if line.strip()]
    header = parse_header(lines[0]) if len(lines) > 1 else None
    return header is not None and trailing_numbers(lines[1]) >= header.dim


def _looks_binary(head: bytes) -> bool:
    """A header, and then a word whose vector is bytes that no text has."""
    first_line, _, body = head.partition(b"\n")
    header = parse_header(first_line.decode("latin-1"))
    if header is None:
        return False
    vector = body.partition(b" ")[2][: 4 * header.dim]
    if _first_row_is_text(head):  # with one column, a float's bytes can pass for a number
        return header.dim == 1 and b"\0" in body
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    return bool(_NOT_TEXT.search(decoder.decode(vector + body[:4096])))


def _check_row_count(path: PathLike, rows: Rows, limit: int | None) -> None:
    found = len(rows.words)
    if rows.header is None or found == limit != 0:
        return
    if found < rows.header.rows:
        raise TruncatedError(
            f"{path} is truncated: it has {found:,} rows, and its header promises "
            f"{rows.header.rows:,}. To read those that are there, load it with limit={found}"
        )
    if rows.more:
        raise FormatError(
            f"{path} goes on after the {found:,} rows that its header promises. Correct the "
            f"header, or load it with limit={found}"
        )


def _decode_base64(words: list[str], errors: str) -> list[str]:
    """Deeplearning4j writes every word as B64: and its UTF-8 in base 64."""
    if all(word.startswith(_BASE64_MARK) for word in words):
        with contextlib.suppress(ValueError):
            encoded = (word.removeprefix(_BASE64_MARK) for word in words)
            return [base64.b64decode(b64, validate=True).decode(errors=errors) for b64 in encoded]
    return words


def _check_words(path: PathLike, rows: Rows, guessed: bool) -> None:
    """A word may be a number or hold spaces, so a number too many would pass for part of one."""
    words, dim = rows.words, rows.dim
    if guessed and not rows.header and all("." in word and is_number(word) for word in words[:20]):
        raise FormatError(
            f"{path} has numbers but no words. Each line must start with its word; if the first "
            "numbers are the words, load it with no_header=True"
        )
    spaced = (word for word in words if " " in word or "\t" in word)
    ends = {word: word.split()[-1] for word in spaced if word.strip()}
    numeric = [word for word, end in ends.items() if is_number(end)]
    if len(words) > 1 and len(numeric) == len(words):
        raise FormatError(f"{path} has more numbers on each line than the {dim} its header says")
    if fractions := [word for word in numeric if "." in ends[word]]:
        _warn(path, fractions, f"may have more than {dim} numbers; the rest was read as the word")


def _warn_of_damage(path: PathLike, words: list[str], matrix: np.ndarray, encoding: str) -> None:
    if undecoded := [word for word in words if not word.isascii() and _ESCAPED_BYTE.search(word)]:
        _warn(path, undecoded, f"are not {encoding} and keep their bytes; is the encoding right?")
    with np.errstate(invalid="ignore"):
        broken = np.flatnonzero(~np.isfinite(matrix.sum(axis=1, dtype=np.float64)))
    if len(broken):
        _warn(path, [words[row] for row in broken], "have NaN or infinity in their vectors")


def _first_of_each(
    path: PathLike, words: list[str], matrix: np.ndarray
) -> tuple[list[str], np.ndarray]:
    if len(set(words)) == len(words):
        return words, matrix
    first_rows: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first_rows.setdefault(word, row) != row]
    _warn(path, repeats, "are duplicates; the first vector of each is kept")
    return list(first_rows), matrix[list(first_rows.values())]


def _warn(path: PathLike, words: list[str], problem: str) -> None:
    warnings.warn(
        f"{path}: {len(words):,} word(s), such as {words[0]!r:.60}, {problem}", stacklevel=5
    )


def read_counts(path: PathLike, encoding: str, errors: str) -> dict[str, int]:
    """A word and its count on each line, as word2vec's -save-vocab writes."""
    counts: dict[str, int] = {}
    with open_input(path) as stream:
        try:
            for number, line in enumerate(as_text(stream, encoding, errors), start=1):
                if match := re.fullmatch(r"[ \t]*(.+?)[ \t]+([0-9]{1,18})\s*", line):
                    counts.setdefault(match[1], int(match[2]))
                elif line.strip():
                    raise FormatError(f"{path}: line {number:,} is not a word and its count")
        except UnicodeError as error:
            raise EncodingError(f"{path} is not {encoding} text. Give its encoding") from error
    return counts

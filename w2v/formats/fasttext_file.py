"""fastText's .bin file: its settings, its dictionary, and its input and output matrices."""

import contextlib
import io
import os
import re
import struct
from collections.abc import Iterable
from typing import IO, NamedTuple

import numpy as np

from w2v.base.keys import PathLike
from w2v.errors import FormatError, TruncatedError
from w2v.formats.streams import codec_name, open_input

SIGNATURE, VERSION = struct.pack("<i", 793712314), 12
HIERARCHICAL_SOFTMAX, NEGATIVE_SAMPLING = 1, 2  # losses
CBOW, SKIPGRAM, CLASSIFIER = 1, 2, 3  # models
PIECE_BYTES = 2**24
LONGEST_WORD = 2**21

_SETTINGS = "<12id"
_ENTRY = re.compile(rb"([^\0]*)\0(.{8}).", re.DOTALL)


class Header(NamedTuple):
    """In the file's order, by fastText's names."""

    dim: int
    ws: int
    epoch: int
    min_count: int
    neg: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    minn: int
    maxn: int
    lr_update_rate: int
    t: float


class FastTextFile(NamedTuple):
    header: Header
    words: list[str]
    spellings: list[str]  # the words' bytes, taken for UTF-8, which is what is hashed
    counts: np.ndarray
    tokens: int
    inputs: np.ndarray  # a row for each word, and then for each bucket
    outputs: np.ndarray


def is_fasttext_file(path: PathLike) -> bool:
    """A pipe is left unread."""
    if not os.path.isfile(os.path.expanduser(path)):
        return False
    with contextlib.suppress(FormatError), open_input(path) as stream:
        return stream.peek().startswith(SIGNATURE)
    return False


class _Reader:
    """Memory grows only as bytes arrive, whatever a header claims."""

    def __init__(self, path: PathLike, stream: io.BufferedReader) -> None:
        self._path, self._stream, self._held = path, stream, bytearray()

    def take(self, size: int) -> bytearray:
        taken, self._held = self._held[:size], self._held[size:]
        while len(taken) < size:
            taken += self._more(min(size - len(taken), PIECE_BYTES))
        return taken

    def numbers(self, layout: str) -> tuple:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def entries(self, count: int) -> tuple[list[bytes], np.ndarray]:
        words: list[bytes] = []
        counts, at = bytearray(), 0
        while len(words) < count:
            if entry := _ENTRY.match(self._held, at):
                words.append(bytes(entry[1]))
                counts += entry[2]
                at = entry.end()
            elif len(self._held) - at > LONGEST_WORD:
                raise FormatError(f"{self._path} is damaged: its list of words cannot be read")
            else:
                self._held, at = self._held[at:] + self._more(2**20), 0
        self._held = self._held[at:]
        return words, np.frombuffer(counts, "<i8")

    def matrix(self, shape: tuple[int, int]) -> np.ndarray:
        if (stated := self.numbers("<2q")) != shape:
            raise FormatError(f"{self._path} is damaged: a matrix is {stated}, not {shape}")
        return np.frombuffer(self.take(4 * shape[0] * shape[1]), "<f4").reshape(shape)

    def _more(self, size: int) -> bytes:
        if not (data := self._stream.read(size)):
            raise _truncated(self._path)
        return data


def _truncated(path: PathLike) -> TruncatedError:
    return TruncatedError(f"{path} is a truncated fastText model: it promises more than it holds")


def read_fasttext(path: PathLike, encoding: str = "utf-8") -> FastTextFile:
    codec_name(encoding)
    with open_input(path) as stream:
        head = stream.peek()
        reader, is_signed = _Reader(path, stream), head.startswith(SIGNATURE)  # the oldest are not
        if is_signed and (version := reader.numbers("<2i")[1]) > VERSION:
            raise FormatError(
                f"{path} has version {version} of fastText's format, which is too new"
            )
        header = Header(*reader.numbers(_SETTINGS))
        size, words, labels, tokens = reader.numbers("<3iq")
        if not (header.model in (CBOW, SKIPGRAM, CLASSIFIER) and 0 < header.dim <= 2**16):
            raise FormatError(
                f"{path} is not a fastText model. For a .vec file, use "
                "KeyedVectors.load_word2vec_format"
            )
        if header.model == CLASSIFIER:
            raise FormatError(f"{path} is a fastText classifier, and w2v reads only word vectors")
        adds_up = 0 < words == size - labels <= size
        if not adds_up or min(header.bucket, header.minn, header.maxn) < 0:
            raise FormatError(f"{path} is damaged: its header cannot be read")
        is_pruned = is_signed and reader.numbers("<q")[0] >= 0
        shapes = (words + header.bucket, header.dim), (words, header.dim)
        if _plain_size(path, head) < 10 * size:  # the least that an entry takes
            raise _truncated(path)
        names, counts = reader.entries(size)
        if is_pruned or (is_signed and reader.take(1)[0]):
            raise FormatError(f"{path} is quantised. Give the .bin file that it was made from")
        if _plain_size(path, head) < 4 * header.dim * (shapes[0][0] + words):
            raise _truncated(path)
        inputs = reader.matrix(shapes[0])
        reader.take(is_signed)
        outputs = reader.matrix(shapes[1])
    keys = [name.decode(encoding, "surrogateescape") for name in names[:words]]
    spellings = [name.decode("utf-8", "surrogateescape") for name in names[:words]]
    return FastTextFile(header, keys, spellings, counts[:words], tokens, inputs, outputs)


def _plain_size(path: PathLike, head: bytes) -> float:
    """Unknown for a pipe or an archive."""
    if os.path.isfile(path := os.path.expanduser(path)):
        with open(path, "rb") as file:
            if file.read(8) == head[:8]:
                return os.path.getsize(path)
    return float("inf")


def write_fasttext(
    file: IO[bytes],
    header: Header,
    words: list[bytes],
    counts: np.ndarray,
    tokens: int,
    inputs: Iterable[np.ndarray],
    outputs: np.ndarray,
) -> None:
    """`inputs` is blocks of rows, since most of it may be zeros that are held nowhere."""
    file.write(SIGNATURE + struct.pack("<i", VERSION) + struct.pack(_SETTINGS, *header))
    file.write(struct.pack("<3i2q", len(words), len(words), 0, tokens, -1))
    entries = zip(words, counts.tolist(), strict=True)
    file.write(b"".join(word + struct.pack("<xqx", count) for word, count in entries))
    for rows, blocks in ((len(words) + header.bucket, inputs), (len(words), [outputs])):
        file.write(struct.pack("<x2q", rows, header.dim))
        for block in blocks:
            file.write(np.ascontiguousarray(block, "<f4").reshape(-1).view(np.uint8).data)

"""Reads blocks of text: workers split them and look up the tokens; one thread adds new ones."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

import numpy as np

from w2v.base.resources import in_order
from w2v.corpus.builder import CorpusBuilder, without
from w2v.corpus.documents import Labels, TagCollector, parse_tags
from w2v.corpus.files.blocks import Block, Origin
from w2v.corpus.files.unpacking import not_text
from w2v.corpus.key_lists import BATCH, MAX_TOKEN_BYTES, TextKeys, as_key
from w2v.corpus.reading import TextReading
from w2v.corpus.string_table import (
    MISSING,
    PADDING,
    LookedUp,
    StringTable,
    pack,
    pack_lines,
    padded,
)
from w2v.corpus.text.prose import (
    notice_labels,
    refuse_edge_list,
    refuse_unspaced,
    take_sample,
    tokenizer_for,
)
from w2v.corpus.text.splitter import Splitter
from w2v.corpus.token_ids import TokenIds
from w2v.corpus.tokenizers import check_tokenizer, normal_form
from w2v.errors import CorpusError

_LABEL = re.compile(rb"(?<!\S)__label__\S+")


class Scan(NamedTuple):
    """What a worker makes of a block."""

    block: Block
    data: bytes
    heads: list[bytes]  # of tagged lines: each up to and including its first tab
    tokens: LookedUp
    line_ends: np.ndarray


def read_blocks(blocks: Iterator[Block], reading: TextReading, workers: int) -> TokenIds:
    sample, blocks = take_sample(blocks)
    if callable(reading.tokenize):  # which need not be safe for threads
        return TextReader(reading).read(blocks, 1)
    if not reading.unspaced:
        refuse_unspaced(sample)
        if reading.documents != "tagged":
            notice_labels(sample, refuse=reading.tokenize == "auto")
    if reading.tokenize == "auto":
        if not (reading.text or reading.tags or reading.documents or reading.unwrap):
            refuse_edge_list(sample)
        reading = reading.changed(tokenize=tokenizer_for(sample))
    return TextReader(reading).read(blocks, workers)


class TextReader:
    def __init__(self, reading: TextReading) -> None:
        self._reading = reading
        self._tokenizer = reading.tokenize if isinstance(reading.tokenize, str) else "whitespace"
        check_tokenizer(self._tokenizer)
        self._padding = StringTable()
        if reading.padding_key is not None:
            self._padding.add(*pack([str(reading.padding_key)]))
        self._builder = CorpusBuilder(reading.longest_sentence)
        self._splitter = Splitter(self._tokenizer)
        self._tagged = reading.documents == "tagged"
        self._spellings = StringTable()
        self._tags = TagCollector()
        self._labels = {column: TagCollector() for column in reading.labels}
        self._origins: list[Origin] = []
        self._lines_done = 0  # of the current file
        self._latest_line_end = 0  # counted back from the start of the next block

    def read(self, blocks: Iterable[Block], workers: int) -> TokenIds:
        file_starts = []
        for scan in in_order(self._scan, blocks, workers):
            if [scan.block.origin] != self._origins[-1:]:
                self._end_file()
                self._origins.append(scan.block.origin)
                file_starts.append(self._builder.sentences_begun)
            if len(scan.tokens.missed):
                self._add_spellings(scan)
            if self._tagged:
                self._add_tags(scan)
            for tags in scan.block.tags or ():
                self._tags.add_keys(tags)
            for collector, rows in zip(self._labels.values(), scan.block.labels, strict=False):
                for cells in rows:
                    collector.add_keys(cells)
            self._builder.add(scan.tokens.numbers, self._sentence_ends(scan))
            self._lines_done += len(scan.line_ends)
        self._end_file()

        keys, renumbering = merge_spellings(self._spellings, self._tokenizer)
        self._spellings = StringTable()  # frees the slots, which are most of its memory
        corpus = self._builder.finish(keys, workers, renumbering)
        corpus.reading, corpus.sentence_count = self._reading, corpus.segments.sentences
        corpus.file_count = sum(bool(each.label) and each.is_from_start for each in self._origins)
        corpus.file_starts = tuple(file_starts)
        for column, collector in self._labels.items():
            found = collector.finish(corpus.sentence_lengths())
            if faults := np.count_nonzero(np.diff(found.offsets) != 1):
                raise CorpusError(f"{faults:,} rows have text, but not one value in {column!r}")
            corpus.labels[column] = Labels(found.keys, found.ids)
        if self._reading.documents == "files":
            for label in _distinct_labels(self._origins):
                self._tags.add_keys([label])
        if self._tagged or self._reading.tags or self._reading.documents == "files":
            corpus.tags = self._tags.finish(corpus.sentence_lengths())
            corpus.sentence_count = len(corpus)
        return corpus

    def _sentence_ends(self, scan: Scan) -> np.ndarray:
        """A line is a sentence, unless a whole file or a paragraph is."""
        if self._reading.documents == "files":
            return scan.line_ends[:0]
        if not self._reading.unwrap or scan.block.origin.unit == "row":
            return scan.line_ends
        ends = np.append(self._latest_line_end, scan.line_ends)
        self._latest_line_end = ends[-1] - len(scan.tokens.numbers)
        after_blank = np.unique(ends[1:][np.diff(ends) == 0])
        return after_blank[after_blank + self._builder.unfinished > 0]

    def _end_file(self) -> None:
        if self._builder.unfinished or (self._origins and self._reading.documents == "files"):
            self._builder.add(np.empty(0, np.uint32), np.zeros(1, np.int64))
        self._lines_done = self._latest_line_end = 0

    def _scan(self, block: Block) -> Scan:
        data = block.load()
        heads, body = _split_off_tags(data) if self._tagged else ([], data)
        text, spans, line_ends = self._split(body, block.origin)
        if len(self._padding):
            spans, line_ends = without(spans, self._padding.find(text, spans) != MISSING, line_ends)
        return Scan(block, data, heads, self._spellings.look_up(text, spans), line_ends)

    def _split(self, lines: bytes, origin: Origin) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A text, each token's span in it, and where lines end among the tokens."""
        if not callable(self._reading.tokenize):
            return (text := padded(lines)), *self._splitter.split(text, len(text) - PADDING)
        if _first_fault(lines) is not None:
            raise not_text(origin.name, self._reading.encoding, "it has other bytes")
        split = [self._reading.tokens_of(line.decode()) for line in lines.splitlines()]
        tokens = [f"{as_key(token, 'token')}\n" for line in split for token in line]
        text, spans = pack_lines("".join(tokens).encode())
        if len(spans) != len(tokens):
            raise CorpusError("the tokenizer gave a token with a line end in it")
        return text, spans, np.cumsum(list(map(len, split)), dtype=np.int64)

    def _add_spellings(self, scan: Scan) -> None:
        """Every bad byte is in some token, so it is enough to check each token once."""
        _, _, missed, spans = scan.tokens
        lengths = spans[:, 1] - spans[:, 0]
        if lengths.max() > MAX_TOKEN_BYTES:
            self._check_bytes(scan)
            line = np.searchsorted(scan.line_ends, missed[lengths.argmax()], side="right")
            raise CorpusError(
                f"{self._place(scan, int(line))} has a token of over {MAX_TOKEN_BYTES:,} bytes, "
                "which is the limit. Put spaces between the words"
            )
        known = len(self._spellings)
        self._spellings.finish(scan.tokens)
        _, text, offsets, size = self._spellings.snapshot
        if _first_fault(text[offsets[known] : offsets[size]].tobytes()) is not None:
            self._check_bytes(scan)

    def _add_tags(self, scan: Scan) -> None:
        if _first_fault(b"\n".join(scan.heads)) is not None:
            self._check_bytes(scan)
        lengths = np.diff(scan.line_ends, prepend=0).tolist()
        for line, (head, length) in enumerate(zip(scan.heads, lengths, strict=True)):
            try:
                self._tags.add_keys(parse_tags(head.decode(), has_text=length > 0))
            except CorpusError as error:
                raise CorpusError(f"{self._place(scan, line)}: {error}") from None

    def _check_bytes(self, scan: Scan) -> None:
        fault = _first_fault(scan.data)
        if fault is not None:
            line = len(scan.data[: fault + 1].splitlines()) - 1
            byte = f"the byte 0x{scan.data[fault]:02x}" if scan.data[fault] else "a NUL byte"
            evidence = f"{self._line(scan, line)} has {byte}"
            raise not_text(scan.block.origin.name, self._reading.encoding, evidence)

    def _place(self, scan: Scan, line_in_block: int) -> str:
        return f"{scan.block.origin.name}, {self._line(scan, line_in_block)}"

    def _line(self, scan: Scan, line_in_block: int) -> str:
        line = f"{scan.block.origin.unit} {self._lines_done + line_in_block + 1}"
        return line if scan.block.origin.is_from_start else f"{line} of this part of it"


def _distinct_labels(files: list[Origin]) -> list[str]:
    """Their names within their folders, or their whole names where two would be the same."""
    labels = [file.label for file in files]
    return labels if len(set(labels)) == len(labels) else [file.name for file in files]


def _split_off_tags(data: bytes) -> tuple[list[bytes], bytes]:
    """Each line up to and including its first tab, and the lines without that."""
    if b"__label__" in data:
        lines = list(map(_split_off_labels, data.splitlines()))
    else:
        lines = [line.partition(b"\t") for line in data.splitlines()]
    heads = [head + tab for head, tab, _ in lines]
    return heads, b"\n".join([*(text for _, _, text in lines), b""])


def _split_off_labels(line: bytes) -> tuple[bytes, bytes, bytes]:
    """fastText's stand anywhere among the words, and it takes a tab for a blank."""
    labels, bare = _LABEL.findall(line), line.strip()
    if labels and (b"\t" not in line or bare.startswith(labels[0]) or bare.endswith(labels[-1])):
        return b" ".join(labels), b"\t", _LABEL.sub(b"", line)
    return line.partition(b"\t")


def _first_fault(data: bytes) -> int | None:
    """Where `data` stops being UTF-8 text. NUL is valid, but is a sign of binary or UTF-16."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return data.index(0) if 0 in data else None


def merge_spellings(table: StringTable, tokenizer: str) -> tuple[TextKeys, np.ndarray | None]:
    """The words in order of first appearance, and each spelling's word (None: it is its own)."""
    spellings = len(table)
    changed = _changed_spellings(table, tokenizer)
    changes = [(ids, table.add(*pack(words))) for ids, words in changed]
    _, text, offsets, size = table.snapshot
    starts, stops = offsets[:size], offsets[1 : size + 1]
    if not changes:
        return TextKeys(text, starts, stops), None

    positions = np.arange(spellings, dtype=np.uint32)
    normal = positions.copy()  # where in the table each spelling's normal form is
    for ids, targets in changes:
        normal[ids] = targets
    first_spelling = np.full(size, spellings, np.uint32)
    np.minimum.at(first_spelling, normal, positions)
    words = normal[first_spelling[normal] == positions]
    word_number = np.empty(size, np.uint32)
    word_number[words] = positions[: len(words)]
    return TextKeys(text, starts[words], stops[words]), word_number[normal]


def _changed_spellings(
    table: StringTable, tokenizer: str
) -> Iterator[tuple[np.ndarray, list[str]]]:
    """Batches of the spellings that are not in normal form: their ids, and their normal forms."""
    _, text, offsets, size = table.snapshot
    keys = TextKeys(text, offsets[:size], offsets[1 : size + 1])
    for first in range(0, size, BATCH):
        bounds = offsets[first : min(first + BATCH, size) + 1]
        data = text[bounds[0] : bounds[-1]]
        may_change = data >= 0x80
        if tokenizer == "words":
            may_change |= (data >= ord("A")) & (data <= ord("Z"))
        ids = first + np.flatnonzero(np.logical_or.reduceat(may_change, bounds[:-1] - bounds[0]))
        spellings = cast(list[str], keys.take(ids))
        words = [normal_form(spelling, tokenizer) for spelling in spellings]
        changed = [i for i, word in enumerate(words) if word != spellings[i]]
        if changed:
            yield ids[changed], [words[i] for i in changed]

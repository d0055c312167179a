"""Judges from the start of a text how it must be split."""

import functools
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterator

from w2v.corpus.files.blocks import Block
from w2v.errors import CorpusError

SAMPLE_BYTES = 2**20
# Raw prose has a stop or a comma on a tenth of its words. Prepared text has them on abbreviations.
PROSE_SHARE = 0.025

_STOPS = ",.;:!?…।،؟"
_PUNCTUATED = re.compile(rf"[\"'“‘„«»(\[]*[^\d_/@#{_STOPS}]{{2,}}[{_STOPS}]+[\"'”’“«»)\]]*")
_WEIGHT = re.compile(r"\d*\.\d+(e-?\d+)?")
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_THAI_AND_NEIGHBOURS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = re.compile(
    rf"[{_CJK}]{{5,}}[。，、！？,.!?]|^[{_CJK}]{{8,}}(?=\r?$)|[{_THAI_AND_NEIGHBOURS}]{{20,}}",
    re.MULTILINE,
)


def take_sample(blocks: Iterator[Block]) -> tuple[str, Iterator[Block]]:
    """The first megabyte, and all the blocks still to be read."""
    taken, data = [], bytearray()
    for block in blocks:
        data += (loaded := block.load())
        taken.append(block._replace(load=functools.partial(bytes, loaded)))
        if len(data) >= SAMPLE_BYTES:
            break
    return data[:SAMPLE_BYTES].decode(errors="replace"), itertools.chain(taken, blocks)


def tokenizer_for(sample: str) -> str:
    """`words` where white space would leave many words with punctuation on them."""
    if not any(stop in sample for stop in _STOPS):
        return "whitespace"
    counts = Counter(sample.split())
    words = (token for token in filter(_PUNCTUATED.fullmatch, counts) if not token.isupper())
    punctuated = sum(counts[word] for word in words)
    return "words" if punctuated > PROSE_SHARE * counts.total() else "whitespace"


def refuse_edge_list(sample: str) -> None:
    """As sentences, edges would train, but far less well than walks do."""
    lines = [line.split() for line in sample[: 2**14].splitlines()[:-1] if line[:1] not in "#%"]
    are_pairs = all(len(line) == 2 for line in lines)
    are_weighted = all(len(line) == 3 and _WEIGHT.fullmatch(line[2]) for line in lines)
    if len(lines) >= 100 and (are_pairs or are_weighted):
        raise CorpusError(
            "every line is a pair, so this looks like a list of edges. Read it with --graph "
            "(Corpus.from_graph), or as sentences with --tokenize whitespace"
        )


def notice_labels(sample: str, refuse: bool) -> None:
    """fastText's labels would be trained as words."""
    lines = list(filter(str.strip, sample[: 2**16].splitlines()))
    if 2 * sum("__label__" in line for line in lines) <= len(lines):
        return
    advice = (
        "the lines have fastText's __label__ on them. w2v trains no classifier, but it can train a "
        "vector for each label, as a tag: give --documents tagged (Doc2Vec's tagged_lines=True)"
    )
    if refuse:
        raise CorpusError(f"{advice}. To train them as words, give --tokenize whitespace")
    warnings.warn(f"{advice}. Here they are read as words", stacklevel=2)


def refuse_unspaced(sample: str) -> None:
    """Clauses of Chinese, Japanese or Thai would each be taken for one word."""
    sample = sample[: SAMPLE_BYTES // 16]
    if sample.isascii():
        return
    runs = re.findall(rf"[{_CJK}]{{8,}}", sample)
    are_clauses = len(set(runs)) > max(100, 0.98 * len(runs))  # long names of items would repeat
    if 3 * sum(map(len, runs if are_clauses else _UNSPACED.findall(sample))) > len(sample):
        raise CorpusError(
            "the text is written without spaces between its words. Segment it first, with a tool "
            "such as jieba, MeCab or PyThaiNLP, or give Corpus.from_texts a function as tokenize"
        )

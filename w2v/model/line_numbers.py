"""The tags of a file's lines. A new file's go on from the highest so far. A file that the model
has read before keeps its numbers, even if some of its lines have changed."""

import itertools

import numpy as np

from w2v.base.keys import Key
from w2v.corpus import Corpus
from w2v.errors import CorpusError
from w2v.model.network import Network
from w2v.vectors.key_index import rows_at


class LineNumbers:
    def __init__(self, network: Network, corpus: Corpus) -> None:
        assert corpus.tags
        self._network, self._lengths = network, corpus.tags.counts
        self._fingerprint, self._digests = corpus.fingerprint(), corpus.line_digests()
        self._first = self._first_number()
        self.tags: list[Key] = list(range(self._first, self._first + len(self._lengths)))

    def record(self, rows: np.ndarray) -> None:
        """The lines' tags are at these rows. A changed line's starts afresh, unless locked."""
        self._network.history.first_line_tags[self._fingerprint] = self._first
        tags = self._network.tags
        digests = tags.column("digests")
        changed = rows[(digests[rows] != 0) & (digests[rows] != self._digests) & ~tags.locked[rows]]
        tags.table.write()[changed] = 0
        tags.mark_untrained(changed)
        digests[rows] = self._digests

    def _first_number(self) -> int:
        known, tags = self._network.history.first_line_tags, self._network.tags
        if self._fingerprint in known:
            return known[self._fingerprint]
        free = 1 + max((tag for tag in tags if isinstance(tag, int)), default=-1)
        for first, stop in itertools.pairwise(sorted({*known.values(), free})):
            if self._is_file_at(first, stop):
                if stop != free and first + len(self._lengths) > stop:
                    raise _ambiguous(first, "has grown into the numbers of a later file")
                return first
        return free

    def _is_file_at(self, first: int, stop: int) -> bool:
        tags = self._network.tags
        rows = tags.find_rows(range(first, stop))
        digests = rows_at(tags.column("digests"), rows)
        if not digests.any():  # a version 1 model knows only how many tokens each line has had
            lengths, counts = self._lengths, rows_at(tags.column("counts"), rows)
            if len(counts) != len(lengths) or len(np.unique(lengths)) < 5:
                return False
            return bool(np.mean(counts * lengths.max() == lengths * counts.max()) > 0.8)
        old, new = _only_once(digests), _only_once(self._digests)
        overlap = min(len(old), len(new))
        in_place = np.count_nonzero((old[:overlap] == new[:overlap]) & (new[:overlap] != 0))
        if 2 * in_place > np.count_nonzero(new[:overlap]):
            return True
        if 2 * np.isin(old[old != 0], new).sum() > np.count_nonzero(old):
            raise _ambiguous(first, "has most of its lines in other places")
        return False


def _ambiguous(first: int, change: str) -> CorpusError:
    return CorpusError(
        f"this is the file whose lines were numbered from {first}, but it {change}, so a number "
        "would no longer name its line. Give only the new lines, train a new model, or give each "
        "line a tag of its own (--documents tagged)"
    )


def _only_once(digests: np.ndarray) -> np.ndarray:
    """With 0 for each repeat, since any two files may share a line that is repeated often."""
    firsts = np.zeros_like(digests)
    distinct, places = np.unique(digests, return_index=True)
    firsts[places] = distinct
    return firsts

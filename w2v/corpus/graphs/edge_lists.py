"""Which columns of a table hold edges, and what else a published edge list may say."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence

import pyarrow as pa

from w2v.base.messages import log
from w2v.corpus.files.unpacking import Encoding, OpenFile
from w2v.corpus.graphs.other_forms import NAME_ENDS, refuse_other_format, refuse_other_table
from w2v.corpus.reading import GraphReading
from w2v.corpus.tables.names import ENDS, PEOPLE, SOURCES, TARGETS, THINGS, are_a_pair, words_in
from w2v.corpus.tables.reader import read_batches
from w2v.corpus.tables.row_filter import RowFilter
from w2v.corpus.tables.wanted import Batch, Parse, Sample, Wanted, is_index, matches, numbers_for
from w2v.errors import CorpusError

_ATTRIBUTES = re.compile(rb"(?m)([ \t,])\{(.*)\}$")  # as NetworkX writes them
_MATRIX_SHAPE = re.compile(rb"(?m)^[ \t]*(\d+)[ \t]+(\d+)[^\r\n]*")


class EdgeColumns(Wanted):
    """The source's, the target's and perhaps the weight's."""

    is_loose = True

    def __init__(self, reading: GraphReading) -> None:
        self._reading, self._ends = reading, (reading.source, reading.target)
        self._weight = reading.weight if isinstance(reading.weight, str) else None
        names = [*filter(None, (*self._ends, self._weight)), *dict(reading.where)]
        super().__init__(names, header=reading.header, where=RowFilter(reading.where))
        self.is_weighted, self.is_bipartite = bool(reading.weight), reading.bipartite
        self.sides: list[str] = []  # the names of the first file's two columns
        self._has_attributes = False

    @property
    def may_have_sides(self) -> bool:
        """Whether it has two, or has names for two kinds of node, as `user,item` are."""
        if self.is_bipartite is not None or not self.sides:
            return bool(self.is_bipartite)
        words = list(map(words_in, self.sides))
        if any(each & ENDS for each in words):
            return False
        things = [each & THINGS for each in words]
        if all(things):
            return not things[0] & things[1]
        is_person = [bool(each & PEOPLE and not each & THINGS) for each in words]
        if is_person.count(True) != 1:
            return False
        others = words[is_person.index(False)] - {"id", "name", "other"}
        return any(word in THINGS or not word.endswith(("er", "or", "ee")) for word in others)

    def settled(self) -> GraphReading:
        """A later file's keys must have the same prefixes."""
        if not self.is_bipartite or self.sides in ([], numbers_for(2)):
            return self._reading.changed(bipartite=self.is_bipartite)
        return self._reading.changed(bipartite=True, source=self.sides[0], target=self.sides[1])

    def named_in(self, row: Sequence[str]) -> int:
        return super().named_in(row) + 2 * (None not in _usual_ends(row))

    def is_complete(self, fields: Sequence[str]) -> bool:
        has_weight = self._reading.weight is not True or len(fields) > 2
        is_halved = not all(self._ends) and _usual_ends(fields).count(None) == 1
        has_names = all(matches(name, fields) or name.isdecimal() for name in self.names)
        return len(fields) > 1 and has_weight and has_names and not is_halved

    def tidied(self, block: bytes) -> bytes:
        """NetworkX's attributes become the weight, or nothing."""
        if b"{" not in block:
            return block
        name = self._weight if self._weight and not self._weight.isdecimal() else "weight"
        pattern = re.compile(rb"'%s': ([^,]*)" % re.escape(name.encode()))

        def weight_among(attributes: re.Match[bytes]) -> bytes:
            found = pattern.search(attributes[2])
            return attributes[1] + (found[1] if found else b"1")

        block, count = _ATTRIBUTES.subn(weight_among if self.is_weighted else b"", block)
        self._has_attributes |= bool(count)
        return block

    def places(self, present: Sequence[str], table: str, sample: Sample = list) -> list[int]:
        if len(present) < 2:
            raise CorpusError(f"{table} has one column, and an edge needs two")
        weight = self._weight or ("weight" if self.is_weighted else None)
        if weight and not matches(weight, present) and not weight.isdecimal():
            is_third = self._has_attributes or weight.lower() == "weight"
            if not self._weight or (is_third and present == numbers_for(3)):
                weight = None  # the first column that is left
        given = zip(("source", "target", "weight"), (*self._ends, weight), strict=True)
        named = {role: name for role, name in given if name}
        found = Wanted([*named.values()], header=self.header).places(present, table)
        chosen = dict(zip(named, found, strict=True))
        for role, place in zip(("source", "target"), _usual_ends(present), strict=True):
            if place is not None and place not in found and None not in _usual_ends(present):
                chosen.setdefault(role, place)
        are_named = "source" in chosen and "target" in chosen

        spare = [at for at in range(len(present)) if at not in chosen.values()]
        spare = [at for at in spare if not is_index(present[at])] if len(present) > 2 else spare
        pairs = [(a, b) for a, b in itertools.pairwise(spare) if are_a_pair(present[a], present[b])]
        if pairs and pairs[0][0] <= spare[1] and not chosen.keys() & {"source", "target"}:
            spare, are_named = [*pairs[0], *(at for at in spare if at > pairs[0][1])], True
        roles = ("source", "target", "weight")[: 2 + self.is_weighted]
        chosen |= zip([role for role in roles if role not in chosen], spare, strict=False)
        if len(set(chosen.values())) < len(roles):
            raise CorpusError(
                f"the weights of {table} need a column beside the two of the nodes"
                if self.is_weighted
                else f"{table} needs a column for each end of an edge. {NAME_ENDS}"
            )
        places = [chosen[role] for role in roles]
        if not all(self._ends):
            spare = [] if are_named else [at for at in spare if at not in places]
            refuse_other_table(table, present, sample(), places[:2], spare)
        self._note(table, present, places)
        return places

    def _note(self, table: str, present: Sequence[str], places: list[int]) -> None:
        if self.sides:
            return
        names = [present[place].strip() for place in places[:2]]
        if present != numbers_for(len(present)) or len(present) > len(places):
            log.info("The edges of %s go from column %r to column %r", table, *names)
        if not all(names) or names[0] == names[1]:
            names = [str(place + 1) for place in places[:2]]
        pairs = zip(self._ends, names, strict=True)
        self.sides = [name if not given or given.isdecimal() else given for given, name in pairs]


def _usual_ends(columns: Sequence[str]) -> list[int | None]:
    words = [words_in(name[:40]) - {"id", "node"} - PEOPLE - THINGS for name in columns[:50]]
    return [
        next((at for at, each in enumerate(words) if len(each) == 1 and each <= names), None)
        for names in (SOURCES, TARGETS)
    ]


def read_edge_list(file: OpenFile, wanted: EdgeColumns, encoding: Encoding) -> Iterator[Parse]:
    refuse_other_format(file.name, file.head[: 2**16].decode(encoding.name, "replace"))
    has_sides = bool(re.match(rb"(\xef\xbb\xbf)?% ?bip\b", file.head))  # KONECT's first line
    shape = _MATRIX_SHAPE.search(file.head) if file.head.startswith(b"%%MatrixMarket") else None
    if wanted.is_bipartite is None and (has_sides or (shape and shape[1] != shape[2])):
        wanted.is_bipartite = True
    if shape:
        file.head = file.head[: shape.start()] + file.head[shape.end() :]
        none = [pa.nulls(0, pa.string())] * (2 + wanted.is_weighted)
        yield functools.partial(Batch, none, str, numbers_for(int(shape[1])))
    yield from read_batches(file, wanted, encoding)

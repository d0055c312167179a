"""What cannot be combined. All else can, from the library and the command line alike."""

from collections.abc import Collection

from w2v.errors import CombinationError

# The first with any of the second, and why not. docs/commands.md shows this table.
REFUSED = [
    ("blend", ("sessions",), "it recommends no better than one model. Try w2v tune"),
    ("blend", ("documents",), "it is for words, from which w2v embed makes a text's vector"),
    ("blend", ("init", "lock"), "it lays out a new space. Blend first, and go on with --init"),
    ("blend", ("tune", "compare"), "its members have settings of their own"),
    ("blend", ("distributed",), "its members share one process"),
    ("graph", ("phrases", "documents", "bootstrap", "compare"), "walks change with each epoch"),
    ("optimizer", ("subwords", "features"), "rows that words share are trained by sgd alone"),
    ("PV-DBOW", ("subwords", "features", "tune"), "it trains no word vectors without --dbow-words"),
    ("distributed", ("subwords", "features"), "ranks do not exchange the rows that words share"),
    ("distributed", ("phrases",), "pairs are counted in one process"),
    ("distributed", ("ensemble", "tune", "compare"), "their runs share one process"),
    ("ensemble", ("lock",), "each run is scaled and rotated"),
    ("checkpoint", ("blend", "ensemble"), "a checkpoint holds one run"),
    ("bootstrap", ("documents",), "a document that is not drawn gets no vector"),
    ("compare", ("subwords", "features"), "one word's change would spread to others"),
    (
        "compare",
        ("documents", "init", "lock", "checkpoint", "ensemble"),
        "it trains words afresh, and keeps no model",
    ),
]


def check_combination(uses: Collection[str]) -> None:
    for first, others, reason in REFUSED:
        for second in others:
            if first in uses and second in uses:
                raise CombinationError(f"{first} and {second} cannot be used together: {reason}")

"""What cannot be combined. All else can, from the library and the command line alike."""

from collections.abc import Collection

from w2v.errors import CombinationError

# The first with any of the second, and why not. docs/commands.md shows this table.
REFUSED = [
    ("graph", ("phrases", "documents", "bootstrap", "compare"), "walks change with each epoch"),
    ("optimizer", ("subwords", "features"), "rows that words share are trained by sgd alone"),
    ("PV-DBOW", ("subwords", "features", "tune"), "it trains no word vectors without --dbow-words"),
    ("distributed", ("subwords", "features"), "ranks do not exchange the rows that words share"),
    ("distributed", ("phrases",), "pairs are counted in one process"),
    ("distributed", ("ensemble", "tune", "compare"), "their runs share one process"),
    ("ensemble", ("lock",), "each run is scaled and rotated"),
    ("ensemble", ("checkpoint",), "a checkpoint holds one run"),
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

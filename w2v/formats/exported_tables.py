"""The columns of the CSV and Parquet files that w2v writes, by which they are known again."""

import codecs
from typing import Any

VECTORS, NEIGHBOURS, RECOMMENDATIONS = "vectors", "neighbours", "recommendations"
COLUMNS = {
    VECTORS: ["key", "vector"],
    NEIGHBOURS: ["key", "neighbour", "rank", "score"],
    RECOMMENDATIONS: ["session", "item", "rank", "score"],
}
DIMENSION = "w2v_{}"  # a CSV file has a column for each
CSV_MARK = codecs.BOM_UTF8  # without it, Excel takes the text for the system's code page
PARQUET_MARK = b"w2v"  # in the schema's metadata

_CSV_STARTS = {
    VECTORS: b'"key","w2v_0"',
    NEIGHBOURS: b'"key","neighbour","rank","score"\n',
    RECOMMENDATIONS: b'"session","item","rank","score"\n',
}


def csv_export_kind(head: bytes) -> str | None:
    """Its kind if w2v wrote the file whose unpacked bytes begin so, or else None."""
    kinds = (kind for kind, start in _CSV_STARTS.items() if head.startswith(CSV_MARK + start))
    return next(kinds, None)


def parquet_export_kind(schema: Any) -> str | None:
    """The same from an Arrow schema. A table keeps its metadata when a user adds a column to it,
    so the columns count too."""
    kind = (schema.metadata or {}).get(PARQUET_MARK, b"").decode(errors="replace")
    return kind if COLUMNS.get(kind) == schema.names else None

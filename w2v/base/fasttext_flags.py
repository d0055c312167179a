"""fastText's commands and flags, and w2v's for each. docs/subwords.md shows the same table."""

_TABLE = {
    "skipgram": "`w2v train --subwords`",
    "cbow": "`w2v train --subwords --cbow`",
    "-input": "`DATA`, with no flag",
    "-output": "`--output`",
    "-dim": "`--vector-size`",
    "-lr": "`--alpha`",
    "-ws": "`--window`",
    "-epoch": "`--epochs`",
    "-neg": "`--negative`",
    "-loss": "`--hs` or `--negative`",
    "-t": "`--sample`",
    "-minCount": "`--min-count`",
    "-minn": "`--min-n`",
    "-maxn": "`--max-n`",
    "-bucket": "`--bucket`",
    "-pretrainedVectors": "`--init`",
    "-thread": "`--workers`",
    "-seed": "`--seed`",
    "-verbose": "`--quiet`",
    "-lrUpdateRate": "no need",
    "-wordNgrams": "`--phrases`, for frequent pairs only",
    "-saveOutput": "`w2v export --outputs`",
    "nn analogies": "`w2v nearest`",
    "print-word-vectors print-sentence-vectors": "`w2v embed`",
    "supervised -label -minCountLabel": "`--documents tagged`, but no classifier",
    "predict predict-prob": "`w2v nearest --documents`",
    "quantize -cutoff -qnorm -qout -dsub -retrain": "`w2v export --float16 --limit`",
    "-autotune-validation -autotune-metric -autotune-predictions -autotune-duration "
    "-autotune-modelsize": "`w2v tune`",
}
OURS = {theirs: ours for names, ours in _TABLE.items() for theirs in names.split()}


def hint(typed: str, theirs: str) -> str:
    return f"{typed} is fastText's. For it, w2v has {OURS[theirs].replace('`', '')}"

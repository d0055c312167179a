"""Checksums of the weights in the main modes. A change that is meant to leave training alone must
leave these alone, on the same machine.

python -m benchmarks.checksums --device cuda > before.txt
"""

import itertools
import lzma
import zlib
from pathlib import Path

import click
import numpy as np

from w2v import Doc2Vec, TaggedDocument, Word2Vec

WORDNET = Path(__file__).parents[1] / "data" / "wordnet.txt.xz"
HS = {"hs": 1, "negative": 0}
CASES = {
    "skip-gram NS": {"sg": 1},
    "CBOW NS": {},
    "skip-gram HS": {"sg": 1, **HS},
    "CBOW HS": HS,
    "CBOW both, sum, fixed window": {"hs": 1, "cbow_mean": 0, "shrink_windows": 0, "window": 3},
    "window 10, dim 300": {"sg": 1, "window": 10, "vector_size": 300},
    "single windows": {"window": 1001, "vector_size": 32},
    "adagrad": {"sg": 1, "optimizer": "adagrad"},
    "nesterov": {"optimizer": "nesterov"},
    "PV-DM": {"dm": 1},
    "PV-DBOW": {"dm": 0},
    "PV-DBOW with words, HS": {"dm": 0, "dbow_words": 1, **HS},
}


def checksum(*arrays: np.ndarray) -> str:
    return f"{zlib.crc32(b''.join(array.tobytes() for array in arrays)):08x}"


@click.command(help=__doc__)
@click.option("--device", default="auto")
@click.option("--lines", default=30_000, show_default=True)
def main(device: str, lines: int) -> None:
    with lzma.open(WORDNET, "rt", encoding="utf-8") as file:
        texts = [line.split() for line in itertools.islice(file, lines)]
    documents = [TaggedDocument(words, [number]) for number, words in enumerate(texts)]
    for name, settings in CASES.items():
        kind, corpus = (Doc2Vec, documents) if "dm" in settings else (Word2Vec, texts)
        model = kind(corpus, epochs=3, device=device, **settings)
        model.train(corpus, epochs=1, start_alpha=model.alpha / 2)
        tables = [model.wv.vectors, model.syn1neg if model.negative else model.syn1]
        tables += [model.dv.vectors[:100]] if kind is Doc2Vec else []
        click.echo(f"{checksum(*tables)} {checksum(model.infer_vectors(texts[:20]))} {name}")


if __name__ == "__main__":
    main()

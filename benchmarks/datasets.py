"""The benchmarks' corpora, and how vectors trained on each are scored.

The folder given as --data holds wiki18m.txt.xz, eval/ and graphs/: see docs/performance.md.
"""

import functools
import lzma
import shutil
import statistics
import tempfile
from pathlib import Path

import click
import numpy as np

from w2v import Doc2Vec, KeyedVectors, TaggedDocument

ROOT = Path(__file__).parents[1]
PREFIX_BYTES = 12_000_000


class Datasets:
    """Derived files are made once, in a temporary folder that goes when this object does."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._temporary = tempfile.TemporaryDirectory(prefix="w2v-benchmark-")
        self.scratch = Path(self._temporary.name)

    def _unpacked(self, archive: Path) -> Path:
        path = self.scratch / archive.stem
        with lzma.open(archive) as packed, path.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        return path

    @functools.cached_property
    def wiki(self) -> Path:
        plain = self.folder / "wiki18m.txt"
        return plain if plain.exists() else self._unpacked(self.folder / "wiki18m.txt.xz")

    @functools.cached_property
    def german(self) -> Path:
        plain = self.folder / "german9m.txt"
        return plain if plain.exists() else self._unpacked(self.folder / "german9m.txt.xz")

    @functools.cached_property
    def wordnet(self) -> Path:
        return self._unpacked(ROOT / "data" / "wordnet.txt.xz")

    @functools.cached_property
    def prefix(self) -> Path:
        path = self.scratch / "prefix.txt"
        with self.wiki.open("rb") as whole:
            path.write_bytes(whole.read(PREFIX_BYTES))
        return path

    @functools.cached_property
    def short(self) -> Path:
        """wiki18m, cut afresh into lines of 3 to 8 tokens."""
        text = np.fromfile(self.wiki, np.uint8)
        gaps = np.flatnonzero((text == ord(" ")) | (text == ord("\n")))
        ends = np.cumsum(np.random.default_rng(0).integers(3, 9, len(gaps) // 3))
        text[gaps] = ord(" ")
        text[gaps[ends[ends < len(gaps)]]] = ord("\n")
        text.tofile(path := self.scratch / "short.txt")
        return path

    @functools.cached_property
    def bursts(self) -> Path:
        """wiki18m with one rare token 30,000 times in a row, and 99 others 300 times each."""
        lines = self.wiki.read_text(encoding="utf-8").splitlines()
        places = np.random.default_rng(0).choice(len(lines), 100, replace=False)
        for number, place in enumerate(places):
            lines[place] += f" burst{number}" * (300 if number else 30_000)
        path = self.scratch / "bursts.txt"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    @functools.cached_property
    def cora(self) -> np.ndarray:
        return random_walks(np.loadtxt(self.folder / "graphs" / "cora.edges", int))

    @functools.cached_property
    def _cora_labels(self) -> np.ndarray:
        return np.loadtxt(self.folder / "graphs" / "cora.labels", int)[:, 1]

    @functools.cached_property
    def reviews(self) -> tuple[np.ndarray, list[list[str]]]:
        with lzma.open(self.folder / "eval" / "polarity.tsv.xz", "rt", encoding="utf-8") as file:
            labels, texts = zip(*(line.split("\t", 1) for line in file), strict=True)
        return np.unique(labels, return_inverse=True)[1], [text.split() for text in texts]

    @functools.cached_property
    def polarity(self) -> list[TaggedDocument]:
        """The even lines. The odd ones are for testing."""
        return [TaggedDocument(words, [i]) for i, words in enumerate(self.reviews[1][::2])]

    def score_words(self, vectors: KeyedVectors, device: str) -> dict[str, float]:
        sets = self.folder / "eval"
        analogies = vectors.evaluate_word_analogies(
            sets / "questions-words.txt", None, device=device
        )
        right, wrong = (
            np.array([len(section[verdict]) for section in analogies[1]])
            for verdict in ("correct", "incorrect")
        )
        parts = {"semantic": slice(5), "syntactic": slice(5, -1)}
        rare = vectors.subwords and vectors.evaluate_word_pairs(sets / "rare-words.txt")[1][0]
        return {
            "analogies": 100 * analogies[0],
            **{
                name: 100 * right[at].sum() / max((right + wrong)[at].sum(), 1)
                for name, at in parts.items()
            },
            **({"rare": rare} if rare else {}),
            "wordsim": vectors.evaluate_word_pairs(sets / "wordsim353.tsv")[1][0],
            "simlex": vectors.evaluate_word_pairs(sets / "simlex999.txt")[1][0],
        }

    def score_german(self, vectors: KeyedVectors, device: str) -> dict[str, float]:
        questions = self.folder / "eval" / "german-analogies.txt"
        return {
            "analogies": 100 * vectors.evaluate_word_analogies(questions, None, device=device)[0]
        }

    def score_cora(self, vectors: KeyedVectors) -> dict[str, float]:
        """Leave-one-out vote of the ten nearest nodes. Keys may be integers or their digits."""
        labels = self._cora_labels[[int(key) for key in vectors.index_to_key]]
        unit = vectors.get_normed_vectors()
        cosines = unit @ unit.T
        np.fill_diagonal(cosines, -2)
        return {"vote": vote(cosines, labels, labels)}

    def score_polarity(self, model: Doc2Vec) -> dict[str, float]:
        """The vote for the unseen reviews, and how many trained ones find themselves again."""
        labels, texts = self.reviews
        trained = model.dv.get_normed_vectors()
        unseen, again = (model.infer_vectors(texts[first::2]) @ trained.T for first in (1, 0))
        return {
            "vote": vote(unseen, labels[::2], labels[1::2]),
            "self": float(np.mean(again.argmax(axis=1) == np.arange(len(again)))),
        }


def vote(similarities: np.ndarray, known: np.ndarray, wanted: np.ndarray) -> float:
    """The share of rows whose ten most similar columns mostly carry the wanted label. Of labels
    that tie, the nearest wins."""
    nearest = known[np.argsort(-similarities, axis=1)[:, :10]].tolist()
    return float(np.mean([statistics.mode(labels) for labels in nearest] == wanted))


def random_walks(edges: np.ndarray, each: int = 10, length: int = 80) -> np.ndarray:
    """`each` uniform walks from every node of an undirected graph."""
    rng = np.random.default_rng(0)
    arcs = np.vstack([edges, edges[:, ::-1]])
    sources, targets = arcs[np.argsort(arcs[:, 0], kind="stable")].T
    nodes = np.unique(sources)
    offsets = np.searchsorted(sources, np.arange(nodes[-1] + 2))
    steps = [np.concatenate([rng.permutation(nodes) for _ in range(each)])]
    while len(steps) < length:
        steps.append(targets[rng.integers(offsets[steps[-1]], offsets[steps[-1] + 1])])
    return np.stack(steps, axis=1)


data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    callback=lambda _, __, folder: Datasets(folder),
    help="The folder with wiki18m.txt.xz, eval/ and graphs/.",
)

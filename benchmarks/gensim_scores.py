"""gensim's own scores at other shapes, for `accuracy`. All of them take two cores 90 minutes.

python -m benchmarks.gensim_scores --data DIR
"""

import click
import gensim

from benchmarks.accuracy import ALL_MODES, GENSIM_AT_SHAPES, WORD_SCORES
from benchmarks.datasets import Datasets, data_option
from benchmarks.harness import USUAL, heading, row
from benchmarks.trials import shown
from w2v import KeyedVectors


@click.command()
@data_option
@click.option("--only", multiple=True, help="Corpora or modes.")
def main(data: Datasets, only: tuple[str, ...]) -> None:
    heading(["Corpus", "Mode", *WORD_SCORES])
    for corpus, mode in [("wiki", "skip-gram NS"), *GENSIM_AT_SHAPES]:
        if only and corpus not in only and mode not in only:
            continue
        text, settings = str(getattr(data, corpus)), USUAL | ALL_MODES[mode]
        trained = gensim.models.Word2Vec(corpus_file=text, workers=2, **settings).wv
        vectors = KeyedVectors(trained.vector_size)
        vectors.add_vectors(trained.index_to_key, trained.vectors)
        scores = data.score_words(vectors, "cpu")
        row(corpus, mode, *(shown(scores, name) for name in WORD_SCORES))


if __name__ == "__main__":
    main()

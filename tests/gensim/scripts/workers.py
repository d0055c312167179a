"""Its workers start afresh, and import gensim for themselves."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from gensim.models import KeyedVectors
from joblib import Parallel, delayed


def home(_):
    import gensim.models.word2vec

    return gensim.models.word2vec.Word2Vec.__module__


def first_row(vectors):
    return int(vectors[0][0])


if __name__ == "__main__":
    vectors = KeyedVectors(1)
    vectors.add_vectors(["1", "0"], [[5], [6]])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(*pool.map(home, [0]))
    print(*Parallel(2)([delayed(first_row)(vectors)]), *Parallel(2)([delayed(home)(0)]))

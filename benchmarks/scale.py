"""One epoch on a generated corpus of over 2**32 tokens, which is spilled to disk and streamed,
against the same distribution of tokens held in memory.

    python -m benchmarks.scale --device cuda

It needs 17 GB in TMPDIR. With `--bits 22` it is small enough for a CPU.
"""

import resource
import sys
import time

import click
import numpy as np

from benchmarks import harness
from w2v import KeyedVectors
from w2v.base.resources import available_cores
from w2v.base.token_store import SPILL_BYTES
from w2v.corpus import Corpus
from w2v.corpus.builder import CorpusBuilder
from w2v.corpus.key_lists import ArrayKeys
from w2v.cpu.simd import store

WORDS = 100_000
SENTENCE = 64
BLOCK = 2**20
GROUPS, GROUP_WORDS = 8, 8  # words that occur only at the very end, each with its own group


def generate(length: int, pool: np.ndarray) -> Corpus:
    """`length` tokens in blocks from `pool`, and then the late words."""
    rng, builder = np.random.default_rng(0), CorpusBuilder()

    def add(ids: np.ndarray) -> None:
        builder.add(ids, np.arange(SENTENCE, len(ids) + 1, SENTENCE))

    for done in range(0, length, BLOCK):
        start = SENTENCE * rng.integers((len(pool) - BLOCK) // SENTENCE)
        block = pool[start : start + min(BLOCK, length - done)]
        add(block.copy() if 4 * done < SPILL_BYTES else block)  # until then, it keeps them
    sentences = 2**12
    groups = rng.integers(GROUPS, size=(sentences, 1))
    late = WORDS + GROUP_WORDS * groups + rng.integers(GROUP_WORDS, size=(sentences, SENTENCE))
    add(late.astype(np.uint32).ravel())
    return builder.finish(ArrayKeys(np.arange(WORDS + GROUPS * GROUP_WORDS)), available_cores())


def zipf_pool() -> np.ndarray:
    shares = np.cumsum(1 / np.arange(1, WORDS + 1))
    draws = np.random.default_rng(0).random(8 * BLOCK) * shares[-1]
    return np.searchsorted(shares, draws).astype(np.uint32)


def late_words_learned(vectors: KeyedVectors) -> int:
    """How many have a word of their own group nearest. By chance it would be a ninth."""
    late = np.arange(GROUPS * GROUP_WORDS)
    unit = np.stack([vectors.get_vector(WORDS + word, norm=True) for word in late.tolist()])
    nearest = (unit @ unit.T - 2 * np.eye(len(unit))).argmax(axis=1)
    return int(np.count_nonzero(nearest // GROUP_WORDS == late // GROUP_WORDS))


@click.command(help=__doc__)
@harness.device_option
@click.option("--bits", default=32, show_default=True, help="The late words follow 2**bits tokens.")
def main(device: str, bits: int) -> None:
    harness.announce(device)
    store.SPILL_BYTES = min(store.SPILL_BYTES, 2 ** (bits + 1))
    pool, settings = zipf_pool(), harness.USUAL | {"sg": 1, "min_count": 1, "epochs": 1}
    harness.train(generate(SENTENCE, pool), device, **settings)  # compiles

    started = time.perf_counter()
    large = generate(2**bits, pool)
    seconds = time.perf_counter() - started
    streamed = harness.train(large, device, **settings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    small = generate(store.SPILL_BYTES // 8, pool)
    epochs = min(8, large.token_count // small.token_count)
    resident = harness.train(small, device, **settings | {"epochs": epochs})
    assert (large.tokens.on_disk, small.tokens.on_disk) == (True, False)

    harness.heading(["Corpus", "Tokens", "Epochs", "Seconds", "M words/s"])
    for name, model in {"Resident": resident, "Spilled": streamed}.items():
        speed = f"{model.report.seconds:.2f}", f"{model.report.words_per_second / 1e6:,.1f}"
        harness.row(name, f"{model.corpus_total_words:,}", model.epochs, *speed)
    ratio = streamed.report.words_per_second / resident.report.words_per_second
    learned, late = late_words_learned(streamed.wv), GROUPS * GROUP_WORDS
    click.echo(
        f"\nStreaming ran at {ratio:.0%} of the resident speed.\n"
        f"Writing and counting {4 * large.token_count / 1e9:.2f} GB of ids took {seconds:.1f} s. "
        f"Peak host memory was {peak / 1e9:.2f} GB.\n"
        f"Of {late} words that occur only past position 2**{bits}, {learned} found their group."
    )
    sys.exit(learned < late)


if __name__ == "__main__":
    main()

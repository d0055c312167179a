"""Chooses the positions of a chunk that are trained on. A thread takes a segment at a time."""

import numpy as np

from w2v.base.jit import jit
from w2v.base.job import SENTENCE_START, Chunk, Job
from w2v.base.resources import in_order
from w2v.cpu.random import draw, signed, substream

WORD_BITS = SENTENCE_START - 1


def subsample(job: Job, chunk: Chunk, key: int, workers: int) -> tuple[np.ndarray, np.ndarray]:
    """The kept words, marked as tokens are, and the document of each if there are tags."""
    tokens = job.tokens.for_epoch(key)

    def thin(segment: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        start, stop, sentence = segment
        words, sentences = np.empty((2, stop - start), np.uint32)
        tokens.read_into(start, words)
        count = _thin(words, sentences, start, sentence, job.words, job.sampling.keep, signed(key))
        return words[:count], sentences[:count]

    capacity = int((chunk.stops - chunk.starts).sum())  # pages that stay unwritten cost no memory
    kept = np.empty(capacity, np.uint32)
    documents = np.empty(capacity if job.objective.tags else 0, np.uint32)
    count, last_sentence = 0, -1
    segments = zip(*(field.tolist() for field in chunk), strict=True)
    for words, sentences in in_order(thin, segments, workers, slow_start=False):
        if len(words):
            if int(sentences[0]) == last_sentence:
                words[0] &= WORD_BITS
            kept[count : count + len(words)] = words
            if job.objective.tags:
                documents[count : count + len(words)] = sentences & WORD_BITS
            count, last_sentence = count + len(words), int(sentences[-1])
    return kept[:count], documents[:count]


@jit
def _thin(
    tokens: np.ndarray,
    sentences: np.ndarray,
    start: int,
    sentence: int,
    words: np.ndarray,
    keep: np.ndarray,
    key: int,
) -> int:
    """Moves the kept words to the front of `tokens`, with no branch on a draw."""
    count, begins = 0, 1
    for index in range(len(tokens)):
        mark = (tokens[index] > WORD_BITS) & (index > 0)
        sentence += mark
        begins |= mark
        word = words[tokens[index] & WORD_BITS]
        _, bits = draw(substream(key, start + index))
        kept = (word >= 0) & (bits <= keep[max(word, 0)])
        tokens[count], sentences[count] = word | begins << 31, sentence
        count += kept
        begins &= kept - 1
    return count

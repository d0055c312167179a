"""A small corpus with a known structure, and models of it in a few shapes that all tests share."""

import io
import itertools
import lzma
from pathlib import Path

import numpy as np
import pytest

from w2v import Doc2Vec, TaggedDocument, Word2Vec

WORDNET = Path(__file__).parents[2] / "data" / "wordnet.txt.xz"
TOPICS = "abcdef"
SHAPE = {"vector_size": 16, "window": 5, "min_count": 1, "sample": 0}
LEARNED = 0.6  # a purity of documents: chance is 0.17, and PV-DM falls well short of 1
HS = {"hs": 1, "negative": 0}
WORD_MODES = {
    "cbow-ns": {},
    "skipgram-ns": {"sg": 1},
    "cbow-hs": HS,
    "skipgram-hs": {"sg": 1, **HS},
    "cbow-both": {"hs": 1},
}
DOCUMENT_MODES = {
    "dm": {"dm": 1},
    "dm-sum-both": {"dm": 1, "dm_mean": 0, "hs": 1},
    "dbow": {"dm": 0},
    "dbow-words-hs": {"dm": 0, "dbow_words": 1, **HS},
}
MODES = WORD_MODES | DOCUMENT_MODES


def each(modes, *names):
    """Runs a test with `mode` as each of these, or as those that are named."""
    names = names or list(modes)
    return pytest.mark.parametrize("mode", [modes[name] for name in names], ids=names)


def sentences(count=300, topics=TOPICS, seed=0):
    """Each has 20 words of one topic: a0 to a9, b0 to b9 and so on, the topics taking turns.

    Beside a context, a document's vector learns only which of its topic's words it favours. So
    each sentence favours some, and has a twin with the same words in another order.
    """
    rng, texts = np.random.default_rng(seed), []
    while len(texts) < count:
        bags = [
            [f"{topic}{word}" for word in rng.choice(rng.integers(0, 10, 8), 20)]
            for topic in topics
        ]
        texts += bags + [rng.permutation(bag).tolist() for bag in bags]
    return texts[:count]


def prose(lines=3000):
    """Real text, for what depends on how words are distributed."""
    with lzma.open(WORDNET, "rt", encoding="utf-8") as file:
        return [line.split() for line in itertools.islice(file, lines)]


def documents(texts, first_tag=0):
    return [TaggedDocument(words, [tag]) for tag, words in enumerate(texts, first_tag)]


SENTENCES = sentences()
DOCUMENTS = documents(SENTENCES)
# The same with a stem for each topic, and with features.
STEMS = dict(zip("abcdef", ["walk", "swim", "řeka", "bake", "sing", "plow"], strict=True))
TEXT = [[STEMS[word[0]] + word[1] for word in words] for words in SENTENCES]
UNSEEN = [stem + "ing" for stem in STEMS.values()]
FEATURES = {
    f"{topic}{n}": [f"kind {topic}", f"size{n}", "all"] for topic in STEMS for n in range(11)
}


def corpus_for(mode):
    return DOCUMENTS if "dm" in mode else SENTENCES


def untrained(device, **settings):
    """A Doc2Vec if the settings name `dm`, else a Word2Vec, with its vocabulary built."""
    model = (Doc2Vec if "dm" in settings else Word2Vec)(device=device, **SHAPE | settings)
    model.build_vocab(corpus_for(settings))
    return model


def trained(device, **settings):
    model = untrained(device, **settings)
    model.train()
    return model


def purity(vectors, topics):
    """The share of rows whose nearest other row has the same topic. Chance is about 1 in 6."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = unit @ unit.T - 2 * np.eye(len(unit))
    return np.mean(np.array(topics)[cosines.argmax(axis=1)] == topics)


def word_purity(model):
    words = model.wv.index_to_key
    return purity(model.wv[words], [word[0] for word in words])


def document_purity(vectors, texts=SENTENCES):
    return purity(vectors, [words[0][0] for words in texts])


def shared_neighbours(first, second):
    rows = zip(*(each.nearest(first.index_to_key)[0] for each in (first, second)), strict=True)
    return np.mean([len({*a} & {*b}) for a, b in rows]) / 10


def saved(model):
    """The bytes of its file: weights, locks, optimizer state, settings and history."""
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def write_lines(path, texts):
    path.write_text("".join(" ".join(map(str, words)) + "\n" for words in texts), encoding="utf-8")
    return path

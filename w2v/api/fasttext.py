"""Word vectors with subwords, and fastText's own files."""

import contextlib
import os
from typing import IO, Any

from w2v.api.attributes import Structural
from w2v.api.base import Model
from w2v.api.word2vec import Word2Vec
from w2v.base.keys import PathLike
from w2v.errors import UnsupportedError
from w2v.formats.fasttext_file import read_fasttext
from w2v.formats.streams import codec_name, open_output
from w2v.model.fasttext_network import network_from_fasttext, write_as_fasttext
from w2v.model.settings import Runtime


class FastText(Word2Vec):
    """A word's vector is the mean of its own row and those of its character n-grams, so an unknown
    word has one too.

    The n-grams have `min_n` (3) to `max_n` (6) characters, and are hashed into `bucket` (2,000,000)
    rows. The other settings are `Word2Vec`'s, with the defaults of docs/subwords.md.
    """

    min_n, max_n, bucket = Structural(), Structural(), Structural()
    kind = "FastText"

    def __init__(self, sentences: Any = None, corpus_file: Any = None, **settings: Any) -> None:
        super().__init__(sentences, corpus_file, **settings)  # gensim's next arguments are others


def load_facebook_model(
    path: PathLike, encoding: str = "utf-8", device: str = "auto", workers: Any = None
) -> FastText:
    """fastText's .bin file, to query or to train on."""
    network, settings = network_from_fasttext(read_fasttext(path, encoding))
    return FastText.assemble(settings, Runtime(device, workers), network)


def save_facebook_model(
    model: Model,
    path: PathLike | IO[bytes],
    encoding: str = "utf-8",
    lr_update_rate: int = 100,
    word_ngrams: int = 1,
) -> None:
    """Write a .bin file that fastText and gensim load, with the same vector for every word."""
    if not isinstance(model, Model):
        raise UnsupportedError(
            f"this takes a whole w2v model, not {model!r:.60}. For gensim's, use from_gensim"
        )
    if codec_name(encoding) != "utf-8" or word_ngrams != 1:
        raise UnsupportedError("only encoding='utf-8' and word_ngrams=1 can be written")
    is_path = isinstance(path, str | os.PathLike)
    with open_output(path) if is_path else contextlib.nullcontext(path) as file:  # type: ignore[arg-type]
        write_as_fasttext(file, model.network, model.settings, lr_update_rate)  # type: ignore[arg-type]

"""Opens a whole model as its own class."""

from w2v.api.base import Model
from w2v.api.doc2vec import Doc2Vec
from w2v.api.fasttext import FastText, load_facebook_model
from w2v.api.word2vec import Word2Vec
from w2v.base.keys import PathLike
from w2v.errors import FormatError
from w2v.formats.model_file import ModelFile
from w2v.model.settings import Runtime
from w2v.vectors import KeyedVectors
from w2v.vectors.opening import FASTTEXT_FILE, identify, vectors_in
from w2v.vectors.small_model import SMALL_MODEL

CLASSES: dict[str, type[Model]] = {each.kind: each for each in (Word2Vec, FastText, Doc2Vec)}


def model_or_vectors(
    path: PathLike, file: ModelFile | str, runtime: Runtime
) -> Model | KeyedVectors:
    """All that a file holds, once it has been identified. Of an ensemble, that is the mean."""
    if file == FASTTEXT_FILE:
        return load_facebook_model(path, device=runtime.device, workers=runtime.workers)
    if isinstance(file, ModelFile) and (kind := CLASSES.get(str(file.meta.get("kind")))):
        return kind.from_model_file(file, runtime)
    return vectors_in(path, file)


def refuse_small_model(path: PathLike, file: ModelFile | str) -> None:
    if isinstance(file, ModelFile) and file.meta.get("kind") == SMALL_MODEL:
        raise FormatError(
            f"{path} is a small model, which only answers queries and embed. For this, give the "
            "model that it was exported from"
        )


def load_model(path: PathLike, runtime: Runtime | None = None) -> Model:
    """For the uses that need more than vectors."""
    refuse_small_model(path, file := identify(path))
    if not isinstance(model := model_or_vectors(path, file, runtime or Runtime()), Model):
        raise FormatError(
            f"{path} is not a trained w2v model, and vectors alone are not enough for this. "
            "Make one with w2v train, which can start from them with --init"
        )
    return model

"""Opens a whole model of any kind, for the commands that are given one."""

from w2v.api.base import Model
from w2v.base.keys import PathLike
from w2v.errors import FormatError, NotAModelError
from w2v.formats.fasttext_file import is_fasttext_file, read_fasttext
from w2v.model.fasttext_network import network_from_fasttext
from w2v.model.settings import Runtime
from w2v.model.storage import load_network
from w2v.vectors.opening import read_steady


def load_model(path: PathLike, runtime: Runtime | None = None) -> Model:
    try:
        if is_fasttext_file(path):
            network, settings = network_from_fasttext(read_fasttext(path))
        else:
            network, settings = load_network(read_steady(path))
    except NotAModelError as error:
        raise FormatError(
            f"{path} is not a trained w2v model, and vectors alone are not enough for this. "
            "Make one with w2v train, which can start from them with --init"
        ) from error
    return Model(settings, runtime or Runtime(), network)

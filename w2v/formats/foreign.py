"""Recognises the files that people mistake for a model or for vectors."""

from w2v.aliases import PathLike
from w2v.errors import FormatError

_PICKLE = (
    "a Python pickle, such as gensim saves. w2v never unpickles: load it in gensim and call "
    "save_word2vec_format"
)
_SIGNATURES = {
    b"\x80\x02c": _PICKLE,
    b"\x80\x03c": _PICKLE,
    b"\x80\x04\x95": _PICKLE,
    b"\x80\x05\x95": _PICKLE,
    b"PK\x03\x04": "a zip archive. Unpack it and give the vector file inside",
    b"\xba\x16\x4f\x2f": "a fastText model. Give its .vec file",
    b"\x93NUMPY": "a NumPy array, which holds no words",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}


def refuse_foreign(path: PathLike, head: bytes) -> None:
    """Raise if `head`, the start of the file, shows it to be of a kind that w2v does not read."""
    if not head:
        raise FormatError(f"{path} is empty")
    for signature, description in _SIGNATURES.items():
        if head.startswith(signature):
            raise FormatError(f"{path} is {description}")

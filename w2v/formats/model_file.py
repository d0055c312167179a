"""The model file: named arrays and one JSON object, laid out as safetensors.

    8 bytes    the length of the header
    header     JSON: each tensor's type, shape and place, and our metadata as one string
    the rest   the tensors, little-endian, with no gaps

It is written and mapped here, as the safetensors package neither streams to an open file nor
hands out arrays without a copy.
"""

import errno
import json
import math
import mmap
import os
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from w2v.base.keys import Key, PathLike
from w2v.errors import FormatError, NotAModelError, SettingError
from w2v.formats import fasttext_file
from w2v.formats.output import atomic_output

FORMAT_VERSION = 4

_LENGTH_BYTES = 8
_MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit
_ALIGNMENT = 64
_WRITE_BYTES = 1 << 24
_DTYPES = {
    "BOOL": np.dtype(bool),
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
    **{f"I{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"U{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}

_SIGNATURES: dict[bytes | tuple[bytes, ...], str] = {
    (b"\x80\x02c", b"\x80\x03c", b"\x80\x04\x95", b"\x80\x05\x95"): (
        "a Python pickle, such as gensim saves. w2v never unpickles: load it in gensim and call "
        "save_word2vec_format"
    ),
    b"PK\x03\x04": "a zip archive. Unpack it and give the vector file inside",
    fasttext_file.SIGNATURE: "a fastText model. Open it with w2v.load_facebook_vectors",
    b"PAR1": "a Parquet file. Give the model, or a .vec or .bin export",
    b'\xef\xbb\xbf"key",': "a CSV export. Give the model, or a .vec or .bin export",
    np.lib.format.MAGIC_PREFIX: "a NumPy array, which holds no words",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with git lfs pull",
}


@dataclass(frozen=True)
class ModelFile:
    """An open model file. Its tensors are read when touched, and edits never reach the disk."""

    path: Path
    version: int
    meta: dict[str, Any]
    tensors: Mapping[str, np.ndarray]
    mapped: bool
    status: os.stat_result  # when it was opened

    def tensor(self, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> np.ndarray:
        """The tensor of that name, type and shape. None in `shape` stands for any size."""
        if name not in self.tensors:
            raise self.damaged(f"it has no tensor {name}")
        found = self.tensors[name]
        fits = found.ndim == len(shape) and all(
            wanted in (None, size) for wanted, size in zip(shape, found.shape, strict=True)
        )
        if found.dtype != dtype or not fits:
            raise self.damaged(
                f"{name} is {found.dtype} {found.shape}, not {np.dtype(dtype)} {shape}"
            )
        if not self.mapped:
            found = found.copy()
            self.check_unchanged()
        return found

    def vectors(self, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
        """A float32 tensor, which the file may hold in half precision."""
        is_half = name in self.tensors and self.tensors[name].dtype == np.float16
        found = self.tensor(name, np.float16 if is_half else np.float32, shape)
        return found.astype(np.float32, copy=False)

    def check_unchanged(self) -> None:
        """Raise if another program has written over the file in place, and so over its tensors."""
        with suppress(FileNotFoundError):
            now, then = self.path.stat(), self.status
            is_changed = (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size)
            if is_changed and os.path.samestat(now, then):
                raise FormatError(
                    f"{self.path} was overwritten while it was in use. Start again, and replace "
                    "a model with mv, not cp"
                )

    def damaged(self, cause: str) -> FormatError:
        return FormatError(f"{self.path} is damaged: {cause}")


def write_model_file(
    path: PathLike | BinaryIO,
    meta: dict[str, Any],
    tensors: dict[str, np.ndarray],
    mode: int = 0o666,
) -> None:
    """Write to a path, atomically, or to an open file. The same content gives the same bytes."""
    # With the widest types first, every tensor is aligned.
    names = sorted(tensors, key=lambda name: (-tensors[name].itemsize, name))
    header = _header(meta, {name: tensors[name] for name in names})
    output = atomic_output(path, mode) if isinstance(path, str | os.PathLike) else nullcontext(path)
    with output as file:
        file.write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
        for name in names:
            _write_tensor(file, np.atleast_1d(tensors[name]))


def _header(meta: dict[str, Any], tensors: dict[str, np.ndarray]) -> bytes:
    ours = json.dumps({"version": FORMAT_VERSION, "meta": meta}, sort_keys=True)
    entries: dict[str, Any] = {"__metadata__": {"w2v": ours}}
    start = 0
    for name, tensor in tensors.items():
        entries[name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": (start, start + tensor.nbytes),
        }
        start += tensor.nbytes
    header = json.dumps(entries, separators=(",", ":")).encode()
    if len(header) + _ALIGNMENT > _MAX_HEADER_BYTES:
        raise FormatError("a model file holds at most 100 MB of settings and attributes")
    return header + b" " * (-(_LENGTH_BYTES + len(header)) % _ALIGNMENT)


def _write_tensor(file: BinaryIO, tensor: np.ndarray) -> None:
    """In pieces, so that a strided table is never copied whole and Ctrl-C is prompt."""
    rows = max(1, _WRITE_BYTES // max(1, tensor[:1].nbytes))
    for start in range(0, len(tensor), rows):
        file.write(np.ascontiguousarray(tensor[start : start + rows]).data)


def starts_like_model(head: bytes) -> bool:
    """Whether a file that starts with these bytes is in the safetensors layout."""
    return head[4:10] == b'\0\0\0\0{"'


def is_model_file(path: PathLike) -> bool:
    """Whether to open `path` with `read_model_file`. A pipe is left unread."""
    if not os.path.isfile(path := os.path.expanduser(path)):
        return False
    with open(path, "rb") as file:
        return starts_like_model(file.read(16))


def wants_mapping(mode: str | None) -> bool:
    """From gensim's `mmap` argument."""
    if mode not in (None, "r", "c"):
        raise SettingError(f'mmap must be None, "r" or "c", not {mode!r}')
    return mode is not None


def read_model_file(path: PathLike, mapped: bool = True) -> ModelFile:
    """Open and check a model file.

    Unless `mapped`, `ModelFile.tensor` returns copies. Those outlive another program's writing
    over the file in place, which a mapped array does not.
    """
    path = os.path.expanduser(path)
    with open(path, "rb") as file:
        head = file.read(32)
        refuse_foreign(path, head)
        if not starts_like_model(head):
            raise NotAModelError(
                f"{path} is not a w2v model file. If it holds word2vec text or binary vectors, "
                "use KeyedVectors.load_word2vec_format"
            )
        if not file.seekable():
            raise FormatError(f"{path} is a pipe; a model must be read from a file")
        content, status = _map(file.fileno()), os.fstat(file.fileno())

    data_start = _LENGTH_BYTES + int.from_bytes(head[:_LENGTH_BYTES], "little")
    _check_length(path, content, data_start)
    try:
        entries = json.loads(content[_LENGTH_BYTES : min(data_start, _MAX_HEADER_BYTES)])
        version, meta = _read_metadata(path, entries.pop("__metadata__", {}))
        tensors = {
            name: _map_tensor(path, content, data_start, entry) for name, entry in entries.items()
        }
    except FormatError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise FormatError(f"{path} is damaged: its header cannot be read ({error})") from error
    return ModelFile(Path(path), version, meta, tensors, mapped, status)


def _map(descriptor: int) -> mmap.mmap:
    """Memory is set aside for edits to a mapping. Where there is too little, it is read-only."""
    try:
        return mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY)
    except OSError as error:
        if error.errno != errno.ENOMEM:
            raise
        return mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)


def _read_metadata(path: PathLike, metadata: dict[str, str]) -> tuple[int, dict[str, Any]]:
    if "w2v" not in metadata:
        raise FormatError(f"{path} is a safetensors file, but not a w2v model")
    ours = json.loads(metadata["w2v"])
    if ours["version"] > FORMAT_VERSION:
        raise FormatError(
            f"{path} has format version {ours['version']}, and this w2v reads up to "
            f"{FORMAT_VERSION}. Upgrade w2v"
        )
    return ours["version"], dict(ours["meta"])


def _map_tensor(
    path: PathLike, content: mmap.mmap, data_start: int, entry: dict[str, Any]
) -> np.ndarray:
    dtype, shape, (start, end) = _DTYPES[entry["dtype"]], entry["shape"], entry["data_offsets"]
    if not all(isinstance(number, int) and number >= 0 for number in (*shape, start, end)):
        raise ValueError("a size is not a whole number")
    if math.prod(shape) * dtype.itemsize != end - start:
        raise ValueError(f"a tensor of shape {shape} cannot have {end - start:,} bytes")
    _check_length(path, content, data_start + end)
    return np.frombuffer(content, dtype, math.prod(shape), data_start + start).reshape(shape)


def _check_length(path: PathLike, content: mmap.mmap, needed: int) -> None:
    if len(content) < needed:
        raise FormatError(
            f"{path} is truncated: it has {len(content):,} bytes, and its header promises at "
            f"least {needed:,}"
        )


def encode_keys(keys: list[Key]) -> np.ndarray:
    """The bytes of a JSON list, which tells 7 from "7" and holds any string."""
    try:
        text = json.dumps(keys, ensure_ascii=False, separators=(",", ":"), default=int)
    except ValueError as error:
        raise FormatError("a model file holds integer keys of up to 4,300 digits") from error
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def decode_keys(encoded: np.ndarray) -> list[Key] | None:
    """The reverse of `encode_keys`, or None if the bytes are not a list of keys."""
    try:
        text = str(encoded.data, "utf-8", "surrogatepass")
        keys = json.loads(text, object_hook=lambda huge: int(huge["hex"], 16))  # from version 1
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return keys if isinstance(keys, list) and set(map(type, keys)) <= {str, int} else None


def refuse_foreign(path: PathLike, head: bytes) -> None:
    """Raise if `head`, the start of the file, shows it to be of a kind that w2v does not read."""
    if not head:
        raise FormatError(f"{path} is empty")
    for signature, description in _SIGNATURES.items():
        if head.startswith(signature):
            raise FormatError(f"{path} is {description}")

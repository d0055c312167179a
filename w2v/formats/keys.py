"""Keys as the model file keeps them, and as one line of text."""

import json
import re

import numpy as np

from w2v.aliases import Key

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_DECIMAL_BITS = 2000  # Python may refuse to print or parse longer integers in decimal


def encode_keys(keys: list[Key]) -> np.ndarray:
    """The bytes of a JSON list, which tells 7 from "7" and holds any string."""
    listed = [key if isinstance(key, str) else _encode_integer(int(key)) for key in keys]
    text = json.dumps(listed, ensure_ascii=False, separators=(",", ":"))
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def _encode_integer(key: int) -> int | dict[str, str]:
    return key if key.bit_length() < _DECIMAL_BITS else {"hex": hex(key)}


def decode_keys(encoded: np.ndarray) -> list[Key] | None:
    """The reverse of `encode_keys`, or None if the bytes are not a list of keys."""
    try:
        text = str(encoded.data, "utf-8", "surrogatepass")
        keys = json.loads(text, object_hook=lambda huge: int(huge["hex"], 16))
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return keys if isinstance(keys, list) and set(map(type, keys)) <= {str, int} else None


def one_line(key: Key) -> str:
    """The key for people to read: tabs, line ends, controls and blanks appear as escapes."""
    text = str(key)
    if not text.replace("\ufeff", "").strip():
        return ascii(text)
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)

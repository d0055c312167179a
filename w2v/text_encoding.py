"""Checks the name of an encoding, for corpora and for vector files alike."""

import codecs

from w2v.errors import SettingError


def codec_name(encoding: str, errors: str = "strict") -> str:
    """The encoding's standard name, once it and the error handler are known to exist."""
    try:
        codecs.lookup_error(errors)
    except LookupError as error:
        raise SettingError(str(error)) from error
    try:
        "a".encode(encoding)  # a lookup alone would accept "hex"
    except (LookupError, TypeError, ValueError):
        raise SettingError(
            "encoding must be one that Python knows, such as utf-8, cp1252 or utf-16, "
            f"not {encoding!r}"
        ) from None
    return codecs.lookup(encoding).name

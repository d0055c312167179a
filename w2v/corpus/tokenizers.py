"""What a token is. `tokenize` is the definition; the compiled splitter must agree with it."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable

from w2v.base.keys import Key
from w2v.errors import SettingError

TOKENIZERS = ("whitespace", "words")
CUSTOM = "custom"  # what a model file says of a tokenizer that was a function

Tokenizer = str | Callable[[str], Iterable[Key]]

# The kinds of character that `words` tells apart.
GAP, LETTER, DIGIT, MARK, JOINER, POINT = range(6)

JOINERS = "'’-\u2010\u2011_\u00ad\u200c\u200d"  # the last three: soft hyphen, ZWNJ and ZWJ
POINTS = ".,"
DOTTED_I = "İ".lower()  # an i with a second dot, which nobody types

# A word, as a pattern over the initials of its characters' kinds.
_INITIALS = " LDMJP"
_WORD = re.compile(r"[LD](?:[LDM]|J(?=[LD])|(?<=D)P(?=D))*")
_PLAIN_TYPOGRAPHY = str.maketrans("’\u2010\u2011", "'--", "\u00ad")


def tokenize(text: str, tokenizer: str) -> list[str]:
    """The tokens of `text`, in NFC.

    `whitespace` splits as `str.split` does. `words` keeps runs of letters, digits and their marks,
    in lower case, whole across an inner apostrophe, hyphen or decimal point.
    """
    check_tokenizer(tokenizer)
    if tokenizer == "whitespace":
        return unicodedata.normalize("NFC", text).split()
    return [normal_form(word, tokenizer) for word in spelled_words(text)]


def spelled_words(text: str) -> list[str]:
    """What `words` cuts out of a text, in the case that it has there."""
    text = unicodedata.normalize("NFC", text)
    kinds = "".join(map(_initial, text))
    return [text[slice(*word.span())] for word in _WORD.finditer(kinds)]


def normal_form(spelling: str, tokenizer: str) -> str:
    """The key for a token that has been cut out of its text."""
    token = unicodedata.normalize("NFC", spelling)
    if tokenizer == "whitespace":
        return token
    if token.isascii():
        return token.lower()
    token = token.lower().translate(_PLAIN_TYPOGRAPHY)
    while DOTTED_I in token:
        token = token.replace(DOTTED_I, "i")
    # Lower case can compose where upper case could not: J + caron has no single form, but ǰ has.
    return unicodedata.normalize("NFC", token)


def kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Nd":
        return DIGIT
    if category[0] in "LN":
        return LETTER
    if category[0] == "M":
        return MARK
    return JOINER if character in JOINERS else POINT if character in POINTS else GAP


def check_tokenizer(tokenizer: str) -> None:
    if tokenizer == CUSTOM:
        raise SettingError(
            "this model's text was split by a function, which a model file cannot hold. In Python, "
            "give it lists of tokens, or assign the function to wv.tokenize"
        )
    if tokenizer not in TOKENIZERS:
        raise SettingError(f"the tokenizer must be whitespace or words, not {tokenizer!r}")


@functools.cache
def _initial(character: str) -> str:
    return _INITIALS[kind_of(character)]

"""The types that every part speaks of."""

import os

Key = str | int  # a word or a tag
PathLike = str | os.PathLike[str]

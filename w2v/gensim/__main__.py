"""`python -m w2v.gensim SCRIPT [ARG...]` runs a script as Python would, with gensim replaced."""

import builtins
import os
import sys
import types
from pathlib import Path

from w2v.gensim import replace_gensim

USAGE = """Usage: python -m w2v.gensim SCRIPT [ARG...]

Run a script that was written for gensim on w2v, whether or not gensim is installed."""


def main() -> None:
    if sys.argv[1:2] in (["-h"], ["--help"]):
        return print(USAGE)
    try:
        source = (script := Path(sys.argv[1]).absolute()).read_bytes()
    except (IndexError, OSError) as error:
        cause = f"\n\nError: {sys.argv[1]}: {error.strerror}" if isinstance(error, OSError) else ""
        print(USAGE + cause, file=sys.stderr)
        sys.exit(2)
    del sys.argv[0]
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(script.resolve())
    replace_gensim()

    # runpy would put this module back when the script's last line has run, before its threads end.
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(__file__=str(script), __builtins__=builtins)
    exec(compile(source, script, "exec"), vars(module))


if __name__ == "__main__":
    main()

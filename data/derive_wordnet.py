"""Writes wordnet.txt.xz from WordNet's database: each synset's words and gloss on a line.

apt-get install wordnet-base
python data/derive_wordnet.py /usr/share/wordnet data/wordnet.txt.xz
"""

import argparse
import lzma
import re
from collections.abc import Iterator
from pathlib import Path

PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
POSITION_MARKER = re.compile(r"\((a|p|ip)\)$")  # where an adjective may stand, as in galore(ip)
TOKEN = re.compile(r"[a-z0-9]+")


def synsets(database: Path) -> Iterator[list[str]]:
    """A record is: offset, file, type, word count in hex, (word, id) pairs, pointers | gloss."""
    for part_of_speech in PARTS_OF_SPEECH:
        for record in (database / f"data.{part_of_speech}").read_text("ascii").splitlines():
            if record.startswith(" "):  # the licence
                continue
            head, _, gloss = record.partition(" | ")
            _, _, _, count, *rest = head.split()
            words = [POSITION_MARKER.sub("", word) for word in rest[: 2 * int(count, 16) : 2]]
            yield TOKEN.findall(" ".join([*words, gloss]).lower())


def main() -> None:
    parser = argparse.ArgumentParser(description="Derive the sample corpus from WordNet 3.0.")
    parser.add_argument("database", type=Path, help="the folder that holds data.noun")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    text = "".join(" ".join(tokens) + "\n" for tokens in synsets(arguments.database))
    arguments.output.write_bytes(lzma.compress(text.encode(), preset=9))


if __name__ == "__main__":
    main()

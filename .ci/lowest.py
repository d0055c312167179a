"""Prints pip constraints that pin each package to the lowest version that pyproject.toml allows."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
if not project["requires-python"].endswith("{}.{}".format(*sys.version_info)):
    print("Only the oldest Python has wheels of the lowest versions: using others", file=sys.stderr)
    sys.exit()
extras = project["optional-dependencies"].values()
for requirement in [*project["dependencies"], *(each for extra in extras for each in extra)]:
    if floor := re.match(r"([\w.-]+)[^;]*?>=([\d.]+)[^;]*(;.*)?", requirement):
        print(f"{floor[1]}=={floor[2]}{floor[3] or ''}")

"""Draws docs/speed-accuracy.png from the tables in docs/.

python -m benchmarks.chart
"""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import MODES

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = dict(zip(MODES, ("#1f61a8", "#c2410c", "#15803d", "#9d1fae"), strict=True))
MARKERS = {"gensim, 16 cores": "s", "w2v on an H200": "o", "w2v at its default rate": "*"}


def cells(page: str, section: str, start: str) -> list[str]:
    """The rest of the first table row in that section which begins with `start`."""
    text = (DOCS / page).read_text(encoding="utf-8").split(f"## {section}\n")[1]
    line = next(line for line in text.splitlines() if line.startswith(f"| {start}"))
    return line.strip("| ").split(" | ")[1:]


def points(mode: str) -> list[tuple[float, float]]:
    """(M words/s, analogies), in the order of MARKERS."""

    def gpu_speed(case: str) -> float:
        return float(
            cells("performance.md", "Training on the GPU", f"{case} |")[0].replace(",", "")
        )

    ours, theirs = cells("performance.md", "Accuracy", f"wiki18m | {mode}")[1].split()
    gensim_speed = float(cells("performance.md", "Training on the CPU", f"16 threads, {mode}")[1])
    found = [(gensim_speed, float(theirs.strip("()"))), (gpu_speed(mode), float(ours))]
    if mode.endswith("NS"):
        score = float(cells("settings.md", "Rates", f"**{mode}")[0])
        found.append((gpu_speed(f"{mode}, default rate"), score))
    return found


def main() -> None:
    figure = Figure((8, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlim=(0.2, 3000), ylim=(20, 37))
    for mode, colour in COLOURS.items():
        found = points(mode)
        axes.plot(*zip(*found, strict=True), color=colour, linewidth=1, alpha=0.4)
        for point, marker in zip(found, MARKERS.values(), strict=False):
            axes.plot(*point, marker, color=colour, markersize=13 if marker == "*" else 7)
        axes.annotate(mode, found[0], (0, 7), textcoords="offset points", color=colour)
    for label, marker in MARKERS.items():
        axes.plot([], marker, color="0.3", label=label, markersize=11 if marker == "*" else 7)
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
    axes.set(xlabel="Million words a second", ylabel="Analogies answered on wiki18m, %")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(DOCS / "speed-accuracy.png", dpi=110)


if __name__ == "__main__":
    main()

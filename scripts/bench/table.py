"""Which rows to run, and how they are printed."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from timing import Cost


@dataclass
class Result:
    """`figure` is what the target bounds: a floor for a ratio of speeds, or else a ceiling."""

    ours: Cost
    against: str
    other: Cost | None
    figure: float
    unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None

    def misses(self) -> bool:
        return self.figure < (self.at_least or 0) or self.figure > (self.at_most or self.figure)


@dataclass
class Row:
    name: str
    run: Callable[[], Result]
    quick: bool = False


def race(ours: Cost, rivals: dict[str, Cost], target: float) -> Result:
    name = min(rivals, key=lambda name: rivals[name].cpu_s)
    return Result(ours, name, rivals[name], rivals[name].cpu_s / ours.cpu_s, at_least=target)


def describe(rate: int, seconds: float, piped: bool) -> str:
    return f"{rate / 1000:g}k {seconds:g}s {'pipe' if piped else 'file'}"


def print_line(*cells: str) -> None:
    print(
        "{:44} {:>8} {:>5}  {:12} {:>8} {:>5}  {:>10} {:>7} {}".format(*cells).rstrip(), flush=True
    )


def cost_cells(cost: Cost | None) -> tuple[str, str]:
    return (f"{cost.cpu_s:.4f}", f"{cost.peak_mb:.0f}") if cost else ("", "")


def run_rows(rows: list[Row], pattern: str) -> int:
    """Returns the exit status, which tells whether all could be run, not how fast."""
    chosen = [
        row for row in rows if (row.quick if pattern == "quick" else re.search(pattern, row.name))
    ]
    missed = failed = 0
    print_line("job", "CPU s", "MB", "against", "CPU s", "MB", "figure", "target", "")
    for row in chosen:
        try:
            result = row.run()
        except RuntimeError as error:
            print(f"{row.name}: FAILED: {error}", flush=True)
            failed += 1
            continue
        target = (
            f">={result.at_least:g}"
            if result.at_least
            else f"<={result.at_most:g}"
            if result.at_most
            else ""
        )
        missed += result.misses()
        print_line(
            row.name,
            *cost_cells(result.ours),
            result.against,
            *cost_cells(result.other),
            f"{result.figure:.2f}{result.unit}",
            target,
            "MISSED" if result.misses() else "",
        )
    print(f"{len(chosen)} rows, {missed} missed their targets, {failed} failed to run")
    return int(failed > 0 or not chosen)

"""What every experiment needs: running the programs, their files, and tables and plots."""

import json
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from matplotlib.figure import Figure
from numpy.typing import NDArray

Samples = NDArray[np.float64]


class ToolFailure(Exception):
    """A program exited with an error; the text holds the command and its message."""


def decibels(power: Any) -> Any:
    return 10 * np.log10(np.asarray(power) + 1e-30)


class Lab:
    """Commands run in a scratch folder, to which all file names but those of results refer."""

    def __init__(self, programs: Path, scratch: Path, results: Path) -> None:
        self.programs, self.scratch, self.results = programs, scratch, results
        results.mkdir(parents=True, exist_ok=True)

    def run(self, command: str) -> None:
        tool, *arguments = shlex.split(command)
        done = subprocess.run(
            [self.programs / tool, *arguments], cwd=self.scratch, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            raise ToolFailure(f"{command}: {done.stderr.strip()}")

    def converges(self, command: str) -> bool:
        """As run, where divergence is a result and not a failure."""
        try:
            self.run(command)
        except ToolFailure as failure:
            if "diverge" not in str(failure):
                raise
            return False
        return True

    def put(self, name: str, samples: Samples, rate_hz: int) -> None:
        soundfile.write(self.scratch / name, samples, rate_hz, subtype="FLOAT")

    def get(self, name: str) -> Samples:
        samples: Samples = soundfile.read(self.scratch / name)[0]
        return samples

    def noise(self, kind: str, frames: int, rate_hz: int, seed: int) -> Samples:
        """Noise of unit variance from sig-gen; `kind` may have options after it."""
        self.run(f"sig-gen {kind} --level 0 --rate {rate_hz} --length {frames / rate_hz} "
                 f"--seed {seed} -o noise.wav")
        return self.get("noise.wav")

    def report(self, name: str) -> Any:
        return json.loads((self.scratch / name).read_text())

    def table(self, name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Write NAME.tsv, and print it in columns. Floats keep four significant digits."""
        lines = [[f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row]
                 for row in (header, *rows)]
        text = "".join("\t".join(line) + "\n" for line in lines)
        (self.results / f"{name}.tsv").write_text(text)
        widths = [max(map(len, column)) for column in zip(*lines)]
        for line in lines:
            print("  ".join(cell.ljust(width) for cell, width in zip(line, widths)).rstrip())
        print(flush=True)

    @contextmanager
    def plot(self, name: str, x_label: str, y_label: str) -> Iterator[Any]:
        """Give matplotlib axes, and afterwards write NAME.png with a legend of any labels."""
        figure = Figure(figsize=(8, 5), layout="constrained")
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        axes.grid(alpha=0.3)
        yield axes
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize="small")
        figure.savefig(self.results / f"{name}.png", dpi=110)

"""Rerun the published experiments through the shipped programs.

Usage: experiments BUILD [NAME]...

Each module here but lab.py is one experiment, with a function run(lab). Its tables and plots go
to BUILD/experiments/NAME, and the tables to standard output too.
"""

import importlib
import sys
import tempfile
from pathlib import Path

from lab import Lab, ToolFailure


def main(arguments: list[str]) -> int:
    known = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"lab"})
    if not arguments or not set(arguments[1:]) <= set(known):
        print(f"usage: experiments BUILD [{'|'.join(known)}]...", file=sys.stderr)
        return 2
    build = Path(arguments[0]).resolve()
    for name in arguments[1:] or known:
        experiment = importlib.import_module(name)
        print(f"== {name}: {str(experiment.__doc__).splitlines()[0]}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                experiment.run(Lab(build / "bin", Path(scratch), build / "experiments" / name))
            except ToolFailure as failure:
                print(f"experiments: {name}: {failure}", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

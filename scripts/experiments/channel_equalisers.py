"""Lai, Erdogmus and Principe's channel inversion, by each method of eq-inverse.

The paper shows its channel only in a plot, and inverts it with one Kautz pair. CHANNEL stands in
for it. The error is the energy by which channel and equaliser in series miss a pulse, at the best
gain, so it is that for white input.
"""

import numpy as np
from kautz_training import CHANNEL
from lab import Lab, Samples, decibels

RATE_HZ = 16000

WHOLE_BAND = "--band 0:8000 --max-boost 40 --smoothing 48 -n 4096"
DESIGNS = [(f"{method}, {taps} taps", f"--method {method} -n {taps} --delay 0 --delta 0")
           for taps in (4, 16, 64) for method in ("ls", "kirkeby", "fxlms", "adjoint")]
DESIGNS += [(f"kautz, {pairs} pairs", f"--method kautz --pairs {pairs} {WHOLE_BAND}")
            for pairs in (8, 32)]
DESIGNS += [("magnitude, 4096 taps", WHOLE_BAND)]


def error_db(series: Samples) -> float:
    return float(decibels(np.sum(series[1:] ** 2) / np.sum(series**2)))


def run(lab: Lab) -> None:
    lab.put("channel.wav", np.array(CHANNEL), RATE_HZ)
    rows: list[list[object]] = [["none", error_db(np.array(CHANNEL))]]
    for name, options in DESIGNS:
        lab.run(f"eq-inverse channel.wav {options} -o filter.wav")
        rows.append([name, error_db(np.convolve(CHANNEL, lab.get("filter.wav")))])
    lab.table("errors", ["equaliser", "error_db"], rows)

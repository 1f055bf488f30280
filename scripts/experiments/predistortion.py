"""Uncini, Example 7.1: predistortion by filtered-x LMS with an online path estimate.

The text gives no complete settings. Here each path is 32 taps of noise under exp(-0.1 n), of unit
energy; the filter has 128 taps and a delay of 40; and the step is 0.001 on unit-variance noise.
"""

import numpy as np
from lab import Lab, Samples, decibels

RATE_HZ, PATHS, PATH_TAPS, TAPS, DELAY, STEP = 8000, 50, 32, 128, 40, 0.001

# eq-inverse divides --mu by the energy of the filtered reference, which is TAPS here.
METHODS = {"fxlms": f"--mu {STEP * TAPS}", "adjoint": f"--mu {STEP * TAPS}", "ls": ""}


def corrected(lab: Lab, path: Samples, method: str) -> Samples:
    """The path in series with its inverse, at the gain of the design."""
    onset = int(np.argmax(np.abs(path) >= 0.1 * np.abs(path).max()))  # --delay counts from here
    lab.put("path.wav", path, RATE_HZ)
    lab.run(f"eq-inverse path.wav --method {method} {METHODS[method]} -n {TAPS}"
            f" --delay {DELAY - onset} --delta 0 --report report.json -o filter.wav")
    scaling_db = lab.report("report.json")["speakers"][0]["scaling_db"]
    return np.convolve(path, lab.get("filter.wav") * 10 ** (-scaling_db / 20))


def run(lab: Lab) -> None:
    paths = np.random.default_rng(1).standard_normal((PATHS, PATH_TAPS))
    paths *= np.exp(-0.1 * np.arange(PATH_TAPS))
    paths /= np.linalg.norm(paths, axis=1, keepdims=True)
    rows: list[list[object]] = [["published (fxlms)", "yes", "nearly 1", "-", "-"]]
    with lab.plot("pulse", "sample", "first path in series with its inverse") as axes:
        for method in METHODS:
            results = np.array([corrected(lab, path, method) for path in paths])
            pulse = np.arange(results.shape[1]) == DELAY
            deviation_db = decibels(np.sum((results - pulse) ** 2, axis=1))
            at_delay = np.sum(np.abs(results).argmax(axis=1) == DELAY)
            rows.append([method, f"{at_delay}/{PATHS}", float(np.median(results[:, DELAY])),
                         float(np.median(deviation_db)), float(deviation_db.max())])
            axes.plot(results[0], label=method)
    header = ["method", "peak_at_40", "median_height", "median_deviation_db", "worst_deviation_db"]
    lab.table("pulse", header, rows)

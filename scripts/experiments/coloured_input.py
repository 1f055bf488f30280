"""Uncini, Fig. 7.11: long filters when the input turns from white to coloured.

Halfway, the input becomes AR(1) noise with a pole at 0.95 and the system of 1024 taps is drawn
anew. The noise is at -50 dB. The chapter has FDAF barely affected by colour, and 50 times faster
than LMS and 400 times faster than APA in MATLAB. The times here include reading and writing.
"""

import resource

import numpy as np
from lab import Lab, Samples, decibels
from scipy import signal

RATE_HZ = 16000
TAPS = 1024
HALF_FRAMES = 51200
RUNS = 10
NOISE_POWER = 1e-5

METHODS = [
    "--algo nlms --mu 0.5",
    "--algo apa --mu 0.15 --param order=4",
    "--algo fdaf --mu 0.8 --lambda 0.5",
    "--algo fdaf --mu 0.8 --lambda 0.9",
    "--algo ufdaf --mu 0.8 --lambda 0.9",
    "--algo pfdaf --mu 0.8 --lambda 0.9 --param block=128 --param constrain=8",
]


def write_signals(lab: Lab, seed: int) -> None:
    random = np.random.default_rng(seed)
    x = np.concatenate([lab.noise(kind, HALF_FRAMES, RATE_HZ, 2 * seed + half)
                        for half, kind in enumerate(("white", "ar1 --pole 0.95"))])
    before, after = (signal.oaconvolve(x, system / np.linalg.norm(system))[:len(x)]
                     for system in random.standard_normal((2, TAPS)))
    d = np.concatenate([before[:HALF_FRAMES], after[HALF_FRAMES:]])
    lab.put("x.wav", x, RATE_HZ)
    lab.put("d.wav", d + np.sqrt(NOISE_POWER) * random.standard_normal(len(d)), RATE_HZ)


def cpu_of_children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def frames_to_converge(curve: Samples) -> object:
    below = np.flatnonzero(curve < 1e-4)
    return TAPS * below[0] if len(below) else "never"


def run(lab: Lab) -> None:
    curves = {options: np.zeros(2 * HALF_FRAMES // TAPS) for options in METHODS}
    cpu_s = dict.fromkeys(METHODS, 0.0)
    for seed in range(RUNS):
        write_signals(lab, seed)
        for options in METHODS:
            start_s = cpu_of_children_s()
            lab.run(f"lsq-solve {options} -n {TAPS} -r x.wav d.wav --residual e.wav")
            cpu_s[options] += cpu_of_children_s() - start_s
            curves[options] += np.mean(lab.get("e.wav").reshape(-1, TAPS) ** 2, axis=1) / RUNS
    lab.table("fig7.11", ["options", "white_frames_to_-40_db", "coloured", "final_db", "cpu_ms"], [
        [options, *map(frames_to_converge, np.split(curve, 2)), decibels(curve[-4:].mean()),
         1000 * cpu_s[options] / RUNS] for options, curve in curves.items()])
    with lab.plot("fig7.11", "Frame", "Mean squared error (dB)") as axes:
        for options, curve in curves.items():
            axes.plot(TAPS * np.arange(len(curve)), decibels(curve), label=options)

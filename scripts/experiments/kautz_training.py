"""Lai, Erdogmus and Principe: how often each trainer of one Kautz pair finds the best pole.

Tables 1 and 2 identify a fourth-order system from white noise; the last table inverts a channel
from speech. The paper gives no step sizes, so several are tried. It shows its channel only in a
plot, so a short minimum-phase one stands in, and a synthetic voice stands in for its speech.
"""

from dataclasses import dataclass

import numpy as np
from lab import Lab, Samples, decibels
from scipy import signal

RATE_HZ = 16000
TAPS = 1000
DENOMINATOR = [1, -2.6918, 3.5992, -2.4466, 0.8288]
NUMERATOR = [0.089, -0.219, 0.286, -0.219, 0.089]
# With one more digit in three places, the error has the second minimum that the paper describes.
LONGER_NUMERATOR = [0.089, -0.2199, 0.2866, -0.2199, 0.089]
CHANNEL = [1, -0.6, 0.5, 0, 0.2]
IDENTIFICATION_STARTS = 200
INVERSION_STARTS = 100

# Options, and the published percentage of starts that reach the global minimum.
IDENTIFIERS = {
    "--algo lms --mu 0.01": "48",
    "--algo lms --mu 0.03": "48",
    "--algo lms-sas --mu 0.015": "58",
    "--algo lms-sas --mu 0.03": "58",
    "--algo nlms --mu 0.05 --delta 1e-6": "96",
    "--algo nlms --mu 0.3 --delta 5": "96",
    "--algo itl --mu 0.2 --param window=1": "100",
    "--algo itl --mu 0.3 --param window=2": "100",
    "--algo itl --mu 0.5 --param window=8": "100",
    "--algo itl --mu 1 --param form=one-sided --param window=4": "-",
    "--algo itl --mu 2 --param form=one-sided --param window=8": "-",
    "--algo itl --mu 3 --param form=one-sided --param window=12": "-",
    "--algo hybrid --mu 2 --param form=one-sided --param window=8": "-",
    "--algo ls": "-",
    "--algo nlms": "-",
    "--algo itl": "-",
    "--algo hybrid": "-",
}
BEST_ITL = "--algo itl --mu 2 --param form=one-sided --param window=8"

# Options, and the published percentage of starts that miss.
INVERTERS = {
    "--algo nlms --mu 0.01 --delta 0.01": "12",
    "--algo nlms --mu 0.1 --delta 0.01": "12",
    "--algo nlms --mu 0.3 --delta 0.01": "12",
    "--algo itl --mu 0.3 --param window=8": "4",
    "--algo itl --mu 1 --param window=8": "4",
    "--algo itl --mu 2 --param window=8": "4",
    "--algo ls": "-",
}


@dataclass
class Fit:
    pole: complex
    weights: list[float]
    taps: Samples
    reduction_db: float


def fit(lab: Lab, options: str, seed: int) -> Fit:
    """One pair from x.wav to d.wav. A run that diverges has no pole and no taps."""
    if not lab.converges(f"lsq-solve --model kautz --pairs 1 -n {TAPS} {options} --seed {seed} "
                         "-r x.wav d.wav -o w.wav --report report.json"):
        return Fit(complex(np.nan, np.nan), [], np.zeros(TAPS), 0)
    report = lab.report("report.json")
    pair = report["kautz"][0]["pairs"][0]
    return Fit(complex(*pair["pole"]), pair["weights"], lab.get("w.wav"), report["reduction_db"])


def excite(lab: Lab, numerator: list[float], frames: int, seed: int) -> Samples:
    """Write white noise and the system's output; return its impulse response."""
    x = lab.noise("white", frames, RATE_HZ, seed)
    lab.put("x.wav", x, RATE_HZ)
    lab.put("d.wav", signal.lfilter(numerator, DENOMINATOR, x), RATE_HZ)
    response: Samples = signal.lfilter(numerator, DENOMINATOR, signal.unit_impulse(TAPS))
    return response


def least_error(response: Samples, poles: Samples) -> Samples:
    """The response's energy outside the span of Re p^n and Im p^n, for each pole p."""
    overlap = np.polyval(response[::-1], poles)
    size, skew = 1 / (1 - abs(poles) ** 2), 1 / (1 - poles ** 2)
    inside = 2 * (size * abs(overlap) ** 2 - (skew * overlap.conj() ** 2).real)
    error: Samples = response @ response - inside / (size ** 2 - abs(skew) ** 2)
    return error


def global_minimum(lab: Lab) -> tuple[Samples, Fit]:
    rows = []
    for name, numerator in (("longer", LONGER_NUMERATOR), ("printed", NUMERATOR)):
        response = excite(lab, numerator, 1000000, 0)
        best = fit(lab, "--algo ls", 0)
        rows.append([name, f"{best.pole:.4f}", *best.weights, np.sum((best.taps - response) ** 2)])
    lab.table("minimum", ["numerator", "pole", "w0", "w1", "mse"], rows)
    return response, best


def plot_endings(lab: Lab, response: Samples, fits: dict[str, list[Fit]]) -> None:
    grid = np.linspace(0.01, 0.99, 150)[:, None] * np.exp(1j * np.linspace(0.01, 3.13, 300))
    with lab.plot("endings", "Real part of the pole", "Imaginary part") as axes:
        axes.contour(grid.real, grid.imag, least_error(response, grid), 14, colors="0.7",
                     linewidths=0.6)
        for options in [list(IDENTIFIERS)[i] for i in (0, 4, 8, 10, 13)]:
            poles = np.array([ending.pole for ending in fits[options]])
            axes.plot(poles.real, poles.imag, ".", markersize=4, label=options)
        axes.set(aspect="equal", title="Where the pole ends, over contours of the least MSE")


def tabulate_norms(lab: Lab, response: Samples, best: Fit, trained: list[Fit]) -> None:
    orders = [1, 2, 3, 4, 10, np.inf]

    def norms(models: list[Samples]) -> list[float]:
        errors = (response - np.array(models))[:, :100]
        return [float(np.median(np.linalg.norm(errors, order, axis=1))) for order in orders]

    lab.table("table2", ["model", *(f"L{order}" for order in orders)], [
        ["mse, published", 0.94, 0.29, 0.24, 0.22, 0.22, 0.22],
        ["itl, published", 1.59, 0.37, 0.26, 0.22, 0.18, 0.17],
        ["mse", *norms([best.taps])],
        ["itl, one-sided", *norms([ending.taps for ending in trained])],
        ["no model", *norms([np.zeros(TAPS)])],
    ])


def identify(lab: Lab) -> None:
    response, best = global_minimum(lab)
    fits: dict[str, list[Fit]] = {options: [] for options in IDENTIFIERS}
    for seed in range(IDENTIFICATION_STARTS):
        excite(lab, NUMERATOR, 40000, seed + 1)
        for options, endings in fits.items():
            endings.append(fit(lab, options, seed))
    lab.table("table1", ["options", "published_percent", "hit_percent", "median_mse"], [
        [options, IDENTIFIERS[options],
         100 * np.mean([abs(ending.pole - best.pole) < 0.04 for ending in endings]),
         np.median([np.sum((ending.taps - response) ** 2) for ending in endings])]
        for options, endings in fits.items()])
    tabulate_norms(lab, response, best, fits[BEST_ITL])
    plot_endings(lab, response, fits)


def synthetic_voice(syllables: int, frames_each: int) -> Samples:
    """Gliding pulses, or noise in every fourth syllable, through three random formants."""
    random = np.random.default_rng(1)
    pieces = []
    for syllable in range(syllables):
        first_hz, last_hz = random.uniform(100, 180, 2)
        cycles = np.cumsum(np.linspace(first_hz, last_hz, frames_each)) / RATE_HZ
        sound = np.diff(np.floor(cycles), prepend=0)
        bands_hz = [(300, 800), (900, 2200), (2400, 3200)]
        if syllable % 4 == 3:
            sound, bands_hz = random.standard_normal(frames_each), [(3500, 6000)]
        for band_hz in bands_hz:
            pole = 0.97 * np.exp(2j * np.pi * random.uniform(*band_hz) / RATE_HZ)
            sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]), sound)
        pieces.append(sound / sound.std() * random.uniform(0.3, 1) * np.hanning(frames_each))
    voice: Samples = np.concatenate(pieces)
    return voice / voice.std()


def invert(lab: Lab) -> None:
    voice = synthetic_voice(12, 2500)
    heard = signal.lfilter(CHANNEL, 1, voice)
    lab.put("x.wav", heard, RATE_HZ)
    lab.put("d.wav", voice, RATE_HZ)
    best = fit(lab, "--algo ls", 0)
    lab.table("inverse", ["pole", "w0", "w1", "error_db", "unequalised_db"], [
        [f"{best.pole:.3f}", *best.weights, -best.reduction_db,
         float(decibels(np.mean((voice - heard) ** 2)))]])
    lab.table("inversion", ["options", "published_miss_percent", "miss_percent"], [
        [options, published,
         100 * np.mean([not abs(fit(lab, options, seed).pole - best.pole) < 0.1
                        for seed in range(INVERSION_STARTS)])]
        for options, published in INVERTERS.items()])
    with lab.plot("inversion", "Frequency (Hz)", "Gain (dB)") as axes:
        for label, taps in (("channel", CHANNEL), ("equalised", np.convolve(CHANNEL, best.taps))):
            hz, gain = signal.freqz(taps, fs=RATE_HZ)
            axes.plot(hz, decibels(abs(gain) ** 2), label=label)


def run(lab: Lab) -> None:
    identify(lab)
    invert(lab)

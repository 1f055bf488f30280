"""Uncini's Examples 7.2 and 7.3: tonal noise control by filtered-x and adjoint LMS.

Ten tones pass through random 800-tap paths. The controller's estimate of the secondary path comes
from 2 s of NLMS. The book publishes curves and no figures: both algorithms remove the tones, and
behave alike. The step is mu / (M var(xf)).
"""

import numpy as np
from lab import Lab, Samples, decibels
from scipy.signal import butter, fftconvolve, sosfilt

RATE_HZ = 8000
PATH_TAPS = 800
TAPS = 512
SECONDS = 10
DRAWS = 20
SENSOR_NOISE_DB = -40
STEPS = (0.002, 0.005, 0.02)
PLOTTED = ("fxlms 0.005", "adjoint 0.005", "auto", "fxls")


def random_path(random: np.random.Generator, band_hz: tuple[int, int], delay: int) -> Samples:
    count = PATH_TAPS - delay
    decaying = random.standard_normal(count) * np.exp(-0.01 * np.arange(count))
    band_pass = butter(4, band_hz, "bandpass", fs=RATE_HZ, output="sos")
    path = np.pad(sosfilt(band_pass, decaying), (delay, 0))
    return np.asarray(path / np.linalg.norm(path))


def through(signal: Samples, path: Samples) -> Samples:
    return np.asarray(fftconvolve(signal, path)[: len(signal)])


def identify(lab: Lab, random: np.random.Generator, secondary: Samples) -> Samples:
    probe = 0.1 * random.standard_normal(2 * RATE_HZ)
    heard = through(probe, secondary)
    noise = heard.std() * 10 ** (SENSOR_NOISE_DB / 20) * random.standard_normal(len(probe))
    lab.put("probe.wav", probe, RATE_HZ)
    lab.put("heard.wav", heard + noise, RATE_HZ)
    lab.run(f"lsq-solve --algo nlms --mu 0.5 -n {PATH_TAPS} -r probe.wav heard.wav -o estimate.wav")
    return lab.get("estimate.wav")


def draw(lab: Lab, seed: int) -> dict[str, str]:
    """Write the files of one draw, and return the command for each controller."""
    random = np.random.default_rng(seed)
    primary, secondary = random_path(random, (50, 3000), 20), random_path(random, (30, 1000), 7)
    time_s = np.arange(SECONDS * RATE_HZ) / RATE_HZ
    turns = np.outer(time_s, random.uniform(50, 720, 10)) + random.random(10)
    noise = 0.02 * np.sin(2 * np.pi * turns).sum(axis=1)
    for name, samples in (("primary", primary), ("secondary", secondary), ("noise", noise)):
        lab.put(f"{name}.wav", samples, RATE_HZ)
    energy = TAPS * through(noise, identify(lab, random, secondary)).var()
    sensor_db = decibels(through(noise, primary).var()) + SENSOR_NOISE_DB
    common = (f"anc-fxlms noise.wav -n {TAPS} --primary primary.wav --secondary secondary.wav "
              f"--estimate estimate.wav --sensor-noise {sensor_db} --seed {seed} "
              "--report report.json --curve curve.tsv -o residual.wav")
    commands = {f"{algo} {mu}": f"{common} --algo {algo} --mu {mu / energy}"
                for mu in STEPS for algo in ("fxlms", "adjoint")}
    return commands | {algo: f"{common} --algo {algo}" for algo in ("auto", "fxls")}


def run(lab: Lab) -> None:
    finals: dict[str, list[float]] = {}
    curves: dict[str, list[Samples]] = {name: [] for name in PLOTTED}
    for seed in range(DRAWS):
        for name, command in draw(lab, seed).items():
            finals.setdefault(name, [])
            if not lab.converges(command):
                continue
            final_db = lab.report("report.json")["final_reduction_db"]
            if final_db > 0:
                finals[name].append(final_db)
                if name in curves:
                    curves[name].append(np.loadtxt(lab.scratch / "curve.tsv", skiprows=1))
    rows = [[name, float(np.median(dbs)) if dbs else "NA", DRAWS - len(dbs)]
            for name, dbs in finals.items()]
    header = ["controller and mu", "median_reduction_db", f"diverged of {DRAWS}"]
    lab.table("reductions", header, rows)
    with lab.plot("learning", "time (s)", "median reduction (dB)") as axes:
        for name, tables in curves.items():
            reductions_db = [table[:, 1] - table[:, 2] for table in tables]
            axes.plot(tables[0][:, 0], np.median(reductions_db, axis=0), label=name)

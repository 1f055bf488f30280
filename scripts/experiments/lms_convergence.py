"""Uncini, Figs. 7.4 to 7.6 and eq. 7.35: how the step and the input's colour govern LMS.

The chapter leaves out most settings. Here the input has unit variance, the noise is at -50 dB,
and the learning curves are means over random systems of 8 taps and unit norm.
"""

import numpy as np
from lab import Lab, Samples, decibels
from scipy import signal

RATE_HZ = 8000
TAPS = 8
RUNS = 200
FRAMES = 8000
NOISE_POWER = 1e-5


def weight_paths(lab: Lab) -> None:
    """Fig. 7.4. A fit of the first n frames gives the weights at time n."""
    system = np.array([0.6, -0.8])
    x = lab.noise("white", 2000, RATE_HZ, 0)
    rows = []
    with lab.plot("fig7.4", "w0", "w1") as axes:
        for mu in (0.005, 0.05):
            path, times = [np.zeros(2)], np.arange(0, 1201, 10) // (1 if mu < 0.01 else 10)
            for frames in times[1:]:
                lab.put("x.wav", x[:frames], RATE_HZ)
                lab.put("d.wav", signal.lfilter(system, 1, x[:frames]), RATE_HZ)
                lab.run(f"lsq-solve --algo lms --mu {mu} -n 2 -r x.wav d.wav -o w.wav")
                path.append(lab.get("w.wav"))
            axes.plot(*np.transpose(path), ".-", label=f"mu {mu}")
            arrival = np.argmax(np.linalg.norm(path - system, axis=1) < 0.1)
            rows.append([mu, times[arrival], round(np.log(0.1) / np.log(1 - mu))])
        axes.plot(*system, "k*", label="system")
    lab.table("fig7.4", ["mu", "frames_to_a_tenth", "theory"], rows)


def learning_curve(lab: Lab, kind: str, mu: float) -> Samples:
    random = np.random.default_rng(0)
    power = np.zeros(FRAMES)
    for x in lab.noise(f"{kind} --channels {RUNS}", FRAMES, RATE_HZ, 1).T:
        system = random.standard_normal(TAPS)
        d = signal.lfilter(system / np.linalg.norm(system), 1, x)
        lab.put("x.wav", x, RATE_HZ)
        lab.put("d.wav", d + np.sqrt(NOISE_POWER) * random.standard_normal(FRAMES), RATE_HZ)
        lab.run(f"lsq-solve --algo lms --mu {mu} -n {TAPS} -r x.wav d.wav --residual e.wav")
        power += lab.get("e.wav") ** 2 / RUNS
    return power


def run(lab: Lab) -> None:
    weight_paths(lab)
    curves = {(kind, mu): learning_curve(lab, kind, mu)
              for kind, mu in (("white", 0.005), ("white", 0.05), ("ar1", 0.005))}
    lab.table("fig7.5", ["mu", "eq_7.35_db", "gaussian_theory_db", "obtained_db"], [
        [mu, decibels(NOISE_POWER * (1 + mu * TAPS / 2)),
         decibels(NOISE_POWER * (1 + mu * TAPS / (2 - mu * (TAPS + 2)))),
         decibels(curves["white", mu][FRAMES // 2:].mean())] for mu in (0.005, 0.05)])
    lab.table("fig7.6", ["input", "frames_to_-30_db", "final_db"], [
        [kind, np.argmax(curves[kind, 0.005] < 1e-3), decibels(curves[kind, 0.005][-200:].mean())]
        for kind in ("white", "ar1")])
    for figure, other in (("fig7.5", ("white", 0.05)), ("fig7.6", ("ar1", 0.005))):
        with lab.plot(figure, "Frame", "Mean squared error (dB)") as axes:
            for kind, mu in (("white", 0.005), other):
                axes.plot(decibels(curves[kind, mu]), linewidth=0.7, label=f"{kind}, mu {mu}")

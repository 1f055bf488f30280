"""The rivals' command lines, each set up to do the job and no more."""

import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import inputs
from timing import Word

DRIVERS = Path(__file__).resolve().parent / "drivers"
LIBRARIES = {
    "speex.c": "speexdsp",
    "webrtc.cc": "webrtc-audio-processing",
    "liquid.c": "",
}
DRC = Path("/usr/share/drc")

# Less than aec covers in either mode.
TAIL_MS = 256

FFMPEG: list[Word] = ["ffmpeg", "-v", "error", "-filter_complex_threads", 1]


@cache
def driver(source: str) -> Path:
    program = Path(source).resolve().with_suffix("")
    flags = subprocess.check_output(
        f"pkg-config --cflags --libs sndfile {LIBRARIES[source]}".split(), text=True
    )
    subprocess.run(
        [
            "c++" if source.endswith(".cc") else "cc",
            "-O2",
            "-o",
            str(program),
            str(DRIVERS / source),
            *flags.split(),
            "-lm",
            *([] if LIBRARIES[source] else ["-lliquid"]),
        ],
        check=True,
    )
    return program


def cancellers(far: Path, microphone: Path) -> dict[str, list[Word]]:
    return {
        "SpeexDSP": [driver("speex.c"), far, microphone, TAIL_MS],
        "WebRTC": [driver("webrtc.cc"), far, microphone, TAIL_MS],
    }


def anlms(x: Path, d: Path, taps: int) -> list[Word]:
    """ffmpeg copies a mono reference to each channel. Its mode "n" is the residual."""
    layout = "stereo" if soundfile.info(d).channels == 2 else "mono"
    return [
        *FFMPEG,
        "-i",
        x,
        "-i",
        d,
        "-lavfi",
        f"[0]aformat=channel_layouts={layout}[x];[x][1]anlms=order={taps}:out_mode=n",
        "-f",
        "f32le",
        "-",
    ]


def liquid_rls(x: Path, d: Path, taps: int) -> list[Word]:
    return [driver("liquid.c"), x, d, taps]


def scipy_toeplitz(x: Path, d: Path, taps: int) -> list[Word]:
    return [sys.executable, DRIVERS / "toeplitz.py", x, d, taps]


def drc(response: Path, rate: int) -> list[Word]:
    """Its "normal" preset, without the test convolution."""
    khz = f"{rate / 1000:.1f}"
    preset = (DRC / f"config/{khz} kHz/normal-{khz}.drc").read_text(errors="replace")
    Path("preset.drc").write_text(re.sub(r"(?m)^TCOutFile\b.*", "", preset))
    shutil.copy(DRC / f"target/{khz} kHz/pa-{khz}.txt", ".")
    return ["drc", f"--BCInFile={inputs.raw_copy(response, 'float32')}", "preset.drc"]


def brutefir(audio: Path, taps: np.ndarray, partition: int, piped: bool) -> list[Word]:
    info = soundfile.info(audio)
    channels = range(info.channels)
    names = ", ".join(map(str, channels))
    source = "/dev/stdin" if piped else inputs.raw_copy(audio, "int16")
    lines = [
        f"sampling_rate: {info.samplerate};",
        f"filter_length: {partition},{-(-len(taps) // partition)};",
        'convolver_config: "fftw-wisdom"; show_progress: false; lock_memory: false;',
        'modules_path: ".";',
    ]
    for channel in channels:
        taps[:, channel].astype("<f4").tofile(f"taps{channel}.raw")
        lines.append(f'coeff {channel} {{ filename: "taps{channel}.raw"; format: "FLOAT_LE"; }};')
    for side, path, sample in (("input", source, "S16_LE"), ("output", "/dev/stdout", "FLOAT_LE")):
        lines.append(
            f'{side} {names} {{ device: "file" {{ path: "{path}"; }}; sample: "{sample}"; '
            f"channels: {info.channels}/{names}; }};"
        )
    lines += [
        f"filter {c} {{ from_inputs: {c}; to_outputs: {c}; coeff: {c}; process: 0; }};"
        for c in channels
    ]
    Path("brutefir.conf").write_text("\n".join(lines) + "\n")
    return ["brutefir", "-nodefault", "-quiet", "brutefir.conf"]


def convolvers(audio: Path, response: Path, piped: bool) -> dict[str, tuple[list[Word], Path]]:
    """Each with the input that it reads. Partitions are large, since latency is no object."""
    taps = soundfile.read(response, always_2d=True)[0]
    partition = max(4096, 1 << (len(taps) - 1).bit_length())
    afir_partition = min(partition, 32768)
    np.savetxt("taps.txt", taps[:, 0], "%.9g")
    commands: dict[str, tuple[list[Word], Path]] = {
        "ffmpeg afir": (
            [
                *FFMPEG,
                "-i",
                audio,
                "-i",
                response,
                "-lavfi",
                f"afir=gtype=none:minp={afir_partition}:maxp={afir_partition}",
                "-f",
                "f32le",
                "-",
            ],
            audio,
        ),
        "sox": (["sox", "-V1", "-t", "wav", audio, "-t", "f32", "-", "fir", "taps.txt"], audio),
        "BruteFIR": (brutefir(audio, taps, partition, piped), inputs.raw_copy(audio, "int16")),
    }
    # With 200000 taps, sox writes only silence.
    if len(taps) > 65536:
        del commands["sox"]
    return commands

"""toeplitz.py REFERENCE INPUT TAPS: SciPy's Wiener filter, as raw floats on standard output."""

import io
import sys

import numpy as np
import soundfile
from scipy import fft, linalg


def main(reference_path: str, input_path: str, taps: int) -> None:
    x = soundfile.read(reference_path)[0]
    d = soundfile.read(io.BytesIO(sys.stdin.buffer.read()) if input_path == "-" else input_path)[0]
    size = fft.next_fast_len(len(x) + taps, real=True)
    spectrum = fft.rfft(x, size)
    auto = fft.irfft(np.abs(spectrum) ** 2, size)[:taps]
    cross = fft.irfft(fft.rfft(d, size) * spectrum.conj(), size)[:taps]
    sys.stdout.buffer.write(linalg.solve_toeplitz(auto, cross).astype("<f4").tobytes())


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))

"""Random Fourier features (Rahimi and Recht, 2007), drawn from the spectrum of any kernel of x − y."""

import numpy as np

from graphstream.core.kernel import Kernel
from graphstream.errors import GraphstreamError
from graphstream.svarm.features.table import GRID, LANDMARKS
from graphstream.typing import Array

_DISTANCES = np.arange(-8192, 8192) / 16  # their transform reaches frequencies of 50, in steps of 0.006


def tabulate_fourier(kernel: Kernel, features: int, seed: int) -> Array:
    """The table of `features.tabulate`, for the kernel that this many random sines and cosines make."""
    if not np.allclose(kernel(LANDMARKS, np.zeros(1)), kernel(LANDMARKS + 1, np.ones(1))):
        raise GraphstreamError(
            f"Fourier features need a kernel of x − y alone, which {type(kernel).__name__} is not. "
            "Use expansion='features'."
        )
    profile = kernel(np.fft.ifftshift(_DISTANCES), np.zeros(1))
    density = np.maximum(np.fft.fft(profile).real, 0)
    frequencies = 2 * np.pi * np.fft.fftfreq(len(profile), 1 / 16)
    drawn = np.random.default_rng(seed).choice(frequencies, (features + 1) // 2, p=density / density.sum())
    left, right = (np.exp(1j * points[:, None] * drawn) for points in (GRID, LANDMARKS))
    return profile[0] * (left @ right.conj().T).real / len(drawn)

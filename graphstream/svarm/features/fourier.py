"""Random Fourier features (Rahimi and Recht, 2007), for any kernel of x − y."""

import numpy as np

from graphstream.core.kernel import Kernel
from graphstream.errors import GraphstreamError
from graphstream.svarm.features.table import GRID, LANDMARKS
from graphstream.typing import Array

# The transform of these distances reaches frequencies of 50, in steps of 0.006.
_SPACING = 1 / 16
_DISTANCES = np.arange(-8192, 8192) * _SPACING


def tabulate_fourier(kernel: Kernel, features: int, seed: int) -> Array:
    """As `tabulate`, for the approximation that this many random sines and cosines make."""
    origin = np.zeros(1)
    if not np.allclose(kernel(LANDMARKS, origin), kernel(LANDMARKS + 1, origin + 1)):
        raise GraphstreamError(
            f"Fourier features need a kernel of x − y alone, which {type(kernel).__name__} is not. "
            "Use expansion='features'."
        )
    # By Bochner's theorem, the transform of the kernel's profile is a density of frequencies.
    profile = kernel(np.fft.ifftshift(_DISTANCES), origin)
    density = np.maximum(np.fft.fft(profile).real, 0)
    frequencies = 2 * np.pi * np.fft.fftfreq(len(profile), _SPACING)
    pairs = (features + 1) // 2  # each frequency gives a sine and a cosine
    drawn = np.random.default_rng(seed).choice(frequencies, pairs, p=density / density.sum())
    at_grid = np.exp(1j * GRID[:, None] * drawn)
    at_landmarks = np.exp(1j * LANDMARKS[:, None] * drawn)
    return profile[0] * (at_grid @ at_landmarks.conj().T).real / pairs

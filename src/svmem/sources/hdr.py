"""HDR pictures as ordinary sRGB."""

from functools import cache

import numpy as np
from av.video.reformatter import ColorTrc
from numpy.typing import NDArray

from svmem.frame import Pixels

HDR_TRANSFERS = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)

_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
# Light up to this share of reference white is left alone; the rest rolls off towards white.
_KNEE = 0.6


def tone_map(rgb48: NDArray[np.uint16], transfer: int) -> Pixels:
    light = np.maximum(_light_table(transfer)[rgb48] @ _BT2020_TO_BT709.T, 0)
    # Scaling all three channels by the brightest one keeps the hue.
    peak = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
    light *= (_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak
    encoded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (encoded * 255 + 0.5).astype(np.uint8)


@cache
def _light_table(transfer: int) -> NDArray[np.float32]:
    """Linear light for each 16-bit code, by ITU-R BT.2100, with reference white at 1."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578)
        return (nits / 203).astype(np.float32)
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return (scene / 0.265).astype(np.float32)

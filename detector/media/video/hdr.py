"""HDR (HLG or PQ) as ordinary BT.709 video, with diffuse white where ITU-R BT.2408 puts it."""

from functools import cache

import av
import cv2
import numpy as np

from detector.arrays import Floats, Pixels
from detector.media.video.colour import BT709, Coding, to_rgb, to_yuv
from detector.media.video.yuv import YuvPicture, plane_views

_PQ = 16
_WHITE_NITS, _HLG_PEAK_NITS = 203, 1000
_KNEE = 0.7
"""Light up to this share of white is left as it is, and all above is eased into what remains."""
_GAMMA = 2.4
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_WHITE = 16384
"""In the 16-bit linear light between the two tables."""
_CODES = np.arange(65536)


def tone_map(frame: av.VideoFrame) -> av.VideoFrame:
    """Colour is worked out for a quarter of the pixels, as it is stored. Detail follows the grey curve."""
    luma, *chroma = plane_views(frame.reformat(format="yuv420p10le"), np.uint16)
    coding, transfer = (
        Coding.of(frame.colorspace, frame.color_range, frame.width, frame.height),
        frame.color_trc,
    )
    coarse_luma = cv2.resize(luma, chroma[0].shape[::-1])
    signal = cv2.transform(cv2.merge([coarse_luma, *chroma]), _to_signal(coding))
    light = cv2.LUT(signal, _to_light(transfer))
    if frame.color_primaries != BT709:
        light = cv2.transform(light, _BT2020_TO_BT709)
    coarse = cv2.split(cv2.transform(cv2.LUT(light, _to_display()), to_yuv(Coding())))

    grey = _grey_curve(coding, transfer)
    tint = cv2.subtract(coarse[0], cv2.LUT(coarse_luma, grey), dtype=cv2.CV_16S)
    fine = cv2.add(cv2.LUT(luma, grey), cv2.resize(tint, luma.shape[::-1]), dtype=cv2.CV_8U)
    return YuvPicture.from_planes([fine, *coarse[1:]]).frame


def _to_signal(coding: Coding) -> Floats:
    """From 10-bit y, u, v, 1 to 16-bit R'G'B'."""
    return to_rgb(coding) * (0.25, 0.25, 0.25, 1) * 257


@cache
def _to_light(transfer: int) -> Pixels:
    """The curves of ITU-R BT.2100."""
    signal = _CODES / _CODES[-1]
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
            1 / 0.1593017578125
        )
    else:
        scene = np.where(
            signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
        nits = _HLG_PEAK_NITS * scene**1.2
    return (nits / _WHITE_NITS * _WHITE).round().clip(0, _CODES[-1]).astype(np.uint16)


@cache
def _to_display() -> Pixels:
    light = _CODES / _WHITE
    over = np.maximum(light - _KNEE, 0) / (1 - _KNEE)
    eased = np.minimum(light, _KNEE) + (1 - _KNEE) * over / (1 + over)
    return (255 * eased ** (1 / _GAMMA)).round().astype(np.uint8)


@cache
def _grey_curve(coding: Coding, transfer: int) -> Pixels:
    """From 10-bit luma to 8-bit luma, for colourless pixels."""
    gain, blue, red, offset = _to_signal(coding)[0]
    signal = (gain * _CODES + 512 * (blue + red) + offset).clip(0, _CODES[-1]).astype(np.intp)
    return (16 + _to_display()[_to_light(transfer)[signal]] / 255 * 219).round().astype(np.uint8)

"""Which speaker each channel is for, as WAV's channel mask says it, and mixing down."""

import re
from collections.abc import Mapping

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from .tags import CHANNEL_MASK

NO_SPEAKERS = "0x0000"
USUAL_MASKS = {1: 0x4, 2: 0x3, 3: 0x7, 4: 0x33, 5: 0x37, 6: 0x3F, 7: 0x70F, 8: 0x63F}
_LOW_FREQUENCY_BIT = 3
_HALF_POWER = 0.5**0.5
_LEFT, _RIGHT, _BEHIND = (_HALF_POWER, 0.0), (0.0, _HALF_POWER), (0.5, 0.5)
# Gains into left and right, by the mask's bit. Those of 5.1 are ITU-R BS.775's.
_STEREO_GAINS = (
    *((1.0, 0.0), (0.0, 1.0), (_HALF_POWER, _HALF_POWER), (0.0, 0.0), _LEFT, _RIGHT),
    *((1.0, 0.0), (0.0, 1.0), _BEHIND, _LEFT, _RIGHT),
    *(_BEHIND, _LEFT, _BEHIND, _RIGHT, _LEFT, _BEHIND, _RIGHT),  # overhead
)


def stated_mask(tags: Mapping[str, str]) -> int | None:
    """0 says that the channels are for no speakers, as in ambisonics. None means the usual layout."""
    text = tags.get(CHANNEL_MASK, "")
    return int(text, 16) if re.fullmatch("0[xX][0-9a-fA-F]{1,8}", text) else None


def _speakers(tags: Mapping[str, str], channels: int) -> list[int]:
    mask = stated_mask(tags) or USUAL_MASKS[channels]
    return [bit for bit in range(len(_STEREO_GAINS)) if mask >> bit & 1][:channels]


def drops_low_frequency(tags: Mapping[str, str], channels: int, to_channels: int) -> bool:
    return channels > to_channels == 2 and _LOW_FREQUENCY_BIT in _speakers(tags, channels)


def mixing_matrix(tags: Mapping[str, str], channels: int, to_channels: int) -> Floats:
    """Return (channels, to_channels) gains, scaled so that no mix is beyond its input's peak."""
    if min(channels, to_channels) == 1:
        return np.full((channels, to_channels), 1 / channels, np.float32)
    if to_channels != 2:
        raise InputError(f"{channels} channels cannot be mixed to {to_channels}; give `channels=2`, or 1")
    gains = [_STEREO_GAINS[bit] for bit in _speakers(tags, channels)]
    matrix = np.array(gains + [_BEHIND] * (channels - len(gains)), np.float32)
    scaled: Floats = matrix / matrix.sum(axis=0).max()
    return scaled

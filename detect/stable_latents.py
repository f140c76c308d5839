"""Latents that do not depend on the bitrate.

The coded latents cannot be made so by scaling, since most of them are switched on only as the rate rises.
What they describe stays the same, though. So these are a fixed, smooth projection of the decoded frames,
without the fine detail and the faint bands that only a high rate keeps.
"""

import numpy as np

from ..codec.errors import InputError
from ..codec.types import Floats
from ..models import DEFAULT_MODEL, load_model
from .bands import BANDS, levels_of_frames, to_levels, to_power

SHAPES = 18
_RANGE_DB, _UNIT_DB = 40, 10
_COSINES = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(SHAPES))).astype(np.float32)
_COSINES /= np.linalg.norm(_COSINES, axis=0)


def stable_latents(frames: Floats, band_centres_hz: Floats | None = None) -> Floats:
    """Turn frames in dB, (n, channels, bands), into (n, channels, 19): the level, and the spectrum's shape.

    Only the frames of a VAE pack need its `band_centres_hz`.
    """
    frames_db = np.asarray(frames)
    if band_centres_hz is None:
        band_centres_hz = load_model(DEFAULT_MODEL).band_centres_hz
    is_framed = frames_db.ndim == 3 and frames_db.dtype.kind == "f"
    if not is_framed or (len(frames_db) and frames_db.shape[2] != len(band_centres_hz)):
        raise InputError(
            f"{frames_db.dtype} of shape {frames_db.shape} are not frames of {len(band_centres_hz)} bands; "
            "give what decode_frames returns, and for a VAE pack its band_centres_hz"
        )
    count, channels, bands = frames_db.shape
    if not frames_db.size:
        return np.empty((count, channels, 1 + SHAPES), np.float32)
    power = to_power(levels_of_frames(frames_db.reshape(-1, 1, bands), band_centres_hz))
    total = power.sum(axis=1, keepdims=True)
    shape_db = to_levels(power / total + np.float32(10 ** (-_RANGE_DB / 10))) + np.float32(_RANGE_DB / 2)
    latents: Floats = np.concatenate([to_levels(total), np.einsum("fb,bs->fs", shape_db, _COSINES)], axis=1)
    return latents.reshape(count, channels, -1) / np.float32(_UNIT_DB)

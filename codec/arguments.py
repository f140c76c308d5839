"""What callers pass in, checked and converted: audio arrays, numbers and bytes."""

import numbers

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .types import Floats


def as_samples(audio: ArrayLike, channels: int | None = None) -> Floats:
    """Return float32 (samples, channels), with int16 and int32 scaled from their full range."""
    if isinstance(audio, bytes | bytearray) or (isinstance(audio, memoryview) and audio.itemsize == 1):
        raise InputError(
            "audio is bytes, which do not say what samples they hold; "
            'for 16-bit PCM, give numpy.frombuffer(audio, "<i2").reshape(-1, channels)'
        )
    try:
        array = np.asarray(audio)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"audio is not an array of samples with rows of one length: {error}") from None
    if array.ndim == 0:
        raise InputError(f"audio is of type {type(audio).__name__}; give an array of samples")
    if array.ndim > 2:
        raise InputError(
            f"audio of shape {array.shape} is not supported; give (samples,) or (samples, channels)"
        )
    if array.dtype.kind == "i" and array.itemsize in (2, 4):
        array = array.astype(np.float32) / -np.iinfo(array.dtype).min
    elif array.dtype.kind != "f":
        raise InputError(
            f"audio of type {array.dtype} is not supported; give floats from -1 to 1, int16 or int32"
        )
    elif array.dtype != np.float32:
        with np.errstate(over="ignore"):
            array = array.astype(np.float32)
    if array.shape == (0,):
        return array.reshape(0, channels or 1)
    samples = array[:, None] if array.ndim == 1 else array
    if channels not in (None, samples.shape[1]):
        raise InputError(f"audio of shape {array.shape} is not (samples, {channels})")
    return samples


def as_number(value: object, name: str) -> float:
    """Take Python's and numpy's numbers, but not text or a truth value."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"{name} is {value!r}; give a number")
    try:
        return float(value)
    except OverflowError:
        raise InputError(f"{name} is far too large") from None


def as_whole(value: object, name: str) -> int:
    if not (number := as_number(value, name)).is_integer():
        raise InputError(f"{name} is {value!r}; give a whole number")
    return int(number)


def as_flag(value: object, name: str) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} is {value!r}; give True or False")
    return bool(value)


def as_peak(value: object) -> float:
    if not (peak := as_number(value, "max_peak")) > 0:
        raise InputError(f"max_peak is {value!r}; give a number above 0, where full scale is 1")
    return min(peak, float(np.finfo(np.float32).max))


def as_bytes(value: object, name: str) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise InputError(f"{name} is of type {type(value).__name__}; give bytes")
    return bytes(value)

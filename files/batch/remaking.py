"""Judges an output that has no provenance, by making it again and comparing the two.

Another release or processor gives other bytes, so the comparison is of what the files hold.
"""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np

from ...audio.chapters import lift_chapters
from ...audio.open_audio import open_audio
from ...audio.output_formats import AUDIO_FORMATS
from ...audio.source import ByteSource
from ...codec.errors import BitstreamError, InputError
from ...codec.types import Floats
from ...models import ModelChoice
from ..decoded_file import DecodedFile
from ..inspecting import Contents, inspect
from .chosen_settings import chosen_model_id
from .jobs import Conversion
from .provenance import extras_path

_SIZE_SHARE, _SIZE_BYTES = 0.06, 32  # by which two encoders may differ at the same settings
_MAX_ERROR, _QUIET = 0.5, 1e-4  # as a share of the amplitude, and an amplitude that does not count
_BLOCK_SAMPLES = 1 << 16
_OTHER_SOUND, _OTHER_LENGTH = "its sound is different", "its length is different"


def difference_from_remake(conversion: Conversion, source: Path, target: Path, is_edited: bool) -> str:
    """Return how `target` falls short of what `conversion` makes now, or nothing."""
    old = None
    if target.suffix == ".mlw":
        try:
            old = inspect(target.absolute())
            if old.damage:
                return "it is damaged"
            if not chosen_model_id(conversion.model):  # the default may have changed
                model = conversion.model.for_stream(old.header.info)
                conversion = replace(conversion, model=replace(conversion.model, model=model))
        except BitstreamError:
            return "it is not a .mlw file of this model"
    with tempfile.TemporaryDirectory(prefix="melwire-") as folder:
        remake = Path(folder, target.name)
        conversion(source, remake)
        if old:
            if extras_path(remake).exists() and not extras_path(target).exists():
                return "it lacks the further tracks"
            new = inspect(remake)
            return (
                _in_coding(old, new)
                or _in_frames(conversion.model, target, remake)
                or ("" if is_edited else _in_metadata(old, new))
            )
        return _in_decoded(target, remake, set(conversion.chosen_settings) <= {"file_format"})


def _in_coding(old: Contents, new: Contents) -> str:
    if old.header.info != new.header.info:
        lacks_ultrasound = new.header.info.full_band and not old.header.info.full_band
        return (
            "it lacks the ultrasound"
            if lacks_ultrasound
            else "its model, rate, channels or packets are different"
        )
    if old.samples != new.samples:
        return _OTHER_LENGTH
    return "" if _is_near(old.payload_bytes, new.payload_bytes) else "its bitrate is different"


def _in_frames(model: ModelChoice, target: Path, remake: Path) -> str:
    with ByteSource.open(target.absolute()) as old, ByteSource.open(remake) as new:
        amplitudes = (
            (
                np.power(10, part.frames / 20, dtype=np.float32)
                for part in DecodedFile(each, model, "frames", threads=1)
            )
            for each in (old, new)
        )
        return _in_blocks(*amplitudes)


def _in_metadata(old: Contents, new: Contents) -> str:
    tags, attachments = lift_chapters(old.header.tags, old.header.attachments)
    new_tags, wanted = lift_chapters(new.header.tags, new.header.attachments)
    lacking = [f"the tag {name}" for name, value in new_tags.items() if tags.get(name) != value]
    for part in ("pictures", "chapters", "cue_sheet"):
        if getattr(wanted, part) and getattr(wanted, part) != getattr(attachments, part):
            lacking.append(f"the {part.replace('_', ' ')}")
    return f"it lacks {lacking[0]}" if lacking else ""


def _in_decoded(target: Path, remake: Path, is_default: bool) -> str:
    if not _is_near(target.stat().st_size, remake.stat().st_size) and not is_default:
        return "its sample format, bitrate or length is different"
    if target.suffix == ".raw" or target.suffix[1:] not in AUDIO_FORMATS:
        return "" if target.read_bytes() == remake.read_bytes() else "its content is different"
    try:
        with open_audio(target.absolute(), live=False) as old, open_audio(remake, live=False) as new:
            if (old.sample_rate, old.channels) != (new.sample_rate, new.channels):
                return "its rate or channels are different"
            return _in_blocks(old.blocks(_BLOCK_SAMPLES), new.blocks(_BLOCK_SAMPLES))
    except InputError:
        return "it cannot be read"


def _in_blocks(old_blocks: Iterable[Floats], new_blocks: Iterable[Floats]) -> str:
    for old, new in zip_longest(old_blocks, new_blocks):
        if old is None or new is None or old.shape != new.shape:
            return _OTHER_LENGTH
        if np.square(old - new).sum() > _MAX_ERROR**2 * np.square(new).sum() + new.size * _QUIET**2:
            return _OTHER_SOUND
    return ""


def _is_near(old_bytes: int, new_bytes: int) -> bool:
    return abs(old_bytes - new_bytes) <= _SIZE_SHARE * new_bytes + _SIZE_BYTES

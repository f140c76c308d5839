"""Mono audio for a VAE's training and calibration."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soxr

from ...audio.open_audio import open_audio
from ...codec.errors import InputError
from ...codec.types import Floats
from ..mdct import synthetic

RENDERED_CLIPS, RENDERED_CLIP_S = 6, 1.5
USUAL_RMS = 0.05


def _first_channel(path: Path, max_s: float) -> tuple[Floats, int] | None:
    """Return the start of a file and its sample rate, or None if it has no usable sound."""
    try:
        with open_audio(path, live=False) as reader:
            audio = reader.read(int(max_s * reader.sample_rate))[:, 0]
    except InputError:
        return None
    usable = audio.size and np.isfinite(audio).all() and audio.std() > 1e-7
    return (audio, reader.sample_rate) if usable else None


def recordings(
    folder: Path, max_file_s: float, every: int = 1, report: Callable[[str], None] = print
) -> Iterator[tuple[Path, Floats, int]]:
    """Yield the path, first channel and sample rate of the first usable file in each `every` files."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    found = skipped = 0
    for start in range(0, len(paths), every):
        for path in paths[start : start + every]:
            if recording := _first_channel(path, max_file_s):
                found += 1
                yield path, *recording
                break
            skipped += 1
    if not found:
        raise InputError(f"{folder} holds no audio; add files that `melwire encode` reads")
    if skipped:
        report(f"skipped files in {folder} that are silent, damaged or not audio: {skipped}")


def recorded_samples(
    folder: Path, rate_hz: int, seconds: float, report: Callable[[str], None] = print
) -> list[Floats]:
    """Return about `seconds` of audio, taken evenly from a folder's files."""
    clip_s, clips = 4, list[Floats]()
    every = max(1, int(sum(path.is_file() for path in folder.rglob("*")) * clip_s / seconds))
    for _, audio, file_rate_hz in recordings(folder, clip_s, every, report):
        clips.append(soxr.resample(audio, file_rate_hz, rate_hz))
    return [clip for clip in clips if clip.size]


def rendered_samples(rate_hz: int) -> list[Floats]:
    """Return seeded notes and clicks over noise, for when there is nothing better."""
    random, clips = np.random.default_rng(0), []
    for _ in range(RENDERED_CLIPS):
        audio = synthetic.render(random, RENDERED_CLIP_S).sum(0)
        noise = random.standard_normal(len(audio)) * 10 ** random.uniform(-2.5, -0.5)
        mixed = USUAL_RMS * (audio / (audio.std() + 1e-9) + noise)
        clips.append(soxr.resample(mixed.astype(np.float32), synthetic.RATE_HZ, rate_hz))
    return [np.concatenate(clips)]

"""A folder of audio, held in memory, and random excerpts of it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...audio.open_audio import open_audio
from ...codec.errors import InputError
from ...codec.types import Floats
from . import synthetic

NARROW_RATE_HZ = 16_000
MAX_FILE_S = 600
RENDERED_CLIPS = 700
VOICES_FOLDER = "speech"


@dataclass(frozen=True)
class Clip:
    samples: NDArray[np.float16]  # (1 or 2 channels, samples), at unit power
    rate_hz: int

    @property
    def seconds(self) -> float:
        return float(self.samples.shape[1] / self.rate_hz)

    def excerpt(self, random: np.random.Generator, samples: int) -> Floats:
        """Return a random stretch; a short clip is set in silence."""
        spare = self.samples.shape[1] - samples
        at = int(random.integers(abs(spare) + 1))
        if spare >= 0:
            return self.samples[:, at : at + samples].astype(np.float32)
        return np.pad(self.samples.astype(np.float32), ((0, 0), (at, -spare - at)))


class Pool:
    """Draws clips so that a folder counts as the square root of its length: none drowns the rest."""

    def __init__(self, folders: list[list[Clip]]) -> None:
        self.clips = [clip for folder in folders for clip in folder]
        weights = [
            clip.seconds / total_s**0.5
            for folder in folders
            for total_s in [sum(clip.seconds for clip in folder)]
            for clip in folder
        ]
        self._edges = np.cumsum(weights)

    def draw(self, random: np.random.Generator) -> Clip:
        return self.clips[int(np.searchsorted(self._edges, random.random() * self._edges[-1]))]


@dataclass(frozen=True)
class Corpus:
    narrow: Pool  # recorded at 16 kHz or less
    wide: Pool
    rendered: Pool
    wide_voices: Pool  # the wide clips under a folder named VOICES_FOLDER, which are few beside music
    files: int
    seconds: float


def _clip(audio: Floats, rate_hz: int) -> Clip:
    return Clip((audio / audio.std()).clip(-6e4, 6e4).astype(np.float16), rate_hz)


def _read_start(path: Path) -> tuple[Floats, int]:
    """Return a file's first minutes as (one or two channels, samples), and its rate."""
    with open_audio(path, live=False) as reader:
        seconds = [block[:, :2].T for block in islice(reader.blocks(reader.sample_rate), MAX_FILE_S)]
    return np.concatenate(seconds, 1), reader.sample_rate


def load_corpus(folder: Path, report: Callable[[str], None]) -> Corpus:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give a folder that holds audio files")
    groups: dict[tuple[bool, Path], list[Clip]] = defaultdict(list)
    skipped = 0
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        try:
            audio, rate_hz = _read_start(path)
        except InputError:
            skipped += 1
            continue
        if audio.size and np.isfinite(audio).all() and audio.std() > 1e-7:
            groups[rate_hz <= NARROW_RATE_HZ, path.parent].append(_clip(audio, rate_hz))
        else:
            skipped += 1
    clips = [clip for group in groups.values() for clip in group]
    if not clips:
        raise InputError(f"{folder} holds no audio to train on; add files that `melwire encode` reads")
    if skipped:
        report(f"skipped {skipped} files that are silent, damaged or not audio")
    narrow, wide = ([group for (kind, _), group in groups.items() if kind == want] for want in (True, False))
    random = np.random.default_rng(0)
    count = min(RENDERED_CLIPS, 4 * len(clips))
    rendered = [_clip(synthetic.render(random), synthetic.RATE_HZ) for _ in range(count)]
    seconds = sum(clip.seconds for clip in clips)
    voices = [
        group
        for (is_narrow, parent), group in groups.items()
        if not is_narrow and VOICES_FOLDER in parent.relative_to(folder).parts
    ]
    pools = narrow or wide, wide or narrow, [rendered], voices or narrow or wide
    narrow_pool, wide_pool, rendered_pool, voices_pool = map(Pool, pools)
    return Corpus(narrow_pool, wide_pool, rendered_pool, voices_pool, len(clips), seconds)

"""A folder of audio, held in memory, split into what is trained on and what is held out."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...audio.open_audio import open_audio
from ...codec.errors import InputError
from ...codec.types import Floats
from . import synthetic
from .copies import contour_of, occurs_in

NARROW_RATE_HZ = 16_000
MAX_FILE_S = 600
RENDERED_CLIPS = 700
VOICES_FOLDER = "speech"
HELD_OUT_SHARE = 0.2  # of the files; or of each file, if none can be spared whole
MOST_HELD_OUT_FILES, MOST_HELD_OUT_TIME_SHARE = 24, 0.35
_MOST_NAMED = 10


@dataclass(frozen=True)
class Clip:
    samples: NDArray[np.float16]  # (1 or 2 channels, samples), at unit power
    rate_hz: int
    level: float  # the amplitude that was divided out
    folder: Path

    @cached_property
    def digest(self) -> int:
        return zlib.crc32(self.samples.tobytes())

    def split(self, share: float) -> tuple["Clip", "Clip"]:
        at = math.ceil(share * self.samples.shape[1])
        return replace(self, samples=self.samples[:, :at]), replace(self, samples=self.samples[:, at:])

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
    held_out: list[Clip]  # in none of the pools
    files: int
    seconds: float


def _clip(audio: Floats, rate_hz: int, folder: Path) -> Clip:
    level = float(audio.std())
    return Clip((audio / level).clip(-6e4, 6e4).astype(np.float16), rate_hz, level, folder)


def _read_start(path: Path) -> tuple[Floats, int]:
    """Return a file's first minutes as (one or two channels, samples), and its rate."""
    with open_audio(path, live=False) as reader:
        seconds = [block[:, :2].T for block in islice(reader.blocks(reader.sample_rate), MAX_FILE_S)]
    return np.concatenate(seconds, 1), reader.sample_rate


def _read_clips(folder: Path, report: Callable[[str], None]) -> list[Clip]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give a folder that holds audio files")
    clips, skipped = [], []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        try:
            audio, rate_hz = _read_start(path)
        except InputError:
            skipped.append(path)
            continue
        if audio.size and np.isfinite(audio).all() and audio.std() > 1e-7:
            clips.append(_clip(audio, rate_hz, path.parent.relative_to(folder)))
        else:
            skipped.append(path)
    if not clips:
        raise InputError(
            f"{folder} holds no audio to train on; add files that `melwire encode` reads, with sound in them"
        )
    if skipped:
        names = ", ".join(str(path.relative_to(folder)) for path in skipped[:_MOST_NAMED])
        more = " and others" * (len(skipped) > _MOST_NAMED)
        report(f"skipped {len(skipped)} files that are silent, damaged or not audio: {names}{more}")
    return clips


def _hold_out(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Return the clips to train on, and those to judge by.

    The audio itself decides, so a rerun chooses the same, and copies of a file stay on one side.
    """
    distinct = {clip.digest: clip for clip in clips}
    count = min(MOST_HELD_OUT_FILES, math.ceil(HELD_OUT_SHARE * len(distinct)))
    spare_s = MOST_HELD_OUT_TIME_SHARE * sum(clip.seconds for clip in distinct.values())
    held: dict[int, Clip] = {}
    for digest, clip in sorted(distinct.items()):
        if len(held) < count and clip.seconds <= spare_s:
            held[digest] = clip
            spare_s -= clip.seconds
    if held:
        return [clip for clip in clips if clip.digest not in held], list(held.values())
    starts, ends = zip(*(clip.split(1 - HELD_OUT_SHARE) for clip in distinct.values()), strict=True)
    return list(starts), list(ends)


def _unheard(held: list[Clip], trained: list[Clip]) -> list[Clip]:
    """Leave out those whose sound is trained on in another file, or is held out already."""
    heard = np.concatenate([contour_of(clip.samples, clip.rate_hz) for clip in trained])
    unheard = []
    for clip in held:
        if not occurs_in(contour := contour_of(clip.samples, clip.rate_hz), heard):
            unheard.append(clip)
            heard = np.concatenate([heard, contour])
    return unheard


def _by_folder(clips: Iterable[Clip]) -> list[list[Clip]]:
    folders = defaultdict(list)
    for clip in clips:
        folders[clip.folder].append(clip)
    return list(folders.values())


def load_corpus(folder: Path, report: Callable[[str], None]) -> Corpus:
    clips = _read_clips(folder, report)
    trained, spared = _hold_out(clips)
    held_out = _unheard(spared, trained)
    if copies := len(spared) - len(held_out):
        report(f"{copies} of the files to judge by repeat the sound of others, and will not count")
    narrow = _by_folder(clip for clip in trained if clip.rate_hz <= NARROW_RATE_HZ)
    wide = _by_folder(clip for clip in trained if clip.rate_hz > NARROW_RATE_HZ)
    voices = [group for group in wide if VOICES_FOLDER in group[0].folder.parts]
    random = np.random.default_rng(0)
    count = min(RENDERED_CLIPS, 4 * len(clips))
    rendered = [_clip(synthetic.render(random), synthetic.RATE_HZ, Path()) for _ in range(count)]
    return Corpus(
        narrow=Pool(narrow or wide),
        wide=Pool(wide or narrow),
        rendered=Pool([rendered]),
        wide_voices=Pool(voices or narrow or wide),
        held_out=held_out,
        files=len(clips),
        seconds=sum(clip.seconds for clip in clips),
    )

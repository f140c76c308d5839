"""Reading FLAC, Ogg, AIFF, CAF and the rest of what libsndfile handles."""

import contextlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import soundfile

from ..codec.errors import InputError
from ..codec.types import Floats
from . import framing, xiph
from .readers import AudioReader
from .source import ByteSource, Feed
from .speakers import NO_SPEAKERS, USUAL_MASKS
from .tags import CHANNEL_MASK, Metadata

_UNKNOWN_SAMPLES = 1 << 48  # libsndfile reports nearly 2**63 for an unknown length
_PADDING_BYTES = 64
_WITH_USUAL_SPEAKERS = ("WAV", "WAVEX", "RF64", "W64", "FLAC")
_SAMPLE_FORMATS = {
    **{"PCM_S8": "u8", "PCM_U8": "u8", "PCM_16": "s16", "PCM_24": "s24", "PCM_32": "s32"},
    **{"FLOAT": "f32", "DOUBLE": "f64", "ULAW": "s16", "ALAW": "s16"},
    **{"ALAC_16": "s16", "ALAC_20": "s24", "ALAC_24": "s24", "ALAC_32": "s32"},
}


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """soundfile otherwise seeks after every read, which upsets FLAC of unknown length."""
        return False


class SndfileReader(AudioReader):
    """`left_over` counts, once the audio has ended, the bytes that libsndfile never asked for."""

    def __init__(
        self,
        source: ByteSource,
        file: _Sequential,
        head: bytes,
        metadata: Metadata,
        left_over: Callable[[], int],
    ) -> None:
        found = Metadata(sample_format=_SAMPLE_FORMATS.get(file.subtype))
        for name, value in file.copy_metadata().items():
            found.add(name, value)
        self._order: Sequence[int] | None = None
        if (layout := metadata.layout) and len(layout.order) == file.channels:
            self._order = layout.order
            if layout.mask != USUAL_MASKS.get(file.channels):
                found.tags[CHANNEL_MASK] = f"0x{layout.mask:04X}"
        elif file.format == "OGG" and xiph.has_speaker_order(head):
            self._order = np.argsort(xiph.OGG_ORDER.get(file.channels, [])).tolist()
        elif file.channels > 2 and file.format not in _WITH_USUAL_SPEAKERS:
            found.tags[CHANNEL_MASK] = NO_SPEAKERS
        metadata.fill(found)
        super().__init__(source, file.samplerate, file.channels, metadata)
        self.resources.callback(file.close)
        self._file, self._samples, self._left_over, self._ended = file, 0, left_over, False
        self.stated_samples = file.frames if file.frames < _UNKNOWN_SAMPLES and not self.is_pipe else None

    def read(self, samples: int) -> Floats:
        # Asked for more than it states, FLAC's decoder would trip over a tag that follows.
        wanted = samples if self.stated_samples is None else min(samples, self.stated_samples - self._samples)
        try:
            audio: Floats = self._file.read(wanted, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise InputError(
                f"{self.name} is damaged after {self._samples / self.sample_rate:.1f} s "
                f"({error.error_string.removeprefix('Error : ').rstrip('.')}); {framing.SALVAGE}"
            ) from None
        self._samples += len(audio)
        if len(audio) < samples and not self._ended:
            self._ended = True
            self._check_end()
        return np.ascontiguousarray(audio[:, self._order]) if self._order else audio

    def _check_end(self) -> None:
        read_s = self._samples / self.sample_rate
        self._check_length(self._samples, self.stated_samples)
        if (unread_bytes := self._left_over()) > framing.MAX_STRAY_BYTES:
            raise InputError(
                f"{self.name} goes on after {read_s:.1f} s, where its header or its format ends; if it was "
                f"joined from several files, encode those; otherwise {framing.SALVAGE}"
            )
        self.warnings += framing.describe_stray(unread_bytes if unread_bytes > _PADDING_BYTES else 0)
        if self.stated_samples is not None and self._samples < self.stated_samples:
            self.warnings.append(
                f"the file holds {read_s:.2f} s of audio, "
                f"though it states {self.stated_samples / self.sample_rate:.2f} s"
            )


def open_file(source: ByteSource, metadata: Metadata, audio_end: int) -> SndfileReader | None:
    """Return None if libsndfile refuses. It gets a descriptor, so it cannot go by the extension."""
    source.seek(0)
    head = source.peek(64)
    file = _open(source.descriptor())
    if file is None:
        return None
    if not file.frames:  # as the header of a streamed file may say
        file.close()
        return None
    return SndfileReader(source, file, head, metadata, lambda: audio_end - source.descriptor_position())


def open_feed(source: ByteSource, pieces: Iterable[bytes], metadata: Metadata) -> SndfileReader | None:
    """Decode `pieces`, which a thread draws from `source`."""
    with contextlib.ExitStack() as resources:
        head, feed = source.peek(64), resources.enter_context(contextlib.closing(Feed(pieces)))
        if (file := _open(feed.descriptor())) is None:
            feed.raise_error()
            return None
        reader = SndfileReader(
            source, file, head, metadata, lambda: feed.left_over(framing.MAX_STRAY_BYTES + 1)
        )
        reader.stated_samples = None
        reader.resources.enter_context(resources.pop_all())
    return reader


def _open(descriptor: int) -> _Sequential | None:
    with contextlib.suppress(soundfile.LibsndfileError):
        return _Sequential(descriptor)
    return None

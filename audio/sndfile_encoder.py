"""Writing FLAC, Ogg Vorbis, Opus and MP3 through libsndfile, and their metadata without it."""

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

import soundfile

from ..codec.errors import InputError
from ..codec.types import Floats
from ..storage.atomic import replace_start
from . import id3, xiph
from .bitrates import encoder_options
from .output_formats import Compressed
from .tags import Metadata

_WRITE_SAMPLES = 1 << 14  # libvorbis puts a whole call's samples on the stack


class SndfileEncoder:
    """Writes into a draft from `create_file`."""

    def __init__(
        self,
        file: BinaryIO,
        form: Compressed,
        sample_format: str | None,
        sample_rate: int,
        channels: int,
        metadata: Metadata,
        kbps: float | None,
    ) -> None:
        self.clips = sample_format is not None
        self._file, self._kind, self._metadata = file, form.kind, metadata
        self._order = xiph.OGG_ORDER.get(channels) if form.kind == "OGG" else None
        self._sample_rate, self._channels, self._samples = sample_rate, channels, 0
        subtype = form.subtypes[sample_format]
        with self._explained():
            options = encoder_options(subtype, kbps, sample_rate, channels) if kbps else {}
            os.lseek(file.fileno(), 0, os.SEEK_SET)  # the buffered file may only have moved in its buffer
            self._sound = soundfile.SoundFile(
                file.fileno(), "w", sample_rate, channels, subtype, format=form.kind, closefd=False, **options
            )

    def write(self, audio: Floats) -> None:
        self._samples += len(audio)
        audio = audio if self._order is None else audio[:, self._order]
        with self._explained():
            for start in range(0, len(audio), _WRITE_SAMPLES):
                self._sound.write(audio[start : start + _WRITE_SAMPLES])

    def finish(self) -> None:
        if not self._samples and self._kind in ("FLAC", "MP3"):
            raise InputError(f"there is no audio, which {self._kind} cannot express; write a .wav file")
        with self._explained():
            self._sound.close()
        self._raise_if_disk_is_full()  # libsndfile ignores write errors while it closes
        metadata = self._metadata
        if self._kind == "FLAC":
            xiph.write_flac_metadata(self._file, metadata, self._channels)
        elif self._kind == "OGG":
            xiph.write_ogg_metadata(self._file, metadata)
        elif metadata.tags or metadata.pictures or metadata.chapters:
            replace_start(self._file, 0, id3.pack(metadata, self._samples / self._sample_rate))

    def abandon(self) -> None:
        with contextlib.suppress(soundfile.LibsndfileError):
            self._sound.close()

    def _raise_if_disk_is_full(self) -> None:
        descriptor = self._file.fileno()
        end = os.lseek(descriptor, 0, os.SEEK_END)
        os.write(descriptor, b"\0")
        os.ftruncate(descriptor, end)
        self._file.seek(0, os.SEEK_END)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (soundfile.LibsndfileError, AssertionError) as error:  # soundfile asserts on a short write
            self._raise_if_disk_is_full()
            raise InputError(
                f"{self._channels} channels at {self._sample_rate} Hz could not be written as {self._kind} "
                f"({getattr(error, 'error_string', 'a write failed')}); write a .wav file"
            ) from None

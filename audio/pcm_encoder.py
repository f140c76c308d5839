"""What every encoder of an audio format offers, and the encoder of WAV and raw samples."""

from typing import BinaryIO, Protocol

from ..codec.types import Floats
from ..storage.atomic import is_rewritable, replace_start
from . import pcm, wav
from .tags import Metadata


class AudioEncoder(Protocol):
    @property
    def clips(self) -> bool:
        """Whether it cuts off samples beyond full scale."""

    def write(self, audio: Floats) -> None: ...

    def finish(self) -> None: ...

    def abandon(self) -> None: ...


class PcmEncoder:
    """It writes WAV, or without `metadata`, bare samples."""

    def __init__(self, file: BinaryIO, raw: pcm.RawFormat, metadata: Metadata | None) -> None:
        self.clips = not raw.sample_format.startswith("f")
        self._file, self._raw, self._metadata = file, raw, metadata
        self._data_bytes = 0
        self._is_stream = not is_rewritable(file)
        self._layout = wav.WavLayout(raw, metadata, growing=self._is_stream) if metadata else None
        self._header_bytes = file.write(self._layout.header(None)) if self._layout else 0
        self._is_rf64 = False

    def write(self, audio: Floats) -> None:
        self._data_bytes += self._file.write(pcm.to_bytes(audio, self._raw.sample_format))
        if self._is_stream:
            self._file.flush()
        elif self._layout and not self._is_rf64 and self._layout.needs_rf64(self._data_bytes):
            self._is_rf64 = True
            self._rewrite_header(self._layout)  # it grows, so do it while there is least to move

    def finish(self) -> None:
        if self._layout is None or self._is_stream:
            return
        if self._metadata and self._metadata.chapters:  # the last one's end is known only now
            duration_s = self._data_bytes / self._raw.frame_bytes / self._raw.sample_rate
            self._layout = wav.WavLayout(self._raw, self._metadata, growing=False, duration_s=duration_s)
        self._file.write(self._layout.trailer(self._data_bytes))
        self._rewrite_header(self._layout)

    def _rewrite_header(self, layout: wav.WavLayout) -> None:
        header = layout.header(self._data_bytes)
        replace_start(self._file, self._header_bytes, header)
        self._header_bytes = len(header)

    def abandon(self) -> None:
        """Nothing is held but the file."""

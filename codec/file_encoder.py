"""Audio to the bytes of a .mlw file."""

from collections.abc import Mapping

import numpy as np

from .attachments import NO_ATTACHMENTS, Attachments
from .container.writer import FileWriter
from .packets import CodecModel, EncoderSettings
from .timeline import peak_of
from .types import Floats


class FileEncoder:
    """The bytes that `push` and `flush` return, joined, are the file. Tags cost the audio nothing."""

    def __init__(
        self,
        model: CodecModel,
        sample_rate: int,
        channels: int,
        settings: EncoderSettings,
        tags: Mapping[str, str] | None = None,
        attachments: Attachments = NO_ATTACHMENTS,
        provenance: bytes = b"",
    ) -> None:
        self.stream = model.packet_encoder(sample_rate, channels, settings)
        self.info = self.stream.info
        self._writer = FileWriter(self.info, tags, attachments, provenance=provenance)
        self.samples = 0
        self.peak = 0.0  # of the finite samples; beyond MAX_PEAK, a decoder must be told to allow it

    def push(self, audio: Floats) -> bytes:
        """Take (samples, channels), of any length."""
        data = b"".join(map(self._writer.write, self.stream.push(audio)))
        self.samples += len(audio)
        if not peak_of(audio) <= self.peak:
            self.peak = float(np.abs(audio).max(initial=self.peak, where=np.isfinite(audio)))
        return data

    def flush(self) -> bytes:
        return b"".join(map(self._writer.write, self.stream.flush())) + self._writer.close()

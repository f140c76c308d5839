"""A .mlw file or pipe to a page."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...audio.source import ByteSource
from ...audio.speakers import drops_low_frequency, mixing_matrix
from ...codec.container.layout import pack_header
from ...codec.container.trim import NO_TRIM
from ...codec.errors import InputError
from ...codec.file_encoder import FileEncoder
from ...codec.packets import CodecModel, EncoderSettings
from ...models import ModelChoice
from ...models.flat import flat_weights
from ...models.mdct_model import MdctModel
from ...storage.atomic import create_file, refuse_same_file
from ...storage.paths import PathOrDash
from ..batch.jobs import Conversion, Report, Steps
from ..cutting import Cutting
from ..decoded_file import DecodedFile
from ..inspecting import read_events
from ..spectrogram import ColumnPool, Spectrogram, to_power
from .page_text import PageContent, page_pieces
from .public_labels import public_labels

_PART_QUALITY = 9  # so that coding twice adds next to nothing


@dataclass(frozen=True)
class Sharing(Conversion):
    draw: Callable[[Spectrogram], bytes]  # as a JPEG without axes
    model: ModelChoice = field(default_factory=ModelChoice)
    start_s: float = 0.0
    duration_s: float | None = None

    @property
    def suffix(self) -> str:
        return ".html"

    @property
    def _cutting(self) -> Cutting:
        return Cutting(self.start_s, self.duration_s, model=self.model)

    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        refuse_same_file(source, target)
        with (
            create_file(target, force=force, mtime_ns=mtime_ns) as file,
            tempfile.TemporaryDirectory(prefix="melwire-") as folder,
        ):
            # A cut keeps packets alone, and not the stray bytes of a damaged header or a joined file.
            report = self._cutting(source, part := Path(folder) / "part.mlw")
            part = self._without_unheard_audio(part)
            with ByteSource.open(part) as stream:
                content = self._content(stream, report)
            with ByteSource.open(part) as stream:
                report.output_bytes = sum(map(file.write, page_pieces(content, _without_labels(stream))))
            yield
        return report

    def _without_unheard_audio(self, part: Path) -> Path:
        """A trim only hides the seconds around a cut, so such a file is coded anew from what is heard."""
        with ByteSource.open(part) as stream:
            decoded = DecodedFile(stream, self.model, with_attachments=True)
            if decoded.decoder.header and decoded.decoder.header.trim == NO_TRIM:
                return part
            info, model = decoded.info, _playable(decoded.model)
            settings = EncoderSettings(quality=_PART_QUALITY, full_band=info.full_band)
            encoder = FileEncoder(
                model, info.sample_rate, info.channels, settings, decoded.tags, decoded.attachments
            )
            with (heard := part.with_stem("heard")).open("wb") as file:
                file.writelines(encoder.push(packet.audio) for packet in decoded)
                file.write(encoder.flush())
        return heard

    def _content(self, stream: ByteSource, report: Report) -> PageContent:
        decoded = DecodedFile(stream, self.model, "frames", with_attachments=True)
        info, tags, model = decoded.info, decoded.tags, _playable(decoded.model)
        centres_hz = model.band_centres_hz * info.speed
        bands = int(np.searchsorted(centres_hz, info.sample_rate / 2, "right"))
        pool = ColumnPool((bands,))
        for packet in decoded:
            pool.push(to_power(packet.frames[:, :, :bands]).mean(axis=1))
        picture = self.draw(Spectrogram(pool.levels_db(), centres_hz[:bands], decoded.duration_s))

        labels = public_labels(tags, decoded.attachments)
        report.left_out = labels.left_out
        if drops_low_frequency(tags, info.channels, 2):
            report.left_out.append("the LFE channel, as is usual in a mix to stereo")
        mix = mixing_matrix(tags, info.channels, 2).tolist() if info.channels > 2 else None
        weights = flat_weights(model.pack, can_encode=False)
        return PageContent(labels, picture, decoded.decoder.samples, info.sample_rate, mix, weights)


def _playable(model: CodecModel) -> MdctModel:
    if not isinstance(model, MdctModel):
        raise InputError(f"only Python can decode {model.name}, so no page can play it; decode it to .wav")
    return model


def _without_labels(stream: ByteSource) -> Iterator[bytes]:
    """Yield the file under a header that has no tags, notes or attachments."""
    header, _ = read_events(stream)
    yield pack_header(header.info, {})
    stream.seek(header.size_bytes + header.attachment_bytes)
    yield from stream.pieces()

"""A .mlw file or pipe to audio, frames or a picture."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

import numpy as np

from ..audio.output_formats import AUDIO_FORMATS, check_output, max_channels
from ..audio.source import ByteSource
from ..audio.speakers import drops_low_frequency, mixing_matrix
from ..audio.tags import CHANNEL_MASK
from ..audio.writing import create_audio
from ..codec.errors import InputError
from ..codec.packets import MAX_PEAK, Output
from ..codec.types import Floats
from ..models import ModelChoice
from ..storage.atomic import create_file, is_rewritable, refuse_same_file, replace_start
from ..storage.paths import PathOrDash, is_dash
from .batch.jobs import Conversion, Report, Steps
from .decoded_file import DecodedFile

if TYPE_CHECKING:
    from .spectrogram import Spectrogram

FRAME_FORMATS = ("npy", "png")
FORMATS = (*AUDIO_FORMATS, *FRAME_FORMATS)
_ANY_PEAK = 1e38
_BLOCK_VALUES = 1 << 16  # are converted and written at once, unless they come from a pipe

Draw = Callable[[BinaryIO, Sequence[tuple[str, "Spectrogram"]]], None]


@dataclass(frozen=True)
class Decoding(Conversion):
    file_format: str = "wav"
    model: ModelChoice = field(default_factory=ModelChoice)
    sample_format: str | None = None
    output_rate: int | None = None
    start_s: float = 0.0
    duration_s: float | None = None
    draw: Draw | None = None  # for "png"
    channels: int | None = None
    max_peak: float | None = None
    threads: int | None = None
    bitrate: float | None = None  # kbps of a lossy format

    def __post_init__(self) -> None:
        for name, seconds in (("start", self.start_s), ("duration", self.duration_s or 0)):
            if not 0 <= seconds < 1e9:
                raise InputError(f"a {name} of {seconds:g} s is out of range; give 0 or more")
        if self.file_format in AUDIO_FORMATS:
            check_output(self.file_format, self.sample_format, self.output_rate, self.bitrate)
        elif self.sample_format or self.output_rate or self.channels or self.bitrate:
            raise InputError(
                f".{self.file_format} holds frames, with no sample format, rates or mix; leave those out"
            )

    @property
    def suffix(self) -> str:
        return f".{self.file_format}"

    def on_threads(self, threads: int | None) -> Self:
        return replace(self, threads=threads)

    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        refuse_same_file(source, target)
        output: Output = "frames" if self.file_format in FRAME_FORMATS else "audio"
        report = Report()
        with ByteSource.open(source) as stream:
            decoded = DecodedFile(
                stream,
                self.model,
                output,
                self.start_s,
                self.duration_s,
                self.max_peak or (_ANY_PEAK if self._is_wav_file(target) else MAX_PEAK),
                self.threads,
                with_attachments=output == "audio" and self.file_format != "raw",
            )
            if output == "audio":
                tags = dict(decoded.tags)
                if self.start_s:  # a start time that only the name gives would be lost
                    from .dating import Dating
                    from .start_tag import start_tag

                    tags |= start_tag(Dating(), source, "", tags, decoded.info.sample_rate, None)[0]
                yield from self._write_audio(decoded, tags, target, force, mtime_ns, report)
            else:
                with create_file(target, force=force, mtime_ns=mtime_ns) as file:
                    if self.file_format == "npy":
                        shape = (decoded.info.channels, len(decoded.model.band_centres_hz))
                        write_npy(file, (packet.frames for packet in decoded), shape)
                    else:
                        self._draw(decoded, stream.name, file)
                    self._measure(report, decoded.duration_s)
        report.input_bytes = stream.position
        report.output_bytes = 0 if is_dash(target) else Path(target).stat().st_size
        report.warnings += decoded.warnings()
        report.damaged = decoded.is_damaged
        return report

    def _is_wav_file(self, target: PathOrDash) -> bool:
        """Floats in a file may be on any scale. A pipe may lead to a loudspeaker."""
        is_file = not is_dash(target) and (Path(target).is_file() or not Path(target).exists())
        return is_file and self.file_format == "wav"

    def _measure(self, report: Report, duration_s: float) -> None:
        if self.start_s and not duration_s and self.duration_s != 0:
            raise InputError(f"the audio ends before {self.start_s:g} s; `melwire info` gives its duration")
        report.duration_s = duration_s

    def _write_audio(
        self,
        decoded: DecodedFile,
        tags: dict[str, str],
        target: PathOrDash,
        force: bool,
        mtime_ns: int | None,
        report: Report,
    ) -> Steps[None]:
        info = decoded.info
        channels = self.channels or min(info.channels, max_channels(self.file_format))
        mix = None if channels == info.channels else mixing_matrix(tags, info.channels, channels)
        if channels < info.channels and not self.channels:
            report.left_out.append(f"surround ({self.suffix} has {channels} channels for {info.channels})")
        if drops_low_frequency(tags, info.channels, channels):
            report.left_out.append("the LFE channel, as is usual in a mix to stereo")
        if mix is not None:
            tags.pop(CHANNEL_MASK, None)
        with create_audio(
            target,
            info.sample_rate,
            channels,
            file_format=self.file_format,
            sample_format=self.sample_format,
            output_rate=self.output_rate,
            bitrate=self.bitrate,
            tags=tags,
            attachments=decoded.attachments,
            start_s=self.start_s,
            duration_s=self.duration_s,
            force=force,
            mtime_ns=mtime_ns,
        ) as writer:
            yield
            held, held_values = list[Floats](), 0
            for packet in decoded:
                audio = packet.audio if mix is None else packet.audio @ mix
                held.append(audio)
                held_values += audio.size
                if held_values >= _BLOCK_VALUES or decoded.is_pipe:
                    writer.write(audio if len(held) == 1 else np.concatenate(held))
                    held, held_values = [], 0
            yield
            if held:
                writer.write(np.concatenate(held))
            self._measure(report, decoded.duration_s)
            writer.finish()
            yield
        report.warnings += writer.warnings
        report.left_out += writer.left_out
        if writer.output_rate != (self.output_rate or info.sample_rate):
            report.left_out.append(
                f"the sample rate ({self.suffix} has {writer.output_rate} Hz for {info.sample_rate})"
            )

    def _draw(self, decoded: DecodedFile, name: str, file: BinaryIO) -> None:
        from .spectrogram import channel_panels

        if self.draw is None:
            raise InputError("a picture needs a function to draw it")
        info, frames = decoded.info, (packet.frames for packet in decoded)
        centres_hz = decoded.model.band_centres_hz * info.speed
        self.draw(
            file,
            channel_panels(
                Path(name).name,
                frames,
                info.channels,
                centres_hz,
                info.sample_rate,
                lambda: decoded.duration_s,
                self.start_s,
            ),
        )


def write_npy(file: BinaryIO, blocks: Iterable[Floats], row_shape: tuple[int, ...]) -> None:
    """Write float32 rows as they come, and the header that counts them afterwards."""
    if not is_rewritable(file):
        raise InputError("a .npy file states its length first, so it cannot go to a pipe; name a file")

    def header(rows: int) -> bytes:
        out, layout = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": (rows, *row_shape)}
        np.lib.format.write_array_header_1_0(out, layout)
        return out.getvalue()

    header_bytes, rows = file.write(header(0)), 0
    for block in blocks:
        file.write(block.astype("<f4", copy=False).tobytes())
        rows += len(block)
    replace_start(file, header_bytes, header(rows))

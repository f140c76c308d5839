"""An audio file or pipe to a .mlw file."""

import itertools
import json
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..audio import chunks, pcm
from ..audio.open_audio import AudioReader, RawFormat
from ..audio.start_time import START_TAG
from ..audio.tags import CHANNEL_MASK, Metadata
from ..codec.container import layout
from ..codec.errors import InputError
from ..codec.file_encoder import FileEncoder
from ..codec.mdct import _kernel
from ..codec.packets import MAX_CHANNELS, MAX_PEAK, EncoderSettings
from ..codec.types import Floats
from ..models import ModelChoice
from ..storage.atomic import create_file, is_rewritable, refuse_same_file, replace_start, start_storing
from ..storage.paths import PathOrDash
from .batch.jobs import Conversion, Report, Steps
from .dating import Dating
from .losses import CODED_BAND_HZ, TriggerCodeCounter, UltrasoundMeter
from .recognising import is_audio, open_input
from .start_tag import start_tag

_CLIPPING_SHARE, _CLIPPING_PEAK = 0.001, 2.0  # a lossy input's overshoots stay under both
_BLOCK_VALUES = 1 << 17  # read from a file at once: enough to spread Python's cost, and to stay in the cache


@dataclass(frozen=True)
class Encoding(Conversion):
    settings: EncoderSettings = field(default_factory=EncoderSettings)
    model: ModelChoice = field(default_factory=ModelChoice)
    raw: RawFormat | None = None
    tags: Mapping[str, str] = field(default_factory=dict)  # over the input's; an empty value removes one
    copy_tags: bool = True
    dating: Dating = field(default_factory=Dating)

    def accepts(self, path: Path) -> bool:
        return path.suffix.lower() in (".raw", ".pcm") if self.raw else is_audio(path)

    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        refuse_same_file(source, target)
        with (
            create_file(target, force=force, mtime_ns=mtime_ns) as file,
            open_input(source, self.raw, live=not is_rewritable(file)) as reader,
        ):
            if reader.channels > MAX_CHANNELS:
                raise InputError(
                    f"{reader.name} has {reader.channels} channels, and .mlw holds up to {MAX_CHANNELS}; "
                    "mix it down, or split it into several files"
                )
            kept, time_problem = self._metadata_for(reader, source, target)
            watch = _Watch(reader, self.settings.full_band)
            file_blocks = map(watch.push, reader.blocks(_BLOCK_VALUES // reader.channels))
            first = [] if reader.is_pipe else list(itertools.islice(file_blocks, 1))
            yield
            encoder = FileEncoder(
                self.model.load(), reader.sample_rate, reader.channels, self.settings, kept.tags
            )
            info, is_stream, written = encoder.info, not is_rewritable(file), 0
            rest = map(watch.push, reader.blocks(info.packet_samples)) if reader.is_pipe else file_blocks
            for block in itertools.chain(first, rest):
                written += file.write(encoder.push(block))
                if is_stream:
                    file.flush()
            written += file.write(encoder.flush())
            report = watch.report(encoder)
            del encoder, first  # so that the next clip reuses their memory
            yield
            first_tags = kept.tags
            if reader.is_pipe:
                kept, time_problem = self._metadata_for(reader, source, target)
            if kept.tags != first_tags and is_stream:
                kept.leave_out("the metadata that follows the audio in a pipe")
            elif kept.tags != first_tags:
                old_bytes = len(layout.pack_header(info, first_tags))
                replace_start(file, old_bytes, layout.pack_header(info, kept.tags))
                written = file.tell()
            start_storing(file)
            yield
        kept.update(Metadata({}, reader.left_out if self.copy_tags else []))
        report.input_bytes, report.output_bytes = reader.input_bytes, written
        report.warnings, report.left_out = reader.warnings + report.warnings, kept.left_out
        report.warnings += [time_problem] if time_problem else []
        report.damaged = reader.is_degraded or reader.is_partial
        return report

    def _metadata_for(
        self, reader: AudioReader, source: PathOrDash, target: PathOrDash
    ) -> tuple[Metadata, str]:
        """Return it, and what is wrong with the start time."""
        copied = {
            name: value for name, value in reader.tags.items() if self.copy_tags or name == CHANNEL_MASK
        }
        tags, problem = copied | dict(self.tags), ""
        if self.copy_tags and self.tags.get(START_TAG) != "":
            start, problem = start_tag(self.dating, source, target, tags, reader.sample_rate, self.raw)
            tags |= start
        return fitted({name: value for name, value in tags.items() if value}, self.tags), problem


def fitted(
    tags: Mapping[str, str], needed: Collection[str] = (), limit_bytes: int = layout.MAX_LARGE_TAG_BYTES
) -> Metadata:
    """Leave out the longest tags but those `needed`, until a header holds the rest.

    Only a recorder's chunks may take the tags past what the format's first version allows.
    """
    kept = Metadata(dict(tags))
    for counted, limit in ((chunks.split(tags)[0], layout.MAX_TAG_BYTES), (kept.tags, limit_bytes)):
        sizes = {name: _tag_bytes(name, value) for name, value in counted.items()}
        excess_bytes = sum(sizes.values()) - limit
        for name in sorted(sizes.keys() - set(needed), key=lambda name: (-sizes[name], name)):
            if excess_bytes <= 0:
                break
            excess_bytes -= sizes[name]
            chunk = chunks.from_tag(name, kept.tags.pop(name))
            kept.leave_out(f"the {chunk.name} chunk (too large)" if chunk else "the longest tags")
    return kept


def _tag_bytes(name: str, value: str) -> int:
    return len(json.dumps({name: value}, ensure_ascii=False).encode(errors="replace"))


class _Watch:
    """Finds what of the sound will not come back."""

    def __init__(self, reader: AudioReader, full_band: bool) -> None:
        self._triggers, self._over_full_scale = TriggerCodeCounter(), 0
        self._ultrasound = None if full_band else UltrasoundMeter(reader.sample_rate, reader.channels)

    def push(self, block: Floats) -> Floats:
        if not _kernel.peak(block := np.ascontiguousarray(block)) <= 1:
            self._over_full_scale += pcm.count_over_full_scale(block)
        self._triggers.push(block)
        if self._ultrasound:
            self._ultrasound.push(block)
        return block

    def report(self, encoder: FileEncoder) -> Report:
        report = Report(encoder.samples / encoder.info.sample_rate)
        warnings = report.warnings
        if not encoder.samples:
            warnings.append("there are no samples in it, as its header says")
        if encoder.stream.replaced_samples:
            warnings.append(f"{encoder.stream.replaced_samples} NaN or infinite samples were coded as 0")
        if self._ultrasound and (share := self._ultrasound.lost_share):
            report.loses_sound = True
            amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
            warnings.append(
                f"there is sound above {CODED_BAND_HZ // 1000} kHz ({amount} of the energy), "
                "which is not kept; `full_band=True` keeps it"
            )
        if self._triggers.count:
            report.loses_sound = True
            warnings.append(
                f"this triggered AudioMoth file has {self._triggers.count} code(s) for skipped silence, "
                "which are not kept, so its times cannot be restored; expand it first, with AudioMoth's "
                "Configuration App"
            )
        is_common = self._over_full_scale > _CLIPPING_SHARE * encoder.samples * encoder.info.channels
        if encoder.peak > (1 if is_common else _CLIPPING_PEAK):
            limit = f" and `max_peak={2 * encoder.peak:.3g}`" if encoder.peak > MAX_PEAK else ""
            warnings.append(
                f"it peaks {20 * math.log10(encoder.peak):.1f} dB over full scale, so 16 bits will clip; "
                f"decode it with `sample_format=f32`{limit}"
            )
        return report

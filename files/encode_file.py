"""An audio file or pipe to a .mlw file."""

import itertools
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, BinaryIO

from ..audio.chapters import lift_chapters
from ..audio.open_audio import AudioReader, RawFormat
from ..audio.start_time import START_TAG
from ..audio.tags import CHANNEL_MASK, Metadata
from ..codec.container import layout
from ..codec.errors import InputError
from ..codec.file_encoder import FileEncoder
from ..codec.packets import MAX_CHANNELS, MAX_RATE_HZ, EncoderSettings
from ..codec.types import Floats
from ..models import ModelChoice
from ..storage.atomic import create_file, is_rewritable, refuse_same_file, replace_start, start_storing
from ..storage.paths import PathOrDash
from . import ultrasound
from .band_encoder import BandChoosingEncoder, MakeEncoder
from .batch.jobs import Conversion, Report, Steps
from .batch.provenance import EXTRAS_SUFFIX, Provenance, hash_with_extras
from .dating import Dating
from .extras import note_saved_tracks, save_further_tracks
from .header_limits import fitted as fitted
from .recognising import is_audio, open_input
from .start_tag import start_tag

_BLOCK_VALUES = 1 << 17  # read from a file at once: enough to spread Python's cost, and to stay in the cache


@dataclass(frozen=True)
class Encoding(Conversion):
    settings: EncoderSettings = field(default_factory=EncoderSettings)
    model: ModelChoice = field(default_factory=ModelChoice)
    raw: RawFormat | None = None
    tags: Mapping[str, str] = field(default_factory=dict)  # over the input's; an empty value removes one
    copy_tags: bool = True
    dating: Dating = field(default_factory=Dating)
    repeated_tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of `tags`; see Attachments
    finds_ultrasound: bool = True  # and then codes the full band, whatever `settings` say
    keeps_extras: bool = True  # further tracks, in a file beside the output

    chooses_model = True

    def accepts(self, path: Path) -> bool:
        if path.name.endswith(EXTRAS_SUFFIX):
            return False
        return path.suffix.lower() in (".raw", ".pcm") if self.raw else is_audio(path)

    def steps(
        self, source: PathOrDash, target: PathOrDash, force: bool, mtime_ns: int | None
    ) -> Steps[Report]:
        refuse_same_file(source, target)
        provenance = self.provenance_of(
            source
        )  # first, so that a source that changes meanwhile will not match
        with (
            create_file(target, force=force, mtime_ns=mtime_ns) as file,
            open_input(source, self.raw, live=not is_rewritable(file)) as reader,
        ):
            if reader.channels > MAX_CHANNELS:
                raise InputError(
                    f"{reader.name} has {reader.channels} channels, and .mlw holds up to {MAX_CHANNELS}; "
                    "mix it down, or split it into several files"
                )
            if extras := self.keeps_extras and save_further_tracks(reader, target, force, mtime_ns):
                vouching = hash_with_extras(self.settings_text, extras)
                provenance = Provenance.unpack(provenance)._replace(settings=vouching).pack()
            kept, time_problem = self._metadata_for(reader, source, target)
            blocks = reader.blocks(_BLOCK_VALUES // reader.channels)
            first = [] if reader.is_pipe else list(itertools.islice(blocks, 1))
            yield
            make = self._maker(reader, kept, provenance)
            encoder = self._code(reader, itertools.chain(first, blocks), make, file, target)
            report, info = self._report(encoder), encoder.file.info
            del encoder, first  # so that the next clip reuses their memory
            yield
            if reader.is_pipe:
                at_first, (kept, time_problem) = kept, self._metadata_for(reader, source, target)
                old, new = (
                    layout.pack_header(info, each.tags, each.attachments, provenance=provenance)
                    for each in (at_first, kept)
                )
                if new != old and not is_rewritable(file):
                    kept.leave_out("the metadata that follows the audio in a pipe")
                elif new != old:
                    replace_start(file, len(old), new)
            report.output_bytes = file.tell() if is_rewritable(file) else report.output_bytes
            start_storing(file)
            if extras:
                note_saved_tracks(reader, extras)
                report.output_bytes += extras.stat().st_size
            yield
        kept.update(Metadata({}, reader.left_out if self.copy_tags else []))
        report.input_bytes = reader.input_bytes
        report.warnings, report.left_out = reader.warnings + report.warnings, kept.left_out
        report.warnings += [time_problem] if time_problem else []
        report.damaged = reader.is_degraded or reader.is_partial
        return report

    def _maker(self, reader: AudioReader, kept: Metadata, provenance: bytes) -> MakeEncoder:
        model, shape = self.model.load(), (reader.sample_rate, reader.channels)

        def make(is_wanted: bool) -> FileEncoder:
            settings = ultrasound.with_full_band(self.settings, model, *shape) if is_wanted else self.settings
            return FileEncoder(model, *shape, settings, kept.tags, kept.attachments, provenance)

        return make

    def _code(
        self,
        reader: AudioReader,
        blocks: Iterator[Floats],
        make: MakeEncoder,
        file: BinaryIO,
        target: PathOrDash,
    ) -> BandChoosingEncoder:
        """Code all of the audio, at the full band if any of it needs that."""
        shape = reader.sample_rate, reader.channels
        path = None if reader.is_pipe else reader.source.path  # to read it again

        def encoder_at(full_band: bool | None) -> BandChoosingEncoder:
            return BandChoosingEncoder(make, *shape, full_band)

        if self.settings.full_band or not (
            self.finds_ultrasound and ultrasound.depends_on_the_sound(shape[0])
        ):
            encoder = encoder_at(self.finds_ultrasound and reader.sample_rate > MAX_RATE_HZ)
        elif path and (reader.sample_rate > ultrasound.MAX_ORDINARY_RATE_HZ or not is_rewritable(file)):
            encoder = encoder_at(False)
            encoder.settle(ultrasound.needs_full_band(self._read_again(path), *shape))
        elif not is_rewritable(file):
            encoder = encoder_at(None)
        elif path:  # ultrasound is rare at these rates, so reading the file twice is mostly waste
            _write(reader, blocks, {(encoder := encoder_at(False)): file})
            if encoder.lost_share() and (full := encoder_at(True)).file.info.full_band:
                file.truncate(file.seek(0))
                _write(reader, self._read_again(path), {(encoder := full): file})
            return encoder
        else:  # coding it both ways takes far less room than storing it
            import tempfile

            with tempfile.TemporaryFile(dir=Path(target).resolve().parent) as spare:
                _write(
                    reader, blocks, {(encoder := encoder_at(False)): file, (full := encoder_at(True)): spare}
                )
                if not encoder.lost_share():
                    return encoder
                file.truncate(file.seek(spare.seek(0)))
                shutil.copyfileobj(spare, file)
                return full
        _write(reader, blocks, {encoder: file})
        return encoder

    def _read_again(self, path: str) -> Iterator[Floats]:
        with open_input(Path(path).absolute(), self.raw) as reader:
            yield from reader.blocks(_BLOCK_VALUES // reader.channels)

    def _report(self, encoder: BandChoosingEncoder) -> Report:
        file = encoder.file
        report = Report(file.samples / file.info.sample_rate, output_bytes=encoder.written_bytes)
        if not file.samples:
            report.warnings.append("there are no samples in it, as its header says")
        if file.stream.replaced_samples:
            report.warnings.append(f"{file.stream.replaced_samples} NaN or infinite samples were coded as 0")
        if share := encoder.lost_share():
            report.loses_sound = True
            remedy = (
                "`full_band=True` keeps it" + ", with the default model and bitrate" * self.finds_ultrasound
            )
            report.warnings.append(ultrasound.describe_loss(share, remedy))
        return report

    def _metadata_for(
        self, reader: AudioReader, source: PathOrDash, target: PathOrDash
    ) -> tuple[Metadata, str]:
        """Return it, and what is wrong with the start time."""
        copied = reader.metadata
        if not self.copy_tags:
            mask = {name: value for name, value in copied.tags.items() if name == CHANNEL_MASK}
            copied = Metadata(mask, sample_format=copied.sample_format)
        tags, problem = copied.tags | dict(self.tags), ""
        if self.copy_tags and self.tags.get(START_TAG) != "":
            start, problem = start_tag(self.dating, source, target, tags, reader.sample_rate, self.raw)
            tags |= start
        attachments = replace(
            copied.attachments, repeated_tags=copied.repeated_tags | dict(self.repeated_tags)
        )
        tags, attachments = lift_chapters({name: value for name, value in tags.items() if value}, attachments)
        return fitted(tags, self.tags, attachments=attachments), problem


def _write(
    reader: AudioReader, blocks: Iterator[Floats], outputs: Mapping[BandChoosingEncoder, IO[bytes]]
) -> None:
    if reader.is_pipe:  # it is taken a packet at a time, so that none is held back
        blocks = reader.blocks(next(iter(outputs)).file.info.packet_samples)
    for block in itertools.chain(blocks, [None]):
        for encoder, file in outputs.items():
            file.write(encoder.flush() if block is None else encoder.push(block))
            if reader.is_pipe:
                file.flush()

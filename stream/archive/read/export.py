"""Writes a span of an archive as audio, packets, frames or a picture."""

from ....audio.output_formats import AUDIO_FORMATS, check_output, format_of
from ....audio.retiming import for_export, in_real_time
from ....audio.writing import create_audio
from ....codec.attachments import Attachments
from ....codec.errors import InputError
from ....files.cutting import cut_stream
from ....files.decode_file import FORMATS, Draw, write_npy
from ....files.spectrogram import channel_panels
from ....storage.atomic import create_file
from ....storage.paths import PathOrDash
from ..spans import as_datetime
from .selection import Selection

EXPORT_FORMATS = (*FORMATS, "mlw")


def check_rate(file_format: str, rate: int | None) -> None:
    if file_format in AUDIO_FORMATS:
        check_output(file_format, None, rate)
    elif rate is not None:
        raise InputError(
            f"a .{file_format} file keeps the recording's rate; leave `rate=` out, or write audio"
        )


def export(
    cut: Selection,
    out: PathOrDash,
    *,
    file_format: str | None = None,
    rate: int | None = None,
    with_tags: bool = True,
    force: bool = False,
    draw: Draw | None = None,
) -> list[str]:
    """Return the writer's warnings. By default the name gives the format. A picture needs `draw`."""
    check_rate(file_format := file_format or format_of(out, EXPORT_FORMATS), rate)
    if file_format in AUDIO_FORMATS:
        return _write_audio(cut, out, file_format, rate, with_tags, force)
    if file_format == "mlw":
        return _write_packets(cut, out, with_tags, force)
    with create_file(out, force=force) as file:
        if file_format == "npy":
            write_npy(file, cut.frames(), (cut.channels, len(cut.band_centres_hz)))
        elif draw is None:
            raise InputError("a picture needs a function to draw it")
        else:
            title = f"{cut.node}, from {cut.tags['captured']}" if with_tags else ""
            panels = channel_panels(
                title,
                cut.frames(),
                cut.channels,
                cut.band_centres_hz,
                cut.sample_rate,
                lambda: cut.end_s - cut.start_s,
            )
            draw(file, panels)
    return []


def _write_audio(
    cut: Selection, out: PathOrDash, file_format: str, output_rate: int | None, with_tags: bool, force: bool
) -> list[str]:
    # A WAV file gains GUANO, where programs for wildlife look for the time.
    tags, rate = for_export(
        cut.tags, as_datetime(cut.start_s), cut.sample_rate, cut.samples, with_guano=file_format == "wav"
    )
    if not with_tags:  # nothing would say that a bat recording is slowed down
        tags, rate = {}, cut.sample_rate
    with create_audio(
        out,
        rate,
        cut.channels,
        file_format=file_format,
        output_rate=output_rate,
        tags=tags,
        attachments=Attachments(sample_format=cut.sample_format),
        force=force,
    ) as writer:
        for audio in cut.audio():
            writer.write(audio)
    left_out = [f".{file_format} cannot hold {', '.join(writer.left_out)}"] if writer.left_out else []
    return writer.warnings + left_out


def _write_packets(cut: Selection, out: PathOrDash, with_tags: bool, force: bool) -> list[str]:
    """The file runs from the first sample in the span to the last."""
    if len(streams := cut.streams) > 1:
        raise InputError(
            f"a .mlw file holds one stream, and this span of {cut.node} has {len(streams)}; "
            "choose one with --stream, give each a file with --originals, or write audio"
        )
    track, start, end = cut.as_one_track()
    start_s, rate = track.time_s(start), track.info.sample_rate
    tags, tagged_rate = for_export(
        cut.tags_at(start_s), as_datetime(start_s), track.clock_hz, end - start, with_guano=False
    )
    if tagged_rate != rate:  # a bat recording that was coded in real time
        tags = in_real_time(tags, tagged_rate)[0]
    with create_file(out, force=force) as file:
        packets, attachments = track.packets(start, end), Attachments(sample_format=cut.sample_format)
        file.writelines(
            cut_stream(track.info, packets, start, end - start, tags if with_tags else {}, attachments)
        )
    return []

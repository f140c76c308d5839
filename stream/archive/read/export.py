"""Writes a span of an archive as audio, frames or a picture."""

from ....audio.output_formats import AUDIO_FORMATS, format_of
from ....audio.retiming import for_export
from ....audio.writing import create_audio
from ....codec.errors import InputError
from ....files.decode_file import FORMATS, Draw, write_npy
from ....files.spectrogram import channel_panels
from ....storage.atomic import create_file
from ....storage.paths import PathOrDash
from ..spans import as_datetime
from .selection import Selection


def export(cut: Selection, out: PathOrDash, *, force: bool = False, draw: Draw | None = None) -> list[str]:
    """Return the writer's warnings. The name's extension gives the format, and a picture needs `draw`."""
    if (file_format := format_of(out, FORMATS)) in AUDIO_FORMATS:
        return _write_audio(cut, out, file_format, force)
    with create_file(out, force=force) as file:
        if file_format == "npy":
            write_npy(file, cut.frames(), (cut.channels, len(cut.band_centres_hz)))
        elif draw is None:
            raise InputError("a picture needs a function to draw it")
        else:
            title, centres_hz = f"{cut.node}, from {cut.tags['captured']}", cut.band_centres_hz
            panels = channel_panels(
                title,
                cut.frames(),
                cut.channels,
                centres_hz,
                cut.sample_rate,
                lambda: cut.end_s - cut.start_s,
            )
            draw(file, panels)
    return []


def _write_audio(cut: Selection, out: PathOrDash, file_format: str, force: bool) -> list[str]:
    # A WAV file gains GUANO, where programs for wildlife look for the time.
    tags, rate = for_export(
        cut.tags, as_datetime(cut.start_s), cut.sample_rate, cut.samples, with_guano=file_format == "wav"
    )
    with create_audio(out, rate, cut.channels, file_format=file_format, tags=tags, force=force) as writer:
        for audio in cut.audio():
            writer.write(audio)
    left_out = [f".{file_format} cannot hold {', '.join(writer.left_out)}"] if writer.left_out else []
    return writer.warnings + left_out

"""Chooses and opens what `melwire send` sends."""

import logging
from collections.abc import AsyncIterable, AsyncIterator, Callable
from functools import partial
from pathlib import Path

from ...audio.open_audio import RawFormat
from ...codec.errors import InputError
from ...config.send import SendSettings, SourceSettings
from ...config.time_syntax import parse_duration, parse_moment
from ...files.dating import Dating
from ..blocks import Block, block_ms_for
from ..io.sources import read_audio
from .card import Card
from .card_files import CardSurvey, stated_time
from .feeder import Item, StreamStart
from .file_source import ULTRASOUND_LOSS, FileSource, dated
from .schedule import Schedule, for_a_while, on_schedule
from .sender import Sender

_SPEECH_RATE_HZ = 16_000

log = logging.getLogger("melwire")


def is_live(place: str) -> bool:
    """Whether `place` is a sound card or a URL, which can be opened again and again."""
    return place.partition(":")[0] == "mic" or "://" in place


def open_source(
    source: SourceSettings, settings: SendSettings, sender: Sender, on_partial: Callable[[str], object]
) -> AsyncIterable[Item]:
    """`on_partial` is `read_audio`'s `on_problem`. A `Card` keeps its own count."""
    if source.drain:
        if not settings.spool:
            raise InputError("`drain=True` sends what is in a spool; add `spool=DIR`")
        return _nothing()
    if is_live(str(source.source)):
        return _open_live(source, settings, sender)
    return _open_stored(source, settings, sender, on_partial)


async def _nothing() -> AsyncIterator[Item]:
    yield StreamStart(is_live=False)


def _open_live(source: SourceSettings, settings: SendSettings, sender: Sender) -> AsyncIterator[Item]:
    if source.start_time:
        raise InputError("a sound card or a URL is dated by the clock; drop `start_time=`")
    place, audio_format = str(source.source), (source.rate or _SPEECH_RATE_HZ, source.channels or 1)
    read: Callable[..., AsyncIterator[Block]]
    if place.partition(":")[0] == "mic":
        from ..io.microphone import read_card

        read = partial(read_card, place.partition(":")[2])
    else:
        from ..io.url_source import read_url

        read = partial(read_url, place, source_ca=source.source_ca, source_verify=source.source_verify)
    read = partial(
        read,
        sample_rate=audio_format[0],
        channels=audio_format[1],
        block_ms=block_ms_for(settings.packet_ms),
        on_problem=sender.report_source,
    )
    blocks = read()  # which opens nothing yet, but finds a mistake now and not at the first window
    duration_s = parse_duration(source.duration) if source.duration else None
    if source.window or source.duty_cycle:
        schedule = Schedule.from_settings(source.window, source.duty_cycle, source.timezone, source.position)
        return on_schedule(read, audio_format, schedule, duration_s)
    return for_a_while(blocks, duration_s, audio_format) if duration_s else blocks


def _open_stored(
    source: SourceSettings, settings: SendSettings, sender: Sender, on_partial: Callable[[str], object]
) -> AsyncIterable[Item]:
    path, block_ms = Path(str(source.source)), block_ms_for(settings.packet_ms)
    if source.source != "-" and not path.exists():
        raise InputError(f"there is no file {path}; give a file, a folder, - for stdin, mic, or a URL")
    if source.window or source.duty_cycle:
        raise InputError(
            "`window=` and `duty_cycle=` need a source that can be closed and opened: mic, or a URL"
        )
    if source.raw and not source.rate:
        raise InputError("raw audio does not state its sample rate; add `rate=HZ`")
    raw = RawFormat(source.rate, source.channels or 1, source.raw) if source.raw and source.rate else None
    dating = Dating.from_settings(source.timezone, source.name_pattern)
    start = parse_moment(source.start_time, dating.zone) if source.start_time else None
    survey = CardSurvey(path, raw, dating, start)
    if source.source != "-" and path.is_dir():
        if not settings.spool or source.duration:
            raise InputError("a folder goes whole, through a spool; give `spool=DIR`, and no `duration=`")
        return Card(survey, sender, pace=bool(source.pace), block_ms=block_ms)
    start_s = start.timestamp() if start else None
    if source.source != "-" and path.is_file():
        start_s = _own_start_s(path, raw, dating) if start_s is None else start_s
        if start_s is not None and settings.spool and not source.duration:
            return Card(survey, sender, pace=source.pace is not False, block_ms=block_ms)
        blocks = _file_blocks(FileSource.open(path, raw), start_s, source, settings, sender, on_partial)
    else:
        blocks = read_audio(
            str(source.source), raw=raw, pace=source.pace, block_ms=block_ms, on_problem=on_partial
        )
        blocks = blocks if start_s is None else dated(blocks, start_s)
    return for_a_while(blocks, parse_duration(source.duration), None) if source.duration else blocks


def _own_start_s(path: Path, raw: RawFormat | None, dating: Dating) -> float | None:
    """Return None for a file that states no time, which is dated by the clock."""
    if (stated := stated_time(path, raw, dating)).start is None:
        return None
    if (when := dating.date([stated])[0]).problem:
        raise InputError(f"{path}: {when.problem}")
    return when.start_s


def _file_blocks(
    file: FileSource,
    start_s: float | None,
    source: SourceSettings,
    settings: SendSettings,
    sender: Sender,
    on_partial: Callable[[str], object],
) -> AsyncIterator[Block]:
    """A file that goes as live audio does, with no word from a recorder."""
    sender.expect_ultrasound(file.has_ultrasound)

    async def read() -> AsyncIterator[Block]:
        if start_s is not None and not settings.spool:
            log.warning("without `spool=DIR`, nothing confirms that an archive holds %s; keep it", file.path)
        if file.has_ultrasound and not await sender.keeps_ultrasound(file.sample_rate, file.channels, True):
            log.warning("%s: %s", file.path, ULTRASOUND_LOSS)
            on_partial(ULTRASOUND_LOSS)
        block_ms = block_ms_for(settings.packet_ms)
        async for block in file.blocks(start_s, pace=source.pace, block_ms=block_ms, on_problem=on_partial):
            yield block

    return read()

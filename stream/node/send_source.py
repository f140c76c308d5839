"""Chooses and opens what `melwire send` sends."""

from collections.abc import AsyncIterable, AsyncIterator, Callable
from functools import partial
from pathlib import Path

from ...audio.open_audio import RawFormat
from ...codec.errors import InputError
from ...config.send import SendSettings, SourceSettings
from ...config.time_syntax import parse_duration, parse_duty_cycle, parse_moment, parse_window, parse_zone
from ..blocks import Block, block_ms_for
from ..io.sources import read_audio
from .card import Card, dated, examine
from .feeder import Item, StreamStart
from .schedule import Schedule, for_a_while, on_schedule
from .sender import Sender

_SPEECH_RATE_HZ = 16_000


def is_live(place: str) -> bool:
    """Whether `place` is a sound card or a URL, which can be opened again and again."""
    return place.partition(":")[0] == "mic" or "://" in place


def open_source(
    source: SourceSettings, settings: SendSettings, sender: Sender, on_partial: Callable[[str], object]
) -> AsyncIterable[Item]:
    """`on_partial` is `read_audio`'s `on_problem`. `Recordings` keep their own count."""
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
        schedule = Schedule(
            tuple(map(parse_window, source.window)),
            parse_duty_cycle(source.duty_cycle) if source.duty_cycle else None,
            parse_zone(source.timezone) if source.timezone else None,
        )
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
    zone = parse_zone(source.timezone) if source.timezone else None
    start = parse_moment(source.start_time, zone) if source.start_time else None
    recordings = Card(path, sender.has_taken, raw, start, zone, block_ms=block_ms)
    if source.source != "-" and path.is_dir():
        if not settings.spool or source.duration:
            raise InputError("a folder goes whole, through a spool; give `spool=DIR`, and no `duration=`")
        recordings.pace = bool(source.pace)
        return recordings
    start_s = start.timestamp() if start else None
    if source.source != "-" and path.is_file() and settings.spool:
        start_s = examine(path, raw, zone).start_s if start_s is None else start_s
        if start_s is not None and not source.duration:
            recordings.pace = source.pace is not False
            return recordings
    blocks = read_audio(
        str(source.source), raw=raw, pace=source.pace, block_ms=block_ms, on_problem=on_partial
    )
    blocks = blocks if start_s is None else dated(blocks, start_s)
    return for_a_while(blocks, parse_duration(source.duration), None) if source.duration else blocks

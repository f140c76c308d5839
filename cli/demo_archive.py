"""A few days of archive for `melwire demo --monitor`, put together in seconds from a few coded sounds."""

import itertools
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from ..codec.container.writer import FileWriter
from ..codec.packets import CodecModel, EncoderSettings, Packet, StreamEncoder, StreamInfo
from ..codec.types import Floats
from ..detect import Event, open_detector
from ..detect.scanner import DetectorSet, Scanner
from ..stream.archive.names import SegmentName
from ..stream.archive.spans import iso_time
from ..stream.archive.write.event_keeper import EventKeeper
from ..stream.blocks import Block
from ..stream.wire.bundles import STREAM_ID_BYTES
from . import demo_sounds as sounds

_SEGMENT_S, _SCENE_S = 600, 3
_BIRD_PITCHES_HZ = (900, 2100, 3200, 4600, 6200)
_PUMP_SPEEDS_HZ = (0, *range(100, 200, 8))

Scene = list[Packet]  # a second each


def write_stream(
    node_folder: Path,
    info: StreamInfo,
    start_s: float,
    packets: Iterable[Packet],
    segment_s: float = _SEGMENT_S,
) -> str:
    """Store packets as a recorder would, and return their stream. Each segment must start at a sync point."""
    stream, numbered = secrets.token_hex(STREAM_ID_BYTES), enumerate(packets)
    while segment := list(itertools.islice(numbered, round(segment_s / info.packet_s))):
        start_sample = info.start_sample(segment[0][0])
        captured_ms = 1000 * (start_s + start_sample / info.sample_rate)
        tags = {"node": node_folder.name, "stream": stream, "start_sample": str(start_sample)}
        writer = FileWriter(info, tags | {"captured": iso_time(captured_ms)})
        data = [writer.write(Packet(index, packet.payload, packet.sync)) for index, packet in segment]
        path = node_folder / SegmentName(round(captured_ms), stream, segment[0][0]).path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join([*data, writer.close()]))
    return stream


def build_archive(folder: Path, model: CodecModel) -> None:
    def encoder() -> StreamEncoder:
        return model.packet_encoder(sounds.RATE_HZ, 1, EncoderSettings(3))

    def coded(audio: Floats) -> Scene:
        return encoder().push(audio[: 2 * _SCENE_S * sounds.RATE_HZ])[_SCENE_S:]

    songs = [coded(sounds.birds(hz, hz / 9, 0.03)) for hz in _BIRD_PITCHES_HZ]
    weather = [coded(sounds.birds(loudness=0)), *(coded(sounds.rain(level)) for level in (0.001, 0.003))]
    speeds = [coded(sounds.pump(hz, 1)) for hz in _PUMP_SPEEDS_HZ]
    chime, silence = coded(sounds.chime()), [Packet(0, b"", sync=True)] * _SCENE_S
    random, info = np.random.default_rng(0), encoder().info

    def garden(hour: float) -> Scene:
        """Each bird has its time of the morning, and a shower passes."""
        eagerness = 0.5 * np.exp(-(((hour - np.array([4.6, 5.5, 6.2, 7.4, 6.8])) / 0.55) ** 2)) + 0.004
        singing = np.flatnonzero(random.random(len(songs)) < eagerness)
        rain = round(2.4 * np.exp(-(((hour - 8.3) / 0.15) ** 2)) * random.uniform(0.6, 1))
        return songs[random.choice(singing)] if len(singing) else weather[rain]

    def pump_room(hour: float) -> Scene:
        load = 0.55 + 0.3 * np.sin(hour * 2.1) + 0.12 * np.sin(hour * 9) + random.normal(0, 0.02)
        return speeds[0 if hour % 2 > 1.8 else 1 + int(np.clip(load, 0, 0.99) * (len(speeds) - 1))]

    def hallway(_hour: float) -> Scene:
        return chime if random.random() < 0.004 else silence

    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    for node, scene_at, days_ago, from_hour, to_hour in (
        *(("garden", garden, days, 4, 9) for days in (1, 2, 4, 5)),
        *(("pump-room", pump_room, days, 8, 16) for days in (1, 3)),
        ("hallway", hallway, 1, 7, 19),
    ):
        start = today - timedelta(days=days_ago, hours=-from_hour)
        scenes = [scene_at(second / 3600) for second in range(3600 * from_hour, 3600 * to_hour, _SCENE_S)]
        stream = write_stream(folder / node, info, start.timestamp(), itertools.chain(*scenes))
        rings_s = [_SCENE_S * number for number, scene in enumerate(scenes) if scene is chime]
        EventKeeper().keep(folder / node, _chime_events(rings_s, stream, start.timestamp()))


def _chime_events(rings_s: list[int], stream: str, start_s: float) -> Iterator[Event]:
    """Every ring is the same sound, so one is scanned."""
    if not rings_s:
        return
    ring = sounds.chime()[_SCENE_S * sounds.RATE_HZ :][: _SCENE_S * sounds.RATE_HZ]
    scanner = Scanner(DetectorSet([open_detector()]), Event(0, 0, "", 0, stream=stream))
    padded = Block(np.pad(ring, ((3 * len(ring), 3 * len(ring)), (0, 0))), sounds.RATE_HZ, 0, 0.0)
    for event in scanner.push([padded]) + scanner.close():
        for ring_s in rings_s:
            at_s = event.start_s - 3 * _SCENE_S + ring_s
            yield replace(event, start_s=at_s, end_s=at_s + event.duration_s, captured_s=start_s + at_s)

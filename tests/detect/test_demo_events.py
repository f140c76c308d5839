import numpy as np

from melwire.cli import demo_sounds
from melwire.cli.demo_archive import build_archive
from melwire.stream import Archive, Detect

from ..stream.helpers import blocks, collect


async def test_the_demos_door_chime_stays_an_event():
    cycle = demo_sounds.doorstep()
    events = await collect(Detect()(blocks(np.tile(cycle, (8, 1)), len(cycle))))
    assert [event.start_s % (len(cycle) / demo_sounds.RATE_HZ) for event in events] == [1] * 8


def test_the_demos_archive_has_events_where_its_chimes_are(tmp_path, model):
    build_archive(tmp_path, model)
    events = (archive := Archive(tmp_path)).events("hallway")
    assert len(events) > 20
    for event in events[::20]:
        assert (
            np.abs(archive.read("hallway", event.captured_s, event.captured_s + event.duration_s).audio).max()
            > 0.05
        )

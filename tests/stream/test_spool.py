import errno
import itertools
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from melwire.codec.errors import InputError
from melwire.storage import disk
from melwire.stream.node.spool import spool as spooling
from melwire.stream.node.spool.spool import Spool
from melwire.stream.node.spool.spool_segments import find_segments
from melwire.stream.wire.ranges import Ranges

from .helpers import STREAM, made_up


def due(spool):
    """Return every batch that would be sent."""
    sent, batches = {}, []
    while batch := spool.next_batch(sent, {}, 4000):
        sent.setdefault(batch[0].stream, Ranges()).add(batch[0].start, batch[-1].end)
        batches.append(batch)
    return batches


def packets(batches):
    return [packet for batch in batches for bundle in batch for packet in bundle.packets]


def reopened(spool, cap_bytes=10**5):
    spool._storage.close()  # as a killed process would
    return Spool(spool.folder, cap_bytes)


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path / "spool", 10**5)


def test_everything_survives_a_crash_even_half_an_interval(spool):
    spool.append(made_up(range(205)))
    again = reopened(spool)
    assert again.backlog_s() == pytest.approx(20.5)
    assert packets(due(again)) == [bundle.packets[0] for bundle in made_up(range(205))]


def test_packets_leave_only_when_acknowledged(spool):
    spool.append(made_up(range(301)))
    files = len(list(spool.folder.glob("*.spool")))
    spool.acknowledge("f" * 12, Ranges([(0, 300)]))
    assert len(list(spool.folder.glob("*.spool"))) == files
    spool.acknowledge(STREAM, Ranges([(0, 150), (170, 300)]))
    assert len(list(spool.folder.glob("*.spool"))) < files
    assert [(bundle.start, bundle.end) for bundle in due(spool)[0]] == [
        (140, 150),
        (150, 160),
        (160, 170),
    ]  # with pre-roll
    spool.acknowledge(STREAM, Ranges([(0, 10**9)]))
    spool.append(made_up([301]))
    assert spool.backlog_s() == pytest.approx(0.1)  # what was not yet made cannot have been acknowledged


def test_a_full_spool_drops_its_oldest_says_so_and_tells_the_recorder(spool, caplog):
    spool.append(made_up(range(2001)))
    assert sum(path.stat().st_size for path in spool.folder.glob("*.spool")) <= 10**5
    assert caplog.text.count("the spool is full") == 1
    assert spool.dropped_s + spool.backlog_s() == pytest.approx(200.1)
    batches = due(reopened(spool))
    oldest = batches[0][0]
    assert oldest.first
    assert oldest.missing == oldest.start == round(10 * spool.dropped_s)
    assert [packet.index for packet in packets(batches)] == list(range(oldest.start, 2001))


def refuse(patch, code, *places):
    """Make the disk fail as it does when full or read-only, which permissions cannot do to root."""

    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    for owner, name in places:
        patch.setattr(owner, name, fail)


def test_an_append_that_does_not_fit_leaves_the_file_as_it_was(tmp_path):
    resource, path = pytest.importorskip("resource"), tmp_path / "file"
    disk.append(path, b"kept")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            disk.append(path, b"more than fits")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    disk.append(path, b"\n")
    assert path.read_bytes() == b"kept\n"


def spans(batches):
    return [
        (bundle.start, bundle.end, bundle.missing) for batch in batches for bundle in batch if bundle.missing
    ]


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_disk_that_fails_for_a_while_costs_nothing(spool, monkeypatch, caplog, code):
    spool.append(made_up(range(215)))
    with monkeypatch.context() as patch:
        refuse(patch, code, (disk, "append"), (disk, "sync_file"), (Path, "unlink"))
        for bundle in made_up(range(215, 400)):
            spool.append([bundle])
        spool.retry()
        spool.sync()
        assert os.strerror(code) in spool.problems.latest
        assert len(packets(due(spool))) == 390  # it can be sent from memory
    spool.retry()
    spool.sync()
    assert (spool.dropped_s, spool.problems.latest, caplog.text.count("cannot write to")) == (0, None, 1)
    assert packets(due(reopened(spool))) == [bundle.packets[0] for bundle in made_up(range(400))]


def test_a_disk_that_stays_full_costs_what_memory_cannot_hold_and_nothing_that_is_on_it(spool, monkeypatch):
    monkeypatch.setattr(spooling, "MAX_UNWRITTEN_BYTES", 20_000)
    spool.append(made_up(range(100)))
    refuse(monkeypatch, errno.ENOSPC, (disk, "append"))
    spool.append(made_up(range(100, 401)))
    ((start, _, missing),) = spans(batches := due(spool))
    assert (start - missing, missing) == (100, round(10 * spool.dropped_s))
    assert [packet.index for packet in packets(batches)] == [*range(100), *range(start, 400)]
    spool.close()
    assert spool.dropped_s == pytest.approx(30.1)


@pytest.mark.parametrize("which", [0, 2, -1])
def test_a_file_that_cannot_be_read_stays_and_is_sent_once_it_can(spool, monkeypatch, caplog, which):
    spool.append(made_up(range(300)))
    spool.close()
    files, read = sorted(spool.folder.glob("*.spool")), Path.read_bytes

    def read_bytes(path):
        if path == files[which]:
            raise OSError(errno.EIO, "Input/output error")
        return read(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", read_bytes)
        again = Spool(spool.folder, 10**5)
        first = due(again)
        again.acknowledge(STREAM, Ranges((one.start, one.end) for batch in first for one in batch))
        assert not spans(first)  # or a recorder would record it as lost
        assert f"cannot read {files[which]}" in caplog.text
        assert files[which].exists()
        assert again.unreadable_s() == pytest.approx(again.backlog_s())
    again.retry()
    assert {packet.index for packet in packets(first + due(again))} == set(range(300))
    assert again.dropped_s == 0


@pytest.mark.parametrize("which", [0, 2, -1])
@pytest.mark.parametrize("fault", ["missing", "zeroed"])
def test_a_lost_segment_is_counted_and_reported_to_the_recorder(spool, caplog, which, fault):
    spool.append(made_up(range(300)))
    spool.sync()
    segments = find_segments(spool.folder)
    path, edges = segments[which].path, [*(segment.start for segment in segments), 300]
    start, end = list(itertools.pairwise(edges))[which]
    path.unlink() if fault == "missing" else path.write_bytes(bytes(path.stat().st_size))
    again = reopened(spool)
    batches = due(again)
    assert [(at - missing, at) for at, _, missing in spans(batches)] == [(start, end)]
    assert again.dropped_s == pytest.approx((end - start) / 10)
    assert f"{again.dropped_s:.1f} s of audio are lost" in caplog.text
    again.acknowledge(STREAM, Ranges((one.start, one.end) for batch in batches for one in batch))
    again.close()
    assert (again.backlog_s(), list(spool.folder.glob("*.spool"))) == (0, [])
    assert Spool(spool.folder, 10**5).dropped_s == 0


def test_what_was_acknowledged_and_deleted_is_not_taken_for_lost_after_a_crash(spool):
    spool.append(made_up(range(300)))
    spool.acknowledge(STREAM, Ranges([(0, 200)]))
    again = reopened(spool)
    assert (again.dropped_s, again.backlog_s(), spans(due(again))) == (0, pytest.approx(10), [])


def test_audio_that_the_first_release_gave_up_but_left_on_disk_is_sent(spool):
    spool.append(made_up(range(300)))
    spool.close()
    (spool.folder / "streams.journal").unlink()
    (spool.folder / "progress.json").write_text(f'{{"{STREAM}":[[[0,240]],[[0,240]]]}}')
    assert len(packets(due(Spool(spool.folder, 10**5)))) == 300


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot remove a folder whose lock is open")
def test_a_removed_folder_is_made_again_and_its_audio_counted(spool, caplog):
    spool.append(made_up(range(100)))
    shutil.rmtree(spool.folder)
    spool.append(made_up(range(100, 150)))
    spool.retry()
    with pytest.raises(InputError, match="in use"):
        Spool(spool.folder, 10**5)
    spool.close()
    assert "was removed" in caplog.text
    assert spool.dropped_s == pytest.approx(10)
    batches = due(Spool(spool.folder, 10**5))
    assert (spans(batches), len(packets(batches))) == ([(100, 110, 100)], 50)


def test_draining_many_short_streams_takes_no_more_work_for_each(tmp_path, monkeypatch):
    def calls_to_drain(count):
        spool, calls = Spool(tmp_path / str(count), 10**8), itertools.count()
        spool.append([one for n in range(count) for one in made_up(range(3), stream=f"{n:012x}")])
        spool.close()
        sys.setprofile(lambda *_: next(calls))
        try:
            spool = Spool(spool.folder, 10**8)
            while batch := spool.next_batch({}, {}, 4000):
                spool.acknowledge(batch[0].stream, Ranges([(0, 3)]))
        finally:
            sys.setprofile(None)
        assert not list(spool.folder.glob("*.spool"))
        return next(calls)

    monkeypatch.setattr(disk, "sync_file", lambda _: None)
    assert calls_to_drain(300) < 11 * calls_to_drain(30)


def test_damage_costs_one_interval_and_a_torn_ending_one_packet(spool):
    spool.append(made_up(range(40)))
    (path,) = spool.folder.glob("*.spool")
    data = bytearray(path.read_bytes()[:-3])
    data[len(data) * 3 // 8] ^= 1
    path.write_bytes(data)
    indices = {packet.index for packet in packets(due(reopened(spool)))}
    assert set(range(39)) - set(range(10, 20)) <= indices < set(range(39))


def test_a_hole_in_the_source_is_not_waited_for(spool):
    resumed = made_up(range(50, 61))
    spool.append([*made_up(range(13)), replace(resumed[0], missing=37), *resumed[1:]])
    assert spool.backlog_s() == pytest.approx(2.4)
    assert [(batch[0].start, batch[0].missing) for batch in due(spool)] == [(0, 0), (50, 37)]


def test_syncs_are_batched(spool, monkeypatch):
    synced = []
    monkeypatch.setattr(disk, "sync_file", synced.append)
    spool.append(made_up(range(40)))
    assert synced == []
    spool.sync()
    spool.sync()
    assert synced == list(spool.folder.glob("*.spool"))


def test_two_senders_cannot_share_a_spool(spool):
    with pytest.raises(InputError, match="in use"):
        Spool(spool.folder, 10**5)

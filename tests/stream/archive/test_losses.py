"""Nothing is acknowledged that is not stored, and all that is missing is listed."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from melwire.stream import Archive
from melwire.stream.archive.write import audio_watch, ledger, node_filer, store
from melwire.stream.transport.inbox import NodeMessage
from melwire.stream.wire.control import unpack_ack, unpack_object
from melwire.stream.wire.notices import Notice, fragments, pack_notice

from ..helpers import EPOCH_S, STREAM, decoded, encoded, made_up
from ..rig import voice
from .helpers import (
    backlog,
    flip,
    flip_in_interval,
    gap_lines,
    gaps,
    held,
    indices,
    kill,
    live,
    open_store,
    record,
    segments,
    shifted,
    spooled,
    status,
)


def some(start, end):
    return made_up(range(start, end))


@pytest.mark.parametrize("restart", [False, True])
def test_late_audio_fills_a_recorded_gap(tmp_path, restart):
    bundles = spooled(encoded(voice(9)))
    archive = open_store(tmp_path, rotate_s=600)
    archive.file(backlog(bundles[:20]) + backlog(bundles[60:80], missing=40, first=True))
    assert held(archive.commit()) == [(0, 20), (60, 80)]
    assert gaps(tmp_path) == [(20, 60, "node")]
    assert (archive.counters["n"].gaps, archive.counters["n"].gap_s) == (1, 4)
    if restart:
        archive.close()
        archive = open_store(tmp_path, rotate_s=600)
    archive.file(backlog(bundles[30:40], first=True))
    assert held(archive.commit()) == [(0, 20), (30, 40), (60, 80)]
    assert gaps(tmp_path) == [(20, 30, "node"), (40, 60, "node")]
    assert held(archive.file(backlog(bundles)) + archive.close()) == [(0, 91)]
    assert indices(tmp_path) == list(range(91))
    assert (gaps(tmp_path), archive.counters["n"].gaps) == ([], 0)
    assert np.array_equal(Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 9).audio, decoded(bundles))


def test_a_gap_that_the_first_release_counted_as_held_is_filled_too(tmp_path):
    record(tmp_path, backlog(some(0, 20)) + backlog(some(40, 60), missing=20), rotate_s=600)
    (path,) = tmp_path.glob("n/.streams/*.json")
    stamps = json.loads(path.read_text())["stamps"]
    path.write_text(json.dumps({"closed": [[0, 60]], "open": [], "stamps": stamps}))
    assert held(record(tmp_path, backlog(some(50, 60)))) == [(0, 20), (40, 60)]
    record(tmp_path, backlog(some(10, 40)))
    assert (indices(tmp_path), gaps(tmp_path)) == (list(range(60)), [])


def test_the_rest_of_a_broken_interval_is_taken_when_it_comes_whole(tmp_path):
    record(tmp_path, backlog(some(0, 14)) + backlog(some(20, 30), missing=6))
    assert held(record(tmp_path, backlog(some(0, 30)))) == [(0, 30)]
    assert (set(indices(tmp_path)), gaps(tmp_path)) == (set(range(30)), [])


def test_a_hole_that_another_recorder_acknowledged_is_recorded(tmp_path, caplog):
    record(tmp_path, live(some(0, 31)))
    archive = open_store(tmp_path)
    archive.file(live(some(200, 231)) + status(spool_s=20))
    assert gaps(tmp_path) == []
    archive.file(status(spool_s=3))
    assert gaps(tmp_path) == [(30, 210, "undelivered")]
    assert held(archive.close()) == [(0, 30), (210, 230)]
    assert archive.counters["n"].gap_s == pytest.approx(18)
    assert "a gap of 18.00 s from 2027-01-15T08:00:02.980Z" in caplog.text


def test_a_hole_is_recorded_when_no_backlog_comes(tmp_path, monkeypatch):
    archive = open_store(tmp_path)
    archive.file(live(some(50, 81)))
    archive.commit()
    assert gaps(tmp_path) == []
    monkeypatch.setattr(node_filer, "_HOLE_PATIENCE_S", -1)
    archive.commit()
    assert gaps(tmp_path) == [(0, 60, "undelivered")]
    archive.close()


def test_a_hole_that_a_spool_may_fill_is_listed_but_not_counted(tmp_path):
    archive = open_store(tmp_path)
    archive.file(live(some(0, 21) + some(50, 81)))
    archive.close()
    assert (gaps(tmp_path), archive.counters["n"].gaps) == ([(20, 60, "awaited")], 0)
    record(tmp_path, backlog(some(10, 40)) + status("ended", spool_s=0))
    assert gaps(tmp_path) == [(40, 60, "undelivered")]


@pytest.mark.parametrize("spool_s", [None, 0])
def test_an_end_that_came_while_the_recorder_was_away_is_recorded(tmp_path, spool_s):
    record(tmp_path, live(made_up(range(31), spooled=spool_s is not None)))
    for _ in range(2):
        record(tmp_path, status("ended", spool_s=spool_s, packets=100))
        assert gaps(tmp_path) == [(30 + (spool_s is None), 100, "undelivered")]


@pytest.fixture
def killed(tmp_path):
    """The open file of a recorder that was killed after 59 s."""
    archive = open_store(tmp_path, rotate_s=600)
    archive.file(live(some(0, 591)))
    kill(archive)
    return segments(tmp_path)[0]


@pytest.mark.parametrize("index", [0, 50, 580])
def test_a_flipped_bit_in_an_open_file_costs_one_interval_until_it_is_resent(tmp_path, killed, index):
    flip_in_interval(killed, index)
    before = killed.read_bytes()
    archive = open_store(tmp_path)
    archive.close()
    assert killed.read_bytes() == before
    assert indices(tmp_path) == [*range(index), *range(index + 10, 590)]
    assert (gaps(tmp_path), archive.counters["n"].gaps) == ([(index, index + 10, "damaged")], 1)
    assert held(record(tmp_path, backlog(some(0, 600)))) == [(0, 600)]
    assert (sorted(indices(tmp_path)), gaps(tmp_path)) == (list(range(600)), [])


@pytest.mark.parametrize("offset", [0, 3, 6, 14, 40, -1, -5])
def test_a_flipped_bit_outside_the_audio_costs_nothing(tmp_path, killed, offset):
    flip(killed, offset)
    assert held(record(tmp_path, backlog(some(580, 600)))) == [(0, 600)]
    assert (indices(tmp_path), gaps(tmp_path)) == (list(range(600)), [])
    assert Archive(tmp_path).coverage("n") == [pytest.approx((EPOCH_S, EPOCH_S + 59.98), abs=1e-3)]


@pytest.mark.parametrize("kept_bytes", [0, 30_000])
def test_what_cannot_be_read_is_set_aside(tmp_path, killed, kept_bytes, caplog):
    data = killed.read_bytes()
    killed.write_bytes(data := data[:kept_bytes] + bytes(byte ^ 0xFF for byte in data[kept_bytes:]))
    record(tmp_path, live(some(580, 611)) + status(spool_s=2))
    (aside,) = tmp_path.rglob("*.damaged")
    assert data.endswith(aside.read_bytes()) and aside.stat().st_size >= len(data) - kept_bytes
    assert aside.name in caplog.text
    ((start, end, _),) = gaps(tmp_path)
    assert indices(tmp_path) == [*range(start), *range(end, 610)]
    assert start == (290 if kept_bytes else 0)


def test_an_unreadable_first_file_of_a_node_without_a_spool_is_a_loss(tmp_path, killed):
    killed.write_bytes(bytes(1000))
    archive = open_store(tmp_path)
    archive.commit()
    assert archive.has_lost_audio
    archive.file(live(made_up(range(600, 611), spooled=False)))
    archive.close()
    assert gaps(tmp_path) == [(0, 600, "undelivered")]


def test_a_file_that_cannot_be_opened_is_waited_for_and_then_set_aside(tmp_path, killed, monkeypatch):
    def read_bytes(path, read=Path.read_bytes):
        if path == killed:
            raise OSError(errno.EIO, "Input/output error")
        return read(path)

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    monkeypatch.setattr(node_filer, "_DISK_RETRY_S", 0)
    archive = open_store(tmp_path)
    assert archive.file(backlog(some(580, 600))) + archive.commit() == []
    assert killed.exists()
    monkeypatch.setattr(node_filer, "_GIVE_UP_S", -1)
    assert held(archive.file(backlog(some(580, 600))) + archive.close()) == [(590, 600)]
    assert len(list(tmp_path.rglob("*.damaged"))) == 1


def test_no_flipped_bit_in_a_ledger_makes_it_claim_or_repeat_audio(tmp_path):
    archive = open_store(tmp_path / "first")
    archive.file(backlog(some(0, 50)))
    kill(archive)
    path = Path("n/.streams", f"{STREAM}.json")
    for offset in range(0, (tmp_path / "first" / path).stat().st_size, 7):
        folder = shutil.copytree(tmp_path / "first", tmp_path / str(offset))
        flip(folder / path, offset, 1)
        assert held(record(folder, backlog(some(30, 70)))) == [(0, 70)]
        assert indices(folder) == list(range(70))


def short_streams(count):
    bundles = spooled(encoded(voice(0.5)))
    return [backlog(shifted(bundles, 600 * number, stream=f"{number:012}"))[0] for number in range(count)]


def test_ended_streams_leave_no_ledger_and_are_still_stored_once(tmp_path):
    batches, archive = short_streams(30), open_store(tmp_path)
    acks = archive.file(batches)
    assert len({unpack_ack(ack.payload)[0] for ack in acks}) == 30
    assert len(archive.file(batches) + archive.close()) == 30
    assert len(record(tmp_path, batches)) == 30
    assert len(segments(tmp_path)) == 30
    assert not list(tmp_path.glob("n/.streams/*"))


def test_a_new_stream_costs_no_listing_of_the_others(tmp_path, monkeypatch):
    listed, listdir = [], ledger._listed
    monkeypatch.setattr(ledger, "_listed", lambda folder: listed.append(folder) or listdir(folder))
    record(tmp_path, short_streams(30))
    assert len(listed) == len(set(listed))


def test_the_ledgers_of_killed_streams_are_swept_and_the_caps_do_not_wait(tmp_path, monkeypatch):
    for number in range(6):
        record(tmp_path, backlog(made_up(range(20), stream=f"{number:012}")))
    for number in range(6):
        (tmp_path / f"n/.streams/{number + 10:012}.json").write_text('{"closed":[],"open":[],"stamps":[]}')
    os.utime(segments(tmp_path)[0], (0, 0))
    monkeypatch.setattr(store, "_SWEEP_SLICE_S", -1)
    archive = open_store(tmp_path, max_age_days=1)
    archive.commit()
    assert len(segments(tmp_path)) == 5
    assert len(list(tmp_path.glob("n/.streams/*"))) > 6
    for _ in range(12):
        archive.commit()
    assert len(list(tmp_path.glob("n/.streams/*"))) == 1
    archive.close()


def test_an_acknowledgement_of_few_spans_has_those_just_sent(tmp_path):
    archive = open_store(tmp_path, rotate_s=600)
    archive.limit_acks(3)
    for start in range(100, 300, 20):
        archive.file(backlog(some(start, start + 10), missing=10))
    archive.commit()
    archive.file(backlog(some(0, 10)))
    assert held(archive.commit()) == [(0, 10), (260, 270), (280, 290)]
    archive.close()


@pytest.mark.parametrize("size", [3000, 2_000_000 // 3])
def test_a_streams_tags_reach_its_segments_or_the_node_is_told(tmp_path, size):
    notice = pack_notice(Notice(STREAM, {"site": "Pond", "notes": "x" * size}))
    parts = [NodeMessage("n", "backlog", part, False) for part in fragments(notice, 1000)]
    record(tmp_path, status(tags={"room": "Hall"}) + parts + backlog(some(0, 20)))
    acks = record(tmp_path, backlog(some(10, 40)))
    tags = Archive(tmp_path).cut("n", EPOCH_S + 3, EPOCH_S + 4).tags
    assert tags["site"] == "Pond"
    assert unpack_object(acks[-1].payload).get("tags", False) == ("notes" in tags)
    assert Archive(tmp_path).cut("n", EPOCH_S, EPOCH_S + 1).tags["room"] == "Hall"


@pytest.mark.parametrize("is_heard", [False, True])
def test_a_node_whose_audio_never_arrives_is_named(tmp_path, monkeypatch, caplog, is_heard):
    archive = open_store(tmp_path)
    archive.file(status() + live(some(0, 1)) * is_heard)
    monkeypatch.setattr(audio_watch, "_PATIENCE_S", -1)
    archive.file(status() + status())
    archive.close()
    assert archive.has_lost_audio == caplog.text.count("none of n's audio arrives") == (not is_heard)


def test_a_stream_that_comes_and_goes_unheard_is_a_gap(tmp_path):
    archive = open_store(tmp_path)
    archive.file(status() + status("ended", packets=20) * 2)
    archive.close()
    assert [(gap["stream"], gap["reason"]) for gap in gap_lines(tmp_path)] == [(STREAM, "undelivered")]
    assert archive.counters["n"].gaps == 1

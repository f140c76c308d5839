import errno
import os
import time
from dataclasses import replace

import numpy as np
import pytest

from melwire.codec.errors import InputError
from melwire.storage import disk
from melwire.stream.archive.write import node_filer
from melwire.stream.archive.write import segments as segments_module
from melwire.stream.archive.write.recorder import shard_of
from melwire.stream.transport.inbox import NodeMessage

from ..helpers import EPOCH_S, decoded, decoded_files, encoded, made_up
from ..rig import RATE, voice
from .helpers import backlog, gap_lines, held, indices, kill, live, open_store, record, spooled


@pytest.mark.parametrize("packet_ms", [20, 100, 1000])
def test_rotated_files_decode_and_join_to_the_exact_stream(tmp_path, packet_ms):
    bundles = encoded(voice(6.53), packet_ms=packet_ms)
    record(tmp_path, live(bundles))
    assert [path.name[:20] for path in sorted(tmp_path.glob("n/2027-01-15/*.mlw"))] == [
        f"20270115T08000{second}.000Z" for second in (0, 2, 4, 6)
    ]
    assert np.array_equal(decoded_files(tmp_path), decoded(bundles))


def test_live_audio_and_a_late_backlog_join_exactly(tmp_path):
    bundles = spooled(encoded(voice(9)))
    archive = open_store(tmp_path, rotate_s=600)
    archive.file(live(bundles[:25] + bundles[47:]))
    assert held(archive.commit()) == [(0, 20), (60, 91)]
    assert held(archive.file(backlog(bundles[10:60]) + backlog(bundles)) + archive.close()) == [(0, 91)]
    assert np.array_equal(decoded_files(tmp_path), decoded(bundles))
    assert not list(tmp_path.rglob("gaps.jsonl"))


def test_nothing_is_acknowledged_before_it_is_synced(tmp_path, monkeypatch):
    synced = {}
    monkeypatch.setattr(disk, "sync_file", lambda path: synced.update({path: path.read_bytes()}))
    archive = open_store(tmp_path)
    assert archive.file(live(made_up(range(35)))) == []
    assert held(archive.commit()) == [(0, 30)]
    assert synced == {path: path.read_bytes() for path in tmp_path.rglob("*.mlw")}
    assert indices(tmp_path) == list(range(30))


@pytest.mark.parametrize("torn_bytes", [0, 1, 7, 1200, 3100])
def test_a_crash_in_mid_write_stores_nothing_twice(tmp_path, torn_bytes):
    archive = open_store(tmp_path, rotate_s=600)
    archive.file(live(made_up(range(35))))
    kill(archive)
    (path,) = tmp_path.rglob("*.mlw")
    os.truncate(path, path.stat().st_size - torn_bytes)
    assert held(record(tmp_path, backlog(made_up(range(60))))) == [(0, 60)]
    assert indices(tmp_path) == list(range(60))


def test_a_full_disk_stops_acknowledgements_until_there_is_room(tmp_path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(node_filer, "_DISK_RETRY_S", 0)
    archive = open_store(tmp_path)
    archive.file(backlog(made_up(range(10))))
    with monkeypatch.context() as patch:
        patch.setattr(segments_module, "_write_at", full)
        archive.file(backlog(made_up(range(40))))
        assert all(held([ack]) == [(0, 10)] for ack in archive.commit())
    assert caplog.text.count("No space left") == 1
    archive.file(backlog(made_up(range(40))))
    assert held(archive.close()) == [(0, 40)]
    assert indices(tmp_path) == list(range(40))


def test_a_gap_is_recorded_and_keeps_the_timeline(tmp_path):
    bundles = encoded(voice(5))
    record(tmp_path, live(bundles[:14] + bundles[16:]))
    assert len(decoded_files(tmp_path)) == 5 * RATE
    (gap,) = gap_lines(tmp_path)
    assert (gap["captured"], gap["seconds"]) == ("2027-01-15T08:00:01.380Z", 0.6)


@pytest.mark.parametrize("step_s", [-EPOCH_S + 60, -3600, 86_400])
def test_a_clock_step_loses_nothing_and_keeps_the_order(tmp_path, step_s):
    bundles = encoded(voice(7))
    stepped = bundles[:25] + [
        replace(bundle, captured_ms=bundle.captured_ms + 1000 * step_s) for bundle in bundles[25:]
    ]
    record(tmp_path, live(stepped))
    assert np.array_equal(decoded_files(tmp_path), decoded(bundles))


def test_one_nodes_rubbish_is_counted_and_harms_no_other(tmp_path):
    rubbish = [
        NodeMessage("bad", leaf, data, False)
        for leaf in ("audio", "backlog", "status")
        for data in (b"{", b"\x11" * 9)
    ]
    archive = open_store(tmp_path)
    archive.file([message for good in live(made_up(range(21))) for message in (good, *rubbish)])
    archive.close()
    assert archive.counters["bad"].malformed == 21 * 6
    assert indices(tmp_path) == list(range(20))


def test_packets_after_a_streams_last_do_not_stop_the_recorder(tmp_path):
    bundles = made_up(range(30))
    bundles[9] = replace(bundles[9], packets=(replace(bundles[9].packets[0], tail_samples=1),))
    archive = open_store(tmp_path)
    archive.file(backlog(bundles[:20]) + live(made_up(range(11), spooled=False), node="other"))
    archive.close()
    assert (archive.counters["n"].malformed, archive.counters["other"].packets) == (1, 11)


def test_a_cap_on_size_deletes_the_oldest_files_and_no_others(tmp_path):
    (mine := tmp_path / "n/2020-01-01/keep.mlw").parent.mkdir(parents=True)
    mine.write_bytes(b"")
    record(tmp_path, live(made_up(range(200), spooled=False)), max_size_mb=0.01)
    mine.unlink()
    assert 6000 < sum(path.stat().st_size for path in tmp_path.rglob("*.mlw")) <= 10_000
    assert indices(tmp_path) == list(range(indices(tmp_path)[0], 200))


def test_a_cap_on_age_goes_by_the_recorders_clock(tmp_path):
    record(
        tmp_path,
        live(
            [replace(bundle, captured_ms=100 * bundle.start) for bundle in made_up(range(60), spooled=False)]
        ),
    )
    os.utime(min(tmp_path.rglob("*.mlw")), (0, time.time() - 2 * 86_400))
    record(tmp_path, [], max_age_days=1)
    assert indices(tmp_path) == list(range(20, 60))


def test_two_recorders_cannot_share_a_folder(tmp_path):
    first = open_store(tmp_path)
    with pytest.raises(InputError, match="a folder of its own"):
        open_store(tmp_path)
    first.close()


def test_shares_are_even_and_a_new_shard_takes_only_its_own():
    before, after = ([shard_of(f"node-{number}", shards) for number in range(900)] for shards in (2, 3))
    assert all(250 < after.count(shard) < 350 for shard in (1, 2, 3))
    assert all(new in (old, 3) for old, new in zip(before, after, strict=True))
    assert [shard_of(node, 4) for node in ("kitchen", "garden", "attic")] == [3, 2, 1]  # across versions too

import itertools
import json
import os
import shutil
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from melwire.cli.main import main
from melwire.codec.container.reader import FileReader, Interval
from melwire.detect.events import Event
from melwire.files.dating import Dating
from melwire.storage import disk
from melwire.stream import Archive
from melwire.stream.archive.edit.plan import ALL_TIME
from melwire.stream.archive.event_list import append_events, events_path
from melwire.stream.archive.read import catalog
from melwire.stream.archive.read.event_search import find_events

from ..helpers import EPOCH_S, STREAM, decoded, encoded, made_up
from ..rig import RATE, voice
from .helpers import flip, flip_in_interval, gap_lines, live, open_store, record, segments, shifted, status
from .sent_files import add_file

DAY_S = 86_400


@pytest.fixture(scope="module")
def bundles():
    return encoded(voice(8))


def at(seconds):
    return datetime.fromtimestamp(EPOCH_S + seconds).astimezone().isoformat()


def edit(action, folder, *options, node="n"):
    return main(["archive", action, str(folder), "--node", node, "--yes", *options])


def covered(folder, node="n"):
    spans = Archive(folder).coverage(node)
    return [(round(span.start_s - EPOCH_S, 2), round(span.end_s - EPOCH_S, 2)) for span in spans]


def heard(folder, start_s, end_s, node="n"):
    return Archive(folder).read(node, EPOCH_S + start_s, EPOCH_S + end_s).audio


def stored(folder):
    """Each packet on disk, with its node and the time that its own file gives it."""
    found = []
    for path in segments(folder):
        header, *events = FileReader().push(path.read_bytes())
        assert header.tags["node"] == path.parent.parent.name
        origin_s = datetime.fromisoformat(header.tags["captured"]).timestamp() - EPOCH_S
        origin_s -= int(header.tags["start_sample"]) / RATE
        packets = [one for event in events if not event.pre_roll for one in event.packets]
        found += [(header.tags["node"], round(origin_s + one.index / 10, 2), one.payload) for one in packets]
    return sorted(found)


def add_events(folder, stream, *starts_s):
    for start_s in starts_s:
        event = Event(start_s, start_s + 1, "owl", 0.9, stream=stream, captured_s=EPOCH_S + start_s)
        append_events(events_path(folder / "n", event), [event])


def event_times(folder):
    events = find_events(catalog.Catalog(folder, Dating()), None, ALL_TIME, (), pytest.fail)
    return [(event.node, event.captured_s - EPOCH_S) for event in events]


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("options", "shift_s"),
    [
        (["--later", "1h30m"], 5400),
        (["--earlier", "400d"], -400 * DAY_S),
        (["--start-time", at(57_597)], 57_597),
    ],
    ids=["later", "earlier", "across midnight"],
)
def test_retimed_audio_is_the_same_at_its_new_time_and_so_are_its_gaps(tmp_path, bundles, options, shift_s):
    record(tmp_path, live(bundles[:40] + bundles[50:]), rotate_s=3)
    before, times = heard(tmp_path, 0, 8), [path.stat().st_mtime_ns for path in segments(tmp_path)]
    assert edit("retime", tmp_path, *options) == 0
    assert np.array_equal(heard(tmp_path, shift_s, shift_s + 8), before)
    assert covered(tmp_path) == [(shift_s, round(shift_s + 3.98, 2)), (round(shift_s + 4.98, 2), shift_s + 8)]
    (gap,) = gap_lines(tmp_path)
    assert datetime.fromisoformat(gap["captured"]).timestamp() == pytest.approx(
        EPOCH_S + shift_s + 3.98, abs=1e-3
    )
    assert [path.stat().st_mtime_ns for path in segments(tmp_path)] == times  # which the caps go by
    assert main(["archive", "check", str(tmp_path)]) == 0


def test_the_recorders_own_time_is_corrected_too(tmp_path, bundles):
    record(
        tmp_path,
        status(tags={"comment": "Recorded at 09:00:00 15/01/2027 (UTC+1) by AudioMoth"}) + live(bundles),
    )
    assert edit("retime", tmp_path, "--earlier", "2h") == 0
    tags = Archive(tmp_path).read("n", EPOCH_S - 7197, EPOCH_S - 7196).tags
    assert tags["comment"] == "Recorded at 07:00:03 15/01/2027 (UTC+1) by AudioMoth"


@pytest.mark.parametrize("wrong", ["before", "after"])
def test_a_stream_whose_clock_stepped_is_made_whole(tmp_path, bundles, wrong):
    early, late = (-9 * DAY_S, 0) if wrong == "before" else (0, -9 * DAY_S)
    record(tmp_path, live(shifted(bundles[:40], early) + shifted(bundles[40:], late)))
    assert edit("retime", tmp_path, "--to", at(-DAY_S), "--later", "9d") == 0
    assert np.array_equal(heard(tmp_path, 0, 8), decoded(bundles))


def test_audio_after_a_step_back_is_still_found_once_the_audio_before_it_is_removed(tmp_path, bundles):
    record(tmp_path, live(bundles[:40] + shifted(bundles[40:], -9 * DAY_S)), rotate_s=600)
    assert edit("remove", tmp_path, "--from", at(-DAY_S)) == 0
    assert np.array_equal(heard(tmp_path, 5 - 9 * DAY_S, 8 - 9 * DAY_S), decoded(bundles)[5 * RATE :])


def test_a_renamed_node_leaves_nothing_behind_and_takes_its_events(tmp_path, bundles):
    add_file(tmp_path, bundles, "a.wav", bitrate=6)
    stream = add_file(tmp_path, bundles, "a.wav", bitrate=24)
    add_events(tmp_path, stream, 2)
    assert edit("rename", tmp_path, "--new-name", "pond") == 0
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["pond"]
    assert np.array_equal(heard(tmp_path, 0, 8, "pond"), decoded(bundles))
    listed = {one.stream: one for one in Archive(tmp_path).recordings("pond")}
    assert {one.superseded_by for one in listed.values()} == {stream, None}
    assert listed[stream].source_file == "a.wav" and listed[stream].is_whole
    assert event_times(tmp_path) == [("pond", 2)]


def test_files_are_chosen_by_name_or_time_and_join_a_node_that_exists(tmp_path):
    for hour, name in enumerate(["x/a.wav", "x/b.wav", "y/c[1].wav", "y/d.wav"]):
        add_file(tmp_path, made_up(range(50)), name, 3600 * hour)
    add_file(tmp_path, made_up(range(50)), "e.wav", -3600, node="m")
    assert edit("rename", tmp_path, "--new-name", "m", "--file", "*/a.*", "--file", "c[1].wav") == 0
    assert edit("retime", tmp_path, "--from", at(3602), "--later", "1m") == 0  # b.wav starts before that
    found = {node: Archive(tmp_path).recordings(node) for node in "mn"}
    assert {node: [(one.source_file, one.start_s - EPOCH_S) for one in found[node]] for node in found} == {
        "m": [("e.wav", -3600), ("x/a.wav", 0), ("y/c[1].wav", 7200)],
        "n": [("x/b.wav", 3600), ("y/d.wav", 10_860)],
    }


@pytest.mark.parametrize("rotate_s", [2, 600])
@pytest.mark.parametrize(("start_s", "end_s"), [(2.5, 3.5), (1.98, 3.98), (-5, 1.5), (6.2, 99)])
def test_no_packet_of_a_removed_span_stays_on_disk_and_the_rest_is_heard(
    tmp_path, bundles, rotate_s, start_s, end_s
):
    record(tmp_path, live(bundles), rotate_s=rotate_s)
    assert edit("remove", tmp_path, "--from", at(start_s), "--to", at(end_s)) == 0
    events = [event for path in segments(tmp_path) for event in FileReader().push(path.read_bytes())]
    left = {one.index for event in events if isinstance(event, Interval) for one in event.packets}
    gone = {second for second in range(9) if start_s + 0.021 < second + 1 and second < end_s + 0.019}
    assert left == {index for index in range(81) if index // 10 not in gone}
    audio, whole = heard(tmp_path, 0, 8).reshape(8, RATE), decoded(bundles).reshape(8, RATE)
    for second in set(range(8)) - gone:
        assert np.array_equal(audio[second, 1600:-400], whole[second, 1600:-400])
    assert main(["archive", "check", str(tmp_path)]) == 0


def test_removing_a_file_does_not_bring_back_what_it_replaced(tmp_path):
    add_file(tmp_path, made_up(range(50)), "a.wav", bitrate=6)
    add_file(tmp_path, made_up(range(50)), "b.wav", 60, bitrate=6)
    first, second = (add_file(tmp_path, made_up(range(50)), *file) for file in [("a.wav", 0), ("b.wav", 60)])
    assert edit("remove", tmp_path, "--stream", first) == 0
    assert [one.source_file for one in Archive(tmp_path).recordings("n")] == ["b.wav"] * 2
    assert edit("remove", tmp_path, "--superseded") == 0
    assert [one.stream for one in Archive(tmp_path).recordings("n")] == [second]
    assert edit("remove", tmp_path, "--from", at(62), "--to", at(63)) == 0
    assert main(["archive", "check", str(tmp_path)]) == 0  # that hole is meant
    assert edit("remove", tmp_path, "--all") == 0
    assert not list(tmp_path.glob("[!.]*"))


@pytest.mark.parametrize("has_audio", [False, True])
def test_events_are_edited_even_where_there_is_no_audio(tmp_path, has_audio):
    record(tmp_path, live(made_up(range(21), spooled=False)) * has_audio)
    add_events(tmp_path, STREAM, 1, 10, 20, 30)
    assert edit("remove", tmp_path, "--from", at(10.5), "--to", at(20)) == 0
    assert edit("retime", tmp_path, "--later", "1d") == 0
    assert edit("rename", tmp_path, "--new-name", "m") == 0
    assert event_times(tmp_path) == [("m", DAY_S + start_s) for start_s in (1, 20, 30)]


def test_damage_is_neither_lost_nor_hidden_by_a_move(tmp_path, bundles):
    record(tmp_path, live(bundles))
    paths = segments(tmp_path)
    flip(paths[1], 8)
    flip_in_interval(paths[2], 50)
    paths[3].with_name(paths[3].name + ".damaged").write_bytes(b"set aside")
    before = Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 8)
    assert edit("retime", tmp_path, "--later", "2d") == 0
    after = Archive(tmp_path).read("n", EPOCH_S + 2 * DAY_S, EPOCH_S + 2 * DAY_S + 8)
    assert np.array_equal(after.audio, before.audio)
    assert [one.reason for one in after.damage] == [one.reason for one in before.damage] != []
    assert [path.parent.name for path in tmp_path.rglob("*.damaged")] == ["2027-01-17"]


def test_an_archive_of_the_last_release_sounds_the_same_after_edits(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "compat/releases/0.2.0/card/archive", tmp_path / "a")
    (node,) = Archive(folder).nodes()
    before = {span: Archive(folder).read(node, *span).audio for span in Archive(folder).coverage(node)}
    assert edit("retime", folder, "--earlier", "1d", node=node) == 0
    assert edit("rename", folder, "--new-name", "new", node=node) == 0
    assert before and Archive(folder).nodes() == ["new"]
    for (start_s, end_s), audio in before.items():
        assert np.array_equal(Archive(folder).read("new", start_s - DAY_S, end_s - DAY_S).audio, audio)


def test_every_shard_and_copy_is_edited(tmp_path):
    add_file(tmp_path / "one", made_up(range(50)), "a.wav")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    assert edit("retime", tmp_path, "--to", at(1), "--later", "1h") == 0
    assert covered(tmp_path / "one") == covered(tmp_path / "two") == [(3600, 3604.98)]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["retime", "--later", "1h"], "add --yes"),
        (["retime", "--later", "60", "--to", at(30), "--yes"], "4.98 s would overlap"),
        (["retime", "--earlier", "30000d", "--yes"], "outside 1970 to 2100"),
        (["retime", "--later", "soon", "--yes"], "is not a time"),
        (["rename", "--new-name", "../x", "--yes"], "cannot name a node"),
        (["remove", "--yes"], "or else --all"),
        (["remove", "--file", "z.wav", "--yes"], "nothing of n matches"),
    ],
)
def test_an_edit_that_is_refused_changes_nothing(tmp_path, capsys, options, said):
    add_file(tmp_path, made_up(range(50)), "a.wav")
    add_file(tmp_path, made_up(range(50)), "b.wav", 60)
    before = snapshot(tmp_path / "n")
    assert main(["archive", options[0], str(tmp_path), "--node", "n", *options[1:]]) == 1
    assert said in capsys.readouterr().err
    assert snapshot(tmp_path / "n") == before


def test_a_dry_run_says_what_would_be_done_and_writes_nothing(tmp_path, capsys):
    stream = add_file(tmp_path, made_up(range(50)), "a.wav")
    before, command = snapshot(tmp_path), ["archive", "retime", str(tmp_path), "--node", "n", "--later", "1h"]
    assert main([*command, "--dry-run"]) == 0
    assert "2027-01-15T08:00:00.000Z -> 2027-01-15T09:00:00.000Z" in capsys.readouterr().out
    assert main([*command, "--dry-run", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [(one["stream"], one["source_file"]) for one in report["recordings"]] == [(stream, "a.wav")]
    assert (report["done"], report["shift_s"], snapshot(tmp_path)) == (False, 3600, before)


def test_a_recorder_that_takes_no_turns_is_not_edited_beside(tmp_path, capsys):
    record(tmp_path, live(made_up(range(21), spooled=False)))
    (tmp_path / ".turn").unlink()
    with disk.lock_folder(tmp_path, ""):
        assert edit("remove", tmp_path, "--all") == 1
    assert "older release" in capsys.readouterr().err


EDITS = {
    "retime": ["--later", "1d"],
    "rename": ["--new-name", "m"],
    "remove": ["--from", at(1.2), "--to", at(2.5)],
}


@pytest.mark.parametrize("spooled", [False, True])
@pytest.mark.parametrize("action", EDITS)
def test_a_live_node_loses_nothing_to_an_edit(tmp_path, action, spooled):
    stream, store = made_up(range(101), spooled=spooled), open_store(tmp_path, rotate_s=600)
    store.file(live(stream[:45]))
    assert edit(action, tmp_path, *EDITS[action]) == 0
    store.file(live(stream[45:]))
    store.close()
    node, shift_s = "m" if action == "rename" else "n", DAY_S * (action == "retime")
    wanted = [
        ((node, shift_s + one.start / 10) if one.start < 40 else ("n", one.start / 10))
        + (one.packets[0].payload,)
        for one in stream[:100]
        if not (action == "remove" and 10 <= one.start < 30)
    ]
    assert [one for one in stored(tmp_path) if one[2] != stream[100].packets[0].payload] == sorted(wanted)
    assert gap_lines(tmp_path) == [] and not store.has_lost_audio


def killed_at(step, arguments):
    """Run a command in a process that dies just before its nth change to the disk. Return whether it did."""
    if not (child := os.fork()):
        steps = itertools.count()

        def die(event, details):
            is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
            if (is_write or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir")) and next(
                steps
            ) == step:
                os._exit(9)

        sys.addaudithook(die)
        try:
            os._exit(main(arguments))
        finally:
            os._exit(70)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.parametrize("action", EDITS)
def test_a_kill_at_any_step_loses_nothing_and_a_rerun_does_the_edit_once(tmp_path, action):
    original, done, folder = tmp_path / "original", tmp_path / "done", tmp_path / "archive"
    add_file(original / "one", made_up([*range(30), *range(40, 50)]), "a.wav")
    record(
        original / "two",
        live(shifted(made_up(range(31), spooled=False, stream=STREAM), 0.5 + 60 * (action != "remove"))),
    )
    shutil.copytree(original, done)
    assert edit(action, done, *EDITS[action]) == 0

    def outcome(top):
        files = snapshot(top).items()
        return {path: data for path, data in files if ".edit" not in path.parts and path.suffix != ".part"}

    for step in itertools.count():
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(original, folder)
        if not killed_at(step, ["archive", action, str(folder), "--node", "n", "--yes", *EDITS[action]]):
            break
        assert {one[2] for one in stored(folder)} >= {one[2] for one in stored(done)}
        if step % 2:  # a recorder finishes it, or finds nothing to finish
            record(folder / "one", [])
            assert stored(folder / "one") in (stored(original / "one"), stored(done / "one"))
        if step % 2 or outcome(folder) != outcome(done) or list(folder.glob("*/.edit/finished.json")):
            assert edit(action, folder, *EDITS[action]) == 0
        assert outcome(folder) == outcome(done), step
    assert step > 20

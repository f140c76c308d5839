"""What the recorder keeps of the files that streams were made from, and how it answers for them."""

import json
import os
from dataclasses import asdict, replace

import pytest

from melwire.stream.archive.read.archive import Archive
from melwire.stream.archive.source_list import SourceList
from melwire.stream.archive.write import store as storing
from melwire.stream.archive.write import stream_filer
from melwire.stream.transport.inbox import NodeMessage
from melwire.stream.wire.control import unpack_ack
from melwire.stream.wire.inquiries import Inquiry, pack_inquiry, unpack_answer
from melwire.stream.wire.notices import Notice, pack_notice
from melwire.stream.wire.source_files import SourceFile, WholeRead

from ..helpers import EPOCH_S, encoded
from ..rig import RATE, voice
from .helpers import backlog, open_store, record, spooled

FILE = SourceFile("a.wav", 1000, "ab" * 32, 1000 * EPOCH_S, {"bitrate": 12.0})
BETTER = replace(FILE, coding={"bitrate": 32.0})
READ = WholeRead(41, 4 * RATE, RATE)


def message(payload):
    return [NodeMessage("n", "backlog", payload, False)]


def notice(file, read=READ, tags=None):
    return message(pack_notice(Notice(file.stream, tags or {}, file, read)))


def audio(file):
    return [replace(one, stream=file.stream) for one in spooled(encoded(voice(4)))]


def inquiry(file, copies=1):
    return message(pack_inquiry(Inquiry("1", file.coding, [(file.sha256, file.start_ms)] * copies)))


def verdict(folder, file):
    (reply,) = record(folder, inquiry(file))
    return unpack_answer(reply.payload)[1][0]


def test_a_file_is_not_held_until_its_node_says_that_it_was_read_whole(tmp_path):
    acks = record(tmp_path, notice(FILE, None) + backlog(audio(FILE)))
    assert (unpack_ack(acks[-1].payload).is_filed, verdict(tmp_path, FILE).whole) == (False, False)
    acks = record(tmp_path, notice(FILE) + backlog(audio(FILE)[30:]))
    assert (unpack_ack(acks[-1].payload).is_filed, verdict(tmp_path, FILE).whole) == (True, True)


def test_a_sending_replaces_another_only_when_all_of_it_has_come(tmp_path):
    def heard():
        return Archive(tmp_path).cut("n", EPOCH_S, EPOCH_S + 4).streams, verdict(tmp_path, FILE).whole

    record(tmp_path, notice(FILE) + backlog(audio(FILE)) + notice(BETTER) + backlog(audio(BETTER)[:20]))
    assert (heard(), verdict(tmp_path, BETTER).held) == (([FILE.stream], True), [[0, 20]])
    record(tmp_path, notice(BETTER) + backlog(audio(BETTER)[10:]))
    assert heard() == ([BETTER.stream], False)


def test_audio_that_came_before_its_notice_gets_the_files_tags(tmp_path):
    record(
        tmp_path, backlog(audio(FILE)[:30]) + notice(FILE, tags={"site": "Pond"}) + backlog(audio(FILE)[20:])
    )
    assert verdict(tmp_path, FILE).whole
    assert Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 1).tags["site"] == "Pond"


def test_tags_that_the_recorder_cannot_store_are_named_in_every_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(stream_filer, "_fit", lambda tags: "long" not in tags)
    record(tmp_path, notice(FILE, tags={"long": "x" * 99}) + backlog(audio(FILE)))
    assert verdict(tmp_path, FILE).problems == ["the recorder could not store all of its tags"]


def test_a_segment_that_has_rotted_with_its_size_and_times_is_not_held(tmp_path, monkeypatch):
    record(tmp_path, notice(FILE) + backlog(audio(FILE)))
    assert verdict(tmp_path, FILE).whole
    path = min(tmp_path.rglob("*.mlw"))
    data, status, real_stat = bytearray(path.read_bytes()), path.stat(), os.stat
    data[-100] ^= 1
    path.write_bytes(data)
    monkeypatch.setattr(os, "stat", lambda one, **how: status if one == path else real_stat(one, **how))
    assert not verdict(tmp_path, FILE).whole


def test_no_file_is_confirmed_that_the_cap_is_about_to_delete(tmp_path):
    store = open_store(tmp_path, max_size_mb=0.01)
    later = [replace(FILE, sha256=f"{at:064x}", start_ms=FILE.start_ms + 9000 * at) for at in range(1, 5)]
    messages = [one for file in (FILE, *later) for one in notice(file) + backlog(audio(file))]
    replies = store.file(messages + inquiry(FILE))
    store.close()
    assert not unpack_answer(replies[-1].payload)[1][0].whole


def test_a_list_that_a_power_cut_tore_loses_only_that_line(tmp_path):
    record(tmp_path, notice(FILE) + backlog(audio(FILE)))
    with (tmp_path / "n/sources.jsonl").open("ab") as file:
        file.write(b'{"stream":"01234')
    record(tmp_path, notice(BETTER, None))
    assert [(one.stream, bool(one.read)) for one in SourceList(tmp_path / "n")] == [
        (FILE.stream, True),
        (BETTER.stream, False),
    ]


def test_a_long_inquiry_is_answered_in_turns_between_which_audio_is_filed(tmp_path, monkeypatch):
    store = open_store(tmp_path)
    store.file(notice(FILE) + backlog(audio(FILE)))
    seconds = iter(range(10**6))
    monkeypatch.setattr(storing.time, "monotonic", lambda: 0.11 * next(seconds))
    replies = [store.file(inquiry(FILE, copies=3)), store.file([]), store.file([])]
    monkeypatch.undo()
    assert list(map(len, replies)) == [0, 0, 1]
    assert [one.whole for one in unpack_answer(replies[-1][0].payload)[1]] == [True] * 3
    store.close()


@pytest.mark.parametrize(
    "payload",
    [
        b"\0?",
        b'\0?{"id":"1","coding":{},"files":[["ab",0]]}',
        b'\0?{"id":"1","coding":[],"files":[]}',
        b'\0?{"id":"1","coding":{},"files":[["%s",-1]]}' % (b"ab" * 32),
        *(
            b"\0" + json.dumps({"stream": FILE.stream, "tags": {}, "file": asdict(FILE)} | change).encode()
            for change in (
                {"file": None},
                {"file": asdict(FILE) | {"start_ms": 1e99}},
                {"read": asdict(READ) | {"sample_rate": 0}},
                {"read": asdict(READ) | {"samples": 10**30}},
            )
        ),
    ],
    ids=range(8),
)
def test_an_impossible_inquiry_or_notice_is_counted_and_stores_nothing(tmp_path, payload):
    store = open_store(tmp_path)
    assert store.file(message(payload)) + store.close() == []
    assert (store.counters["n"].malformed, (tmp_path / "n").exists()) == (1, False)

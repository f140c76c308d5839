"""Attachments are skipped unread, and their damage costs no audio."""

import numpy as np
import pytest

from melwire.codec.attachments import Attachments, Chapter, Picture
from melwire.codec.container import layout as c
from melwire.codec.container.reader import Damage, FileReader, Interval
from melwire.codec.container.writer import FileWriter
from melwire.codec.errors import BitstreamError, InputError
from melwire.codec.packets import Packet, StreamInfo

INFO = StreamInfo(16_000, 1, 50, bytes(range(8)))
PACKETS = [Packet(index, bytes([index]) * 30, True, 9 if index == 2 else None) for index in range(3)]
SMALL = Attachments(
    pictures=(Picture(b"front" + b"\xd7\xa1"), Picture(b"back")), chapters=(Chapter(0, "One"),)
)


def write(attachments, tags=None):
    return b"".join(map(FileWriter(INFO, tags, attachments).write, PACKETS))


def read(data, piece_bytes=1 << 30, **options):
    reader = FileReader(**options)
    events = [e for at in range(0, len(data), piece_bytes) for e in reader.push(data[at : at + piece_bytes])]
    header, *events = events + reader.flush()
    packets = [packet for event in events if isinstance(event, Interval) for packet in event.packets]
    return header, packets, [event for event in events if isinstance(event, Damage)]


def start_of_attachments(data):
    return len(c.pack_header(INFO, {}, SMALL)) - read(data)[0].attachment_bytes


@pytest.mark.parametrize("piece_bytes", [1, 7, 1000])
def test_attachments_come_only_when_asked_for(piece_bytes):
    for wanted in (True, False):
        header, packets, damage = read(write(SMALL), piece_bytes, with_attachments=wanted)
        assert (header.attachments, packets, damage) == (SMALL if wanted else Attachments(), PACKETS, [])


def test_any_damaged_byte_of_the_attachments_is_reported_and_costs_no_audio():
    data = write(SMALL)
    for at in range(start_of_attachments(data), len(c.pack_header(INFO, {}, SMALL))):
        header, packets, (damage,) = read(
            data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], with_attachments=True
        )
        assert (packets, damage.lost) == (PACKETS, range(0))
        assert damage.offset <= at < damage.offset + damage.size
        assert set(header.attachments.pictures) <= set(SMALL.pictures)
    assert header.attachments == Attachments(pictures=SMALL.pictures[:1], chapters=SMALL.chapters)


@pytest.mark.parametrize("with_attachments", [True, False])
def test_a_file_that_ends_among_its_attachments_says_so(with_attachments):
    data = write(SMALL)
    _, packets, damage = read(data[: start_of_attachments(data) + 9], with_attachments=with_attachments)
    assert (packets, damage[-1].reason) == ([], "the file ends early")


def test_the_audio_behind_a_large_cover_is_found_without_the_header():
    data = write(Attachments(pictures=(Picture(np.random.default_rng(0).bytes(10_000_000)),)))
    _, packets, (damage,) = read(bytes(4096) + data[4096:], 1 << 16)
    assert (packets, damage.offset, damage.lost) == (PACKETS, 0, range(0))


def test_a_reader_says_how_much_need_not_be_read():
    data, reader = write(Attachments(pictures=(Picture(bytes(100_000)),))), FileReader()
    reader.push(data[:100])
    assert (unread := reader.skip_unread()) > 99_000
    assert reader.skip_unread() == 0
    assert reader.push(data[100 + unread :]) + reader.flush() == FileReader().push(data)[1:]


def test_attachments_beyond_the_limit_are_refused_by_both_sides():
    with pytest.raises(InputError, match="smaller pictures"):
        write(Attachments(pictures=(Picture(bytes(c.MAX_ATTACHMENT_BYTES)),)))
    header = c.MAGIC + b"\3" + c.pack_info(INFO)[1:] + bytes(4) + c.varint(c.MAX_ATTACHMENT_BYTES + 1)
    with pytest.raises(BitstreamError, match="attachments claim"):
        FileReader().push(header + c.checksum(header))


def test_a_sample_format_costs_four_bytes_and_repeats_need_no_new_version():
    assert len(write(Attachments(sample_format="s24"))) == len(write(Attachments())) + 4
    attachments = Attachments({"artist": ("One", "Two")}, sample_format="f32")
    data = write(attachments, {"artist": "One; Two"})
    assert (data[3], *read(data)[0][1:3]) == (1, {"artist": "One; Two"}, attachments)


@pytest.mark.parametrize("space", [b"\n", b"\r\n", b"  \n\n\n\n", b"\r" * 50])
def test_another_writers_white_space_is_no_note(space):
    header = c.MAGIC + c.pack_info(INFO) + c.varint(9 + len(space)) + b'{"a":"b"}' + space
    assert FileReader().push(header + c.checksum(header))[0][1:3] == ({"a": "b"}, Attachments())

"""The container, with seeded random streams whose payloads mean nothing."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from melwire.codec.container import layout as c
from melwire.codec.container.fields import varint
from melwire.codec.container.reader import Damage, FileReader, Header, Interval
from melwire.codec.container.writer import FileWriter
from melwire.codec.errors import BitstreamError, InputError
from melwire.codec.packets import Packet, StreamInfo

MARKER, LAST, LONGEST_SILENCE = b"\xd7\xa1", 2, 7
MODEL_ID = bytes(range(8))
INFO = StreamInfo(16_000, 1, 50, MODEL_ID)
SEEDS = range(40)


def random_stream(rng, gaps=False):
    rate = int(rng.choice([8000, 11_025, 48_000, 192_000, 37_800]))
    frames = int(rng.choice([1, 2, 5, 17, 50]))
    info = StreamInfo(rate, int(rng.integers(1, 9)), frames, MODEL_ID, bool(rng.random() < 0.3))
    packets, index, since_sync = [], 0, info.interval_packets
    for _ in range(rng.integers(1, 8 * info.interval_packets)):
        skipped = int(rng.integers(1, 500)) if gaps and rng.random() < 0.1 else 0
        sync = bool(skipped or since_sync >= info.interval_packets or rng.random() < 0.03)
        payload = rng.bytes(rng.integers(1, 10 * frames + 2)) if rng.random() < 0.7 else b""
        payload += MARKER if rng.random() < 0.1 else b""
        packets.append(Packet(index + skipped, payload, sync or info.independent))
        index, since_sync = index + skipped + 1, 1 if sync else since_sync + 1
    packets[-1] = replace(packets[-1], tail_samples=int(rng.integers(1, info.packet_samples + 1)))
    return info, packets


def write(info, packets, tags=None):
    writer = FileWriter(info, tags)
    return b"".join(map(writer.write, packets)) + writer.close()


def read(data, piece_bytes=1 << 30, **options):
    reader = FileReader(**options)
    events = [e for at in range(0, len(data), piece_bytes) for e in reader.push(data[at : at + piece_bytes])]
    return events + reader.flush()


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def packets_of(events):
    return [packet for interval in only(Interval, events) for packet in interval.packets]


def timeline(events):
    """Return the index and tail of every packet that is given or reported lost."""
    found = []
    for event in events[1:]:
        if isinstance(event, Interval):
            found += [(packet.index, packet.tail_samples) for packet in event.packets]
        else:
            found += [
                (index, event.tail_samples if index == event.lost[-1] else None) for index in event.lost
            ]
    return found


def steady(count, first=0):
    return [Packet(first + index, bytes([index % 200]) * 30, True) for index in range(count)]


def sealed(data):
    return data + zlib.crc32(data).to_bytes(4, "little")


@pytest.mark.parametrize("seed", SEEDS)
def test_packets_come_back_however_the_bytes_are_split(seed):
    info, packets = random_stream(np.random.default_rng(seed), gaps=True)
    data = write(info, packets, {"title": "Ünï\0code"})
    events = read(data)
    assert events[0][:2] == (info, {"title": "Ünï\0code"})
    assert (packets_of(events), only(Damage, events)) == (packets, [])
    assert read(data, 1) == read(data, 37) == events
    assert packets_of(read(data, 7, wait_for_checksum=False)) == packets


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("harm", ["flip", "overwrite", "delete", "insert"])
def test_damage_costs_only_the_intervals_it_touches_and_keeps_the_timeline(seed, harm):
    rng = np.random.default_rng(seed)
    info, packets = random_stream(rng)
    data = write(info, packets)
    intervals = only(Interval, read(data))
    end_record = intervals[-1].offset + intervals[-1].size
    for _ in range(12):
        start = int(rng.integers(end_record))
        stop = {"flip": start + 1, "insert": start}.get(
            harm, min(start + int(rng.integers(1, 600)), end_record)
        )
        middle = {
            "flip": bytes([data[start] ^ 1 << rng.integers(8)]),
            "overwrite": bytes(byte ^ int(rng.integers(1, 256)) for byte in data[start:stop]),
            "delete": b"",
            "insert": rng.bytes(rng.integers(1, 600)),
        }[harm]
        spared = [each for each in intervals if each.offset >= stop or each.offset + each.size <= start]
        if not spared and start < intervals[0].offset:
            continue  # nothing is left to say what the stream is
        damaged = data[:start] + middle + data[stop:]
        events = read(damaged)
        assert set(packets_of(spared)) <= set(packets_of(events)) <= set(packets)
        assert timeline(events) == [(packet.index, packet.tail_samples) for packet in packets]
        assert only(Damage, events)
        assert read(damaged, 61) == events


@pytest.mark.parametrize("seed", SEEDS)
def test_a_truncated_file_gives_every_whole_packet(seed):
    rng = np.random.default_rng(seed)
    info, packets = random_stream(rng)
    writer = FileWriter(info)
    pieces = [writer.write(packet) for packet in packets]
    data, ends = b"".join(pieces), np.cumsum([len(piece) for piece in pieces])
    for size in rng.integers(len(c.pack_header(info, {})), len(data), 12):
        events = read(data[:size])
        given = packets_of(events)
        assert given == packets[: len(given)]
        assert all(
            packet in given
            for packet, end in zip(packets, ends, strict=True)
            if packet.payload and end <= size
        )
        assert isinstance(events[-1], Damage)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("wait_for_checksum", [True, False])
def test_any_bytes_give_ordered_packets_within_the_limits_or_a_clear_error(seed, wait_for_checksum):
    rng = np.random.default_rng(seed)
    data = write(*random_stream(rng, gaps=True))
    for _ in range(10):
        cuts = [data[start : start + rng.integers(400)] for start in rng.integers(len(data), size=6)]
        mixture = bytearray(
            data[: rng.integers(len(data))] + rng.bytes(5).join(cuts) + data[rng.integers(len(data)) :]
        )
        for at in rng.integers(len(mixture), size=3):
            mixture[at] = rng.integers(256)
        try:
            events = read(bytes(mixture), 50, wait_for_checksum=wait_for_checksum)
        except BitstreamError as error:
            assert "not a .mlw stream" in str(error) or "limit" in str(error) or "version" in str(error)
            continue
        assert only(Header, events) == events[:1]
        indices = [index for index, _ in timeline(events)]
        assert indices == sorted(set(indices))
        assert all(len(packet.payload) <= events[0].info.max_packet_bytes for packet in packets_of(events))


def test_a_reader_that_does_not_wait_recovers_at_the_next_interval():
    info = replace(INFO, packet_frames=5)
    packets = [Packet(index, bytes([200 - index]) * 30, index % 10 == 0) for index in range(30)]
    data = write(info, packets)
    second, third = only(Interval, read(data))[1:]
    for at in range(second.offset, third.offset):
        for wrong in (LAST, LONGEST_SILENCE):
            damaged = data[:at] + bytes([wrong]) + data[at + 1 :]
            given = packets_of(read(damaged, 16, wait_for_checksum=False))
            assert given[:10] == packets[:10]
            assert given[-4:] == packets[-4:]


def test_a_missing_interval_is_damage_and_a_gap_that_was_written_is_not():
    packets = steady(4)
    data = write(INFO, packets)
    for interval in only(Interval, read(data)):
        (damage,) = only(Damage, read(data[: interval.offset] + data[interval.offset + interval.size :]))
        assert list(damage.lost) == [interval.packets[0].index]
    assert only(Damage, read(write(INFO, [packets[0], packets[3]]))) == []


def test_a_damaged_end_record_loses_no_packet():
    packets = [*steady(2), Packet(2, b"end", True, 100)]
    data = write(INFO, packets)
    for damaged in (data[:-1], data[:-3] + b"\x55" + data[-2:], data + data):
        events = read(damaged)
        assert packets_of(events) == packets
        assert {damage.lost for damage in only(Damage, events)} == {range(0)}


def test_a_piece_cut_from_a_stream_does_not_count_what_came_before_as_lost():
    writer, packets = FileWriter(INFO), steady(4, first=5000)
    data = writer.write(packets[0], pre_roll=True) + b"".join(map(writer.write, packets[1:])) + writer.close()
    pre_roll, first, *_ = only(Interval, read(data))
    assert (pre_roll.pre_roll, first.pre_roll, only(Damage, read(data))) == (True, False, [])
    for interval, lost in ((pre_roll, []), (first, [5001])):
        (damage,) = only(Damage, read(data[: interval.offset + 20] + data[interval.offset + 21 :]))
        assert list(damage.lost) == lost


def test_a_file_can_be_ended_for_now_and_then_go_on():
    writer, packets = FileWriter(INFO), steady(2)
    start = writer.write(packets[0])
    assert start + writer.ending() == write(INFO, packets[:1])
    assert start + writer.write(packets[1]) + writer.close() == write(INFO, packets)


@pytest.mark.parametrize("size", [*range(580, 740, 7), 2_340, 2_500, 2_700, 4_700, 100_000])
def test_an_interval_of_any_size_has_the_checksum_of_zlib(size):
    data = write(INFO, [Packet(0, np.random.default_rng(size).bytes(size), True)])
    (interval,) = only(Interval, read(data))
    written = data[interval.offset :][: interval.size]
    assert written == sealed(written[:-4])


@pytest.mark.parametrize("seek_points", [2, 5, 16, 1000])
def test_an_index_of_any_size_points_far_enough_back(seek_points):
    data, reader = write(INFO, steady(100, first=7)), FileReader(seek_points=seek_points)
    starts = {(each.offset, each.packets[0].index) for each in only(Interval, read(data))}
    assert len(list(reader.events([data]))) == 1
    assert reader.parser.heard() == (7, INFO.start_sample(107))
    for packet in range(120):
        point = reader.parser.point_before(packet)
        assert point is None or (point in starts and point[1] < packet)
        if seek_points >= 100 and 9 <= packet < 107:
            assert point[1] == packet - 1


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (b"\2\x40\x32" + MODEL_ID + b"\0", "format version 2"),
        (b"\1\x48\x32" + MODEL_ID + b"\0", "9 channels"),
        (b"\1\x00\x32" + varint(384_000) + MODEL_ID + b"\0", "384000 Hz"),
        (b"\1\x00\x32" + varint(10**12) + MODEL_ID + b"\0", "1000000000000 Hz"),
        (b"\1\x40\x33" + MODEL_ID + b"\0", "1020 ms"),
        (b"\1\x40\x32" + MODEL_ID + varint(70_000) + bytes(70_000), "70000 bytes"),
        (b"\1\x40\x32" + MODEL_ID + b"\7[1,2,3]", "JSON object"),
    ],
    ids=["version", "channels", "rate", "vast rate", "packet", "tag size", "tag form"],
)
def test_a_valid_header_beyond_the_limits_is_refused_at_once(header, message):
    with pytest.raises(BitstreamError, match=message):
        FileReader().push(sealed(c.MAGIC + header))


def test_a_newer_layout_is_named_even_if_nothing_in_it_parses():
    for size in (0, 100, 2 << 20):
        with pytest.raises(BitstreamError, match="format version 7"):
            read(c.MAGIC + b"\7" + np.random.default_rng(0).bytes(size))


@pytest.mark.parametrize(("size", "version"), [(65_000, 1), (66_000, 2), (1_048_000, 2)])
def test_only_large_tags_need_version_2_and_their_damage_spares_the_audio(size, version):
    writer, tags = FileWriter(INFO, {"a": "x" * size}), {"a": "x" * size}
    data = b"".join(map(writer.write, steady(2))) + writer.close()
    assert (data[3], read(data)[0].tags) == (version, tags)
    assert len(only(Interval, read(data[:99] + b"y" + data[100:]))) == 2


def test_huge_claims_are_not_waited_for():
    with pytest.raises(BitstreamError, match="tags claim 1000000000000 bytes"):
        read(c.MAGIC + c.pack_info(INFO) + varint(10**12))
    data = write(INFO, steady(2))
    first = only(Interval, read(data))[0]
    size_at = first.offset + first.size - 36
    events = FileReader().push(data[:size_at] + varint(10**12) + data[size_at + 1 :])
    assert only(Damage, events)[0].reason == "a packet claims too many bytes"


def test_a_gap_beyond_the_limit_is_refused():
    far = c.MAX_GAP_S + 2
    with pytest.raises(InputError, match="gap of over"):
        write(INFO, [*steady(1), *steady(1, far)])
    start = write(INFO, steady(1)).removesuffix(c.pack_end(1, None, False))
    for rest in (write(INFO, steady(1, far))[len(c.pack_header(INFO, {})) :], c.pack_end(far, 1, False)):
        with pytest.raises(BitstreamError, match="gap of over 86400 s"):
            FileReader().push(start + rest)


def test_a_file_of_false_markers_cannot_take_quadratic_time():
    info = replace(INFO, channels=8)
    false_start = MARKER + c.pack_info(info)[1:-6] + b"\0" + varint(800_000)
    with pytest.raises(BitstreamError, match="false sync markers"):
        read(c.pack_header(info, {}) + false_start * 100_000)


@pytest.mark.parametrize("data", [b"", b"ML", b"RIFF" + bytes(3 << 20)])
def test_other_data_is_called_what_it_is(data):
    with pytest.raises(BitstreamError, match=r"not a \.mlw stream"):
        read(data, 1 << 16)


@pytest.mark.parametrize(
    "packets",
    [
        [Packet(0, b"", False)],
        [*steady(1, 5), *steady(1, 4)],
        [Packet(0, bytes(INFO.max_packet_bytes + 1), True)],
        [Packet(0, b"", True, 0)],
        [Packet(0, b"", True, 1), *steady(1, 1)],
        [Packet(index, b"", index == 0) for index in range(4)],
    ],
    ids=["no sync", "backwards", "too large", "empty tail", "after the end", "long interval"],
)
def test_the_writer_refuses_what_the_reader_would(packets):
    with pytest.raises(InputError):
        write(INFO, packets)


@pytest.mark.parametrize("seed", SEEDS[:10])
def test_stream_settings_round_trip_or_are_refused(seed):
    rng = np.random.default_rng(seed)
    info, _ = random_stream(rng)
    assert c.unpack_info(c.pack_info(info)) == info
    accepted = 0
    for _ in range(200):
        try:
            parsed = c.unpack_info(b"\1" + rng.bytes(rng.integers(20)))
        except BitstreamError:
            continue
        accepted += 1
        assert c.unpack_info(c.pack_info(parsed)) == parsed
    assert 0 < accepted < 200

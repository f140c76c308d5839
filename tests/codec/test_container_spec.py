"""A second parser of sound files, written from docs/container.md, must read what the writer writes."""

import io
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from melwire.codec.attachments import Attachments, Chapter, CueSheet, CueTrack, Picture
from melwire.codec.container.reader import Damage, FileReader
from melwire.codec.container.trim import Trim
from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import Packet, StreamInfo

RATES = [None, 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000, 176400, 192000]
MODEL_ID = bytes.fromhex("0123456789abcdef")


class File(io.BytesIO):
    def varint(self):
        (byte,) = self.read(1)
        return byte if byte < 128 else byte - 128 + 128 * self.varint()

    def settings(self, id_bytes):
        shape, flags = self.read(2)
        rate = RATES[shape >> 4] or self.varint()
        info = StreamInfo(rate, (shape & 7) + 1, flags & 63, self.read(id_bytes), bool(flags & 128))
        return info, bool(shape & 8), bool(flags & 64)

    def check(self, start, size=4):
        expected = zlib.crc32(self.getvalue()[start : self.tell()]).to_bytes(4, "little")
        assert self.read(size) == expected[:size]


def parse_notes(text, tags):
    """Return the sample format, the provenance and the repeated tags."""
    digits = [" \t\n\r".index(character) for character in text[text.rindex("}") + 1 :]] or [0, 0]
    first = 4 * digits[0] + digits[1]
    file = File(bytes(np.reshape(np.array(digits[2:], int), (-1, 4)).dot([64, 16, 4, 1]).tolist()))
    provenance, repeated = file.read(6 if first & 8 else 0), {}
    while file.tell() < len(file.getvalue()):
        name, rest = list(tags.items())[file.varint()]
        values = []
        for length in [file.varint() for _ in range(file.varint())]:
            values, rest = [*values, rest[:length]], rest[length + 2 :]
        repeated[name] = (*values, rest)
    return [None, "u8", "s16", "s24", "s32", "f32", "f64", None][first & 7], provenance, repeated


def parse_front(file):
    """Return the settings, the tags, the notes, the trim, and each attachment's kind, facts and content."""
    magic, (version,) = file.read(3), file.read(1)
    info, *_ = file.settings(8)
    text = file.read(file.varint()).decode() or "{}"
    skip, kept, first, size = fields = [file.varint() if version == 3 else 0 for _ in range(4)]
    assert (magic, version) == (b"MLW", 3 if any(fields) else 1)
    file.check(0)
    end, records, tags = file.tell() + size, [], json.loads(text)
    while (start := file.tell()) < end:
        kind, facts_size, content_size = file.varint(), file.varint(), file.varint()
        records.append((kind, json.loads(file.read(facts_size)), file.read(content_size)))
        file.check(start)
    assert file.tell() == end
    return info, tags, parse_notes(text, tags), (skip, kept - 1 if kept else None, first), records


def parse(data):
    """Return the settings, the tags, and each packet with whether it is a pre-roll."""
    file, found, segments = File(data), [], set()
    info, tags, *_ = parse_front(file)
    while data[(start := file.tell()) + 2] >> 4 != 15:
        assert file.read(2) == b"\xd7\xa1"
        own, segment, pre_roll = file.settings(2)
        assert vars(own) == vars(info) | {"model_id": info.model_id[:2]}
        index, payloads, tail, resumes = file.varint(), [], None, False
        while tail is None and (code := file.varint()):
            if code == 1:
                resumes = True
            elif code == 2:
                tail = file.varint()
                payloads.append(file.read(file.varint()))
            else:
                payloads += [b""] * (code - 2) if code < 8 else [file.read(code - 7)]
        file.check(start)
        assert resumes == (bool(found) and index != found[-1][0].index + 1)
        assert 1 <= len(payloads) <= 2 * (50 // info.packet_frames) + 1
        segments.add(segment)
        for at, payload in enumerate(payloads):
            own_tail = tail if at == len(payloads) - 1 else None
            found.append((Packet(index + at, payload, info.independent or not at, own_tail), pre_roll))
    is_segment, final = found[0][1] or found[0][0].index > 0, found[-1][0]
    assert (segments, file.read(3)) == ({is_segment}, b"\xd7\xa1" + (b"\xf8" if is_segment else b"\xf0"))
    assert (file.varint(), file.varint()) == (final.index + 1, final.tail_samples or 0)
    file.check(start, 2)
    assert not file.read()
    return info, tags, found


def write(info, tags, packets):
    writer = FileWriter(info, tags)
    return b"".join(writer.write(*each) for each in packets) + writer.close()


def example(number):
    page = (Path(__file__).parents[2] / "docs/container.md").read_text(encoding="utf-8")
    return bytes.fromhex(" ".join(line[:30] for line in page.split("```")[2 * number + 1].splitlines()[1:]))


def test_the_example_on_the_page_is_what_the_writer_writes():
    data = example(0)
    packets = [Packet(0, b"\xaa\xbb", True), Packet(1, b"", False), Packet(10, b"\xcc", True, 400)]
    stream = (StreamInfo(16_000, 1, 5, MODEL_ID), {"a": "b"}, [(packet, False) for packet in packets])
    assert (parse(data), write(*stream)) == (stream, data)
    assert stream[0].end_sample(packets[-1]) == 16_080


@pytest.mark.parametrize("seed", range(28))
def test_a_second_parser_reads_random_streams(seed):
    rng = np.random.default_rng(seed)
    frames = int(rng.choice([1, 2, 7, 50]))
    info = StreamInfo(RATES[seed % 14] or 37_800, int(rng.integers(1, 9)), frames, MODEL_ID, seed % 3 == 0)
    each, index, packets = info.interval_packets, int(rng.choice([0, 70_000])), []
    for at in range(4 * each):
        index += int(rng.choice([0, 300])) if at == 2 * each else 0
        payload = rng.bytes(rng.choice([0, 0, 0, 1, 120, 121, 900]))
        tail = int(rng.integers(info.packet_samples)) + 1 if at == 4 * each - 1 and seed % 4 else None
        packet = Packet(index + at, payload, info.independent or at % each == 0, tail)
        packets.append((packet, seed % 5 == 0 and at < each))
    stream = (info, {"títle": "é" * 100} if seed % 2 else {}, packets)
    assert parse(write(*stream)) == stream


def test_the_example_of_version_3_reads_as_the_page_says():
    data = example(1) + example(0)[28:]
    assert parse_front(File(data))[1:] == ({}, ("s16", b"", {}), (50, 16_000, 0), [(99, {}, b"\xee")])
    assert parse(data)[2] == parse(example(0))[2]
    header, *events = FileReader(with_attachments=True).push(data)
    assert (header.attachments, header.trim) == (Attachments(sample_format="s16"), (50, 16_000, 0))
    assert not any(isinstance(event, Damage) for event in events)


@pytest.mark.parametrize("trim", [Trim(), Trim(0, 0), Trim(70_000, None), Trim(1, 1 << 40, 300)])
@pytest.mark.parametrize("is_rich", [False, True])
def test_a_second_parser_reads_trims_notes_and_attachments(trim, is_rich):
    info, tags = StreamInfo(16_000, 1, 5, MODEL_ID), {"title": "a; b", "artist": "Ñ; u; ; Two"}
    repeated, packet = {"artist": ("Ñ; u", "", "Two")}, Packet(0, b"\xaa", True, 400)
    cue_sheet = CueSheet((CueTrack(1, ((1, 588),), "ISRC"),), 5880, "123")
    rich = (Picture(b"image", "image/png", 4, "é"),), (Chapter(1.5, "One"),), cue_sheet
    attachments = Attachments(repeated, *(rich if is_rich else ()), sample_format="s24")
    data = FileWriter(info, tags, attachments, trim, b"abcdef").write(packet)
    track = {"number": 1, "indexes": [[1, 588]], "isrc": "ISRC", "is_audio": True, "pre_emphasis": False}
    disc = {"catalog": "123", "is_cd": False, "lead_in_samples": 0, "lead_out_sample": 5880}
    records = [
        (1, {"chapters": [{"start_s": 1.5, "end_s": None, "title": "One", "url": ""}]}, b""),
        (2, disc | {"tracks": [track]}, b""),
        (3, {"mime_type": "image/png", "description": "é", "role": 4}, b"image"),
    ]
    assert parse_front(File(data)) == (info, tags, ("s24", b"abcdef", repeated), trim, records * is_rich)
    assert parse(data)[2] == [(packet, False)]
    assert FileReader(with_attachments=True).push(data)[0][:5] == (info, tags, attachments, trim, b"abcdef")

"""What is fuzzed, and what must hold. An input's first byte picks the target and its second sets options.

Only Melwire's own errors may come out; any other exception, and any failed assertion, is a finding.
"""

import contextlib
import os
import struct
import warnings
from io import FileIO
from itertools import chain, islice

import numpy as np

import melwire
from melwire.audio import framing, id3, ogg, wav, xiph
from melwire.audio.chapters import cut_attachments
from melwire.audio.pcm import RawFormat
from melwire.audio.retiming import Cut, retimed
from melwire.audio.source import ByteSource
from melwire.audio.tags import Metadata
from melwire.codec.attachments import Attachments, Chapter, CueSheet, CueTrack, Picture
from melwire.codec.container import layout as container
from melwire.codec.container.reader import Damage, FileReader, Header, Interval
from melwire.codec.container.trim import Trim
from melwire.codec.container.writer import FileWriter
from melwire.codec.errors import BitstreamError, InputError
from melwire.codec.file_decoder import FileDecoder
from melwire.codec.mdct import symbols
from melwire.codec.packets import MAX_PEAK, EncoderSettings, Packet, StreamInfo
from melwire.codec.timeline import Timeline
from melwire.models import load_model

# Rate, channels and frames a packet. A graph is compiled for each shape, so these are all that is decoded.
SHAPES = [
    (8000, 1, 1),
    (16_000, 1, 3),
    (11_025, 2, 2),
    (44_100, 2, 1),
    (48_000, 3, 1),
    (192_000, 1, 1),
    (37_801, 1, 3),
    (8000, 8, 1),
]
MAX_DECODED_PACKETS = 8  # a few bytes can state a gap of a day
TABLES = symbols.make_tables(np.array([0.001, 0.5, 1, 2.0])[:, None] ** np.arange(symbols.SYMBOLS))
TAGS = {"title": "Wren é", "comment": "dawn", "site": "7"}

ATTACHMENTS = Attachments(
    {"artist": ("a", "b")},
    (Picture(b"image"),),
    (Chapter(0.5, "One"),),
    CueSheet((CueTrack(1, ((1, 0),)),), 588),
    "s24",
)


def _events(data, piece_bytes, wait_for_checksum=True):
    reader = FileReader(wait_for_checksum, with_attachments=wait_for_checksum)
    pieces = (data[at : at + piece_bytes] for at in range(0, len(data), piece_bytes))
    try:
        return [*chain.from_iterable(map(reader.push, pieces)), *reader.flush()]
    except BitstreamError:
        return None


def _check_events(events, file_bytes):
    """The header comes first, time never goes back, and nothing is beyond the limits."""
    header, next_index = events[0], 0
    assert isinstance(header, Header)
    container.pack_tags(header.tags, header.attachments, header.provenance)
    for event in events[1:]:
        assert 0 <= event.offset <= event.offset + event.size <= file_bytes
        if isinstance(event, Damage) and event.lost:
            assert event.lost.start >= next_index
            assert len(event.lost) * header.info.packet_frames <= 50 * container.MAX_GAP_S
            next_index = event.lost.stop
        for packet in event.packets if isinstance(event, Interval) else ():
            assert packet.index >= next_index
            assert len(packet.payload) <= header.info.max_packet_bytes
            next_index = packet.index + 1


def read_container(options, data):
    whole, piece_bytes = _events(data, len(data) + 1), 1 + options // 2
    if options % 2:
        assert _events(data, piece_bytes) == whole
    for events in (whole, None if options % 2 else _events(data, piece_bytes, wait_for_checksum=False)):
        if events:
            _check_events(events, len(data))
    with contextlib.suppress(BitstreamError):
        container.unpack_info(data[len(container.MAGIC) :])


def _check_decoded(decoded, info):
    packets = info.interval_packets if decoded.concealed else 1
    assert len(decoded.audio) <= packets * info.packet_samples
    assert len(decoded.frames) <= packets * info.packet_frames
    assert (np.abs(decoded.audio) <= MAX_PEAK).all()
    assert np.isfinite(decoded.frames).all()


def _model_for(info):
    if (info.channels, info.packet_frames) not in {shape[1:] for shape in SHAPES}:
        raise BitstreamError("this shape is not fuzzed")
    return MODEL


def decode_file(options, data):
    """Whatever the bytes, and wherever a seek starts, the audio runs on without a hole or an overlap."""
    duration_s = 0.05 if options & 16 else None
    decoder = FileDecoder(
        _model_for, "audio", not options & 32, start_s=options % 16 / 77, duration_s=duration_s
    )
    packets = chain.from_iterable(step() for step in (lambda: decoder.push(data), decoder.flush))
    next_sample = None
    with contextlib.suppress(BitstreamError):
        for decoded in islice(packets, MAX_DECODED_PACKETS):
            _check_decoded(decoded, decoder.header.info)
            if len(decoded.audio):
                assert next_sample in (None, decoded.start_sample)
                next_sample = decoded.start_sample + len(decoded.audio)


def _packets(data, info):
    """Each packet is a byte of flags, a byte of a quarter of its size, and the payload."""
    index = 0
    while len(data) >= 2 and index < MAX_DECODED_PACKETS:
        flags, size = data[0], 4 * data[1]
        tail_samples = (flags >> 3) * info.packet_samples // 30 if flags & 4 else None
        index += flags >> 1 & 1
        yield Packet(index, data[2 : 2 + size], not flags & 1, tail_samples)
        index, data = index + 1, data[2 + size :]


def decode_packets(options, data):
    """Payloads with no checksum before them, as they come from a network."""
    info = StreamInfo(*SHAPES[options % len(SHAPES)], MODEL.model_id)
    timeline, loudest = Timeline(MODEL, info), 0
    for packet in _packets(data, info):
        for decoded in timeline.push(packet):
            _check_decoded(decoded, info)
            peak = np.abs(decoded.audio).max(initial=0)
            assert not (decoded.concealed and peak > loudest)
            loudest = max(loudest, peak)


def decode_raw_packets(options, data):
    """Every call gives one packet's length, whatever it is given."""
    with contextlib.suppress(BitstreamError):
        melwire.PacketDecoder(data)
    info = StreamInfo(*SHAPES[options % len(SHAPES)], MODEL.model_id, independent=True)
    decoder = melwire.PacketDecoder(container.pack_info(info) + bytes([options // len(SHAPES) % 4]))
    for packet in _packets(data, info):
        with warnings.catch_warnings(action="ignore", category=melwire.DamageWarning):
            audio = (decoder.decode if packet.sync else decoder.conceal)(packet.payload)
        assert audio.shape == (info.packet_samples, info.channels)
        assert np.abs(audio).max() <= MAX_PEAK


def strip_packets(options, data):
    """Whatever can be stripped parses afterwards, to the same base layer."""
    info = StreamInfo(*SHAPES[options % len(SHAPES)], MODEL.model_id)
    stripper, before, after = (MODEL.packet_decoder(info, "latents") for _ in range(3))
    for packet in _packets(data, info):
        try:
            stripped = stripper.strip(packet)
        except BitstreamError:
            return
        assert np.array_equal(before.push(packet).latents, after.push(stripped).latents)


def decode_range(options, data):
    """The range coder alone: whatever it reads, it writes and reads again."""
    indices = np.arange(1 + 2 * options) * options % len(TABLES)
    try:
        values = symbols.decode_values(data, indices, TABLES)
        again = symbols.encode_values(values, indices, TABLES)
    except (BitstreamError, InputError):
        return
    assert np.array_equal(symbols.decode_values(again, indices, TABLES), values)


def read_audio_header(options, data):
    """The parsers of other formats that are Melwire's own, and the writing back of what they find."""
    with ByteSource(FileIO(os.memfd_create("input"), "r+"), "input") as source:
        source.size = os.pwrite(source._file.fileno(), data, 0)
        with contextlib.suppress(InputError):
            if options % 4 == 0:
                found = wav.read_header(source).metadata
            elif options % 4 == 1:
                found = id3.parse(data)
            else:
                found = (
                    xiph.read_flac_metadata(source, 0) if options % 4 == 2 else xiph.read_ogg_metadata(source)
                )
            wav.pack_header(RawFormat(8000), found.tags, 0)
            id3.pack(found)
            cut_attachments(found.tags, found.attachments, 8000, 1.5, 2.0)
            retimed(found.tags, Cut(8000, 44_100, 1.5))
            source.seek(0)
            framing.skip_to_next_part(source, found)
            list(ogg.OggLink(source, found).recounted_opus())


MODEL = load_model()
TARGETS = [
    read_container,
    decode_file,
    decode_packets,
    decode_raw_packets,
    strip_packets,
    decode_range,
    read_audio_header,
]


def run(data):
    if len(data) >= 2:
        TARGETS[data[0] % len(TARGETS)](data[1], data[2:])


def _encode(shape, **settings):
    rate_hz, channels, frames = shape
    encoder = MODEL.packet_encoder(rate_hz, channels, EncoderSettings(packet_ms=20 * frames, **settings))
    samples = encoder.info.packet_samples
    tones = np.sin(np.arange(samples)[:, None] ** 1.2 / np.arange(9, 9 + channels))
    audio = (0.3 * tones + np.random.default_rng(0).normal(0, 0.01, tones.shape)).astype(np.float32)
    return encoder.info, encoder.push(audio) + encoder.skip(2 * samples) + encoder.push(
        audio
    ) + encoder.flush()


def _file(info, packets, pre_roll=0):
    extras = (ATTACHMENTS, Trim(50, 900), bytes(6)) if pre_roll else ()
    writer = FileWriter(info, TAGS | {"artist": "a; b"}, *extras)
    return b"".join(writer.write(packet, at < pre_roll) for at, packet in enumerate(packets)) + writer.close()


def _seeds():
    for number, shape in enumerate(SHAPES):
        info, packets = _encode(shape, bitrate=shape[1] * (6, 40)[number % 2], independent=number % 3 == 2)
        for data in (_file(info, packets), _file(info, packets[:-1], pre_roll=1)):
            yield read_container, number, data
            yield decode_file, number, data
        framed = b""
        for packet in packets:
            words = min(255, -(-len(packet.payload) // 4))
            framed += bytes([not packet.sync, words]) + packet.payload.ljust(4 * words, b"\0")[: 4 * words]
        yield decode_packets, number, framed
        yield decode_raw_packets, number, framed
        yield strip_packets, number, framed
    yield read_container, 1, _file(info, [Packet(index, b"", index % 50 == 0) for index in range(120)])
    yield decode_range, 99, bytes(range(256))
    yield read_audio_header, 0, wav.pack_header(RawFormat(48_000, 6, "s24"), TAGS, 36) + bytes(36)
    yield read_audio_header, 1, id3.pack(Metadata(TAGS))
    comments = struct.pack("<III", 0, 1, 7) + b"TITLE=a"
    yield read_audio_header, 2, b"fLaC\x84\0\0" + bytes([len(comments)]) + comments
    yield read_audio_header, 3, b"OggS" + bytes(22) + bytes([1, 8 + len(comments)]) + b"OpusTags" + comments


def seeds():
    """Yield valid inputs for every target, made with the present model and format."""
    for target, options, data in _seeds():
        yield bytes([TARGETS.index(target), options]) + data

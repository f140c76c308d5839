"""Raw packets and RTP, between GStreamer and Python."""

import re
import struct

import numpy as np
import pytest

import melwire

from ..conftest import snr_db, voice
from ..libmelwire.vectors import PACKETS, assert_conforms, read_packets

RATE_HZ, PACKET_SAMPLES, PACKET_NS = 16_000, 320, 20_000_000
IDLE = melwire.PacketEncoder.IDLE_PACKET
JITTER_BUFFER = "rtpjitterbuffer mode=none latency=1000"


def room(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 2e-3, round(seconds * RATE_HZ)).astype(np.float32)


def words_with_a_pause():
    audio = room(4.5)
    audio[:8000] += voice(0.5)
    audio[-8000:] += voice(0.5, seed=1)
    return audio


def receive(gst, config, packets, buffer=f"{JITTER_BUFFER} do-lost=true", swap=None):
    """None is a packet that was lost. Both of RTP's counters wrap."""
    decoder, records = melwire.PacketDecoder(config), []
    sent = [(slot, packet) for slot, packet in enumerate(packets) if packet != IDLE]
    for number, (slot, packet) in enumerate(sent):
        timestamp = (slot * decoder.packet_samples - 5000) % 2**32
        if packet is not None:
            records.append(struct.pack(">BBHII", 0x80, 96, (number - 9) % 2**16, timestamp, 1) + packet)
    if swap:
        records[swap], records[swap + 1] = records[swap + 1], records[swap]
    (gst.folder / "in.rtp").write_bytes(b"".join(struct.pack(">H", len(one)) + one for one in records))
    caps = f"media=audio,encoding-name=MELWIRE,clock-rate={decoder.sample_rate},config=(string){config.hex()}"
    return gst.listen(
        f"filesrc location=in.rtp ! application/x-rtp-stream,{caps} ! rtpstreamdepay ! {buffer}"
        " ! rtpmelwiredepay ! melwirepacketdec",
        is_live=True,
    )


def send(gst, audio, properties):
    """Return the config, and for each RTP packet its marker, its number, its timestamp and its payload."""
    audio.astype("<f4").tofile(gst.folder / "in.raw")
    channels = audio.size // len(audio)
    said = gst.launch(
        f"filesrc location=in.raw ! rawaudioparse pcm-format=f32le sample-rate={RATE_HZ}"
        f" num-channels={channels} ! melwirepacketenc {properties}"
        " ! rtpmelwirepay seqnum-offset=0 timestamp-offset=0 ! rtpstreampay ! filesink location=out.rtp"
    )
    assert "clock-rate=(int)16000, encoding-name=(string)MELWIRE" in said
    assert ("encoding-params=(string)2" in said) == (channels == 2)
    data, sent = (gst.folder / "out.rtp").read_bytes(), []
    while data:
        size, _, kind, number, timestamp, _ = struct.unpack_from(">HBBHII", data)
        sent.append((kind >> 7, number, timestamp, data[14 : 2 + size]))
        data = data[2 + size :]
    return bytes.fromhex(re.search(r"config=\(string\)(\w+)", said)[1]), sent


def play_in_python(config, packets):
    decoder = melwire.PacketDecoder(config)
    return np.concatenate(
        [decoder.conceal() if packet == IDLE else decoder.decode(packet) for packet in packets]
    )


@pytest.mark.parametrize("path", PACKETS, ids=lambda path: path.stem)
def test_a_vector_through_rtp(gst, path):
    assert_conforms(path, *receive(gst, *read_packets(path), swap=3)[:2])


def test_losses_are_concealed_even_if_the_jitter_buffer_does_not_report_them(gst):
    path = next(path for path in PACKETS if path.stem == "call_lossy")
    assert_conforms(path, *receive(gst, *read_packets(path), JITTER_BUFFER)[:2])


@pytest.mark.parametrize(
    ("channels", "settings"),
    [
        (1, {"bitrate": 12}),
        (1, {"bitrate": 24, "packet_ms": 10}),
        (1, {"bitrate": 16, "cbr": True}),
        (1, {"bitrate": 12, "dtx": True}),
        (2, {"bitrate": 40, "redundancy": 2, "max_bytes": 120, "packet_ms": 40}),
    ],
    ids=str,
)
def test_what_gstreamer_sends_is_what_python_would(gst, channels, settings):
    audio = words_with_a_pause()[:-77] if "dtx" in settings else voice(0.777)
    audio = np.stack([audio, -audio / 2][:channels], axis=1)
    encoder = melwire.PacketEncoder(RATE_HZ, channels, **settings)
    packets = encoder.push(audio) + encoder.flush()

    config, sent = send(gst, audio, " ".join(f"{key}={value}" for key, value in settings.items()))

    slots = [slot for slot, packet in enumerate(packets) if packet != IDLE]
    assert config == encoder.config and (len(slots) < len(packets) / 2) == ("dtx" in settings)
    assert sent == [
        (slot - 1 not in slots, number, slot * encoder.packet_samples, packets[slot])
        for number, slot in enumerate(slots)
    ]


def test_an_idle_room_from_python_is_filled_with_comfort_noise(gst):
    encoder, audio = melwire.PacketEncoder(RATE_HZ, bitrate=12, dtx=True), words_with_a_pause()
    packets = encoder.push(audio)
    heard = receive(gst, encoder.config, packets)[0]
    assert packets[125:175].count(IDLE) > 40 and len(heard) == len(audio)
    assert snr_db(play_in_python(encoder.config, packets), heard) > 60
    assert abs(20 * np.log10(heard[40_000:56_000].std() / audio[40_000:56_000].std())) < 3


def test_a_live_decoder_plays_the_room_while_nothing_comes_and_a_late_word_whole(gst):
    encoder = melwire.PacketEncoder(RATE_HZ, bitrate=12, dtx=True)
    packets = encoder.push(words_with_a_pause())
    pause = packets.index(IDLE)
    word = len(packets) - packets[::-1].index(IDLE)
    timed = [(slot * PACKET_NS, packet.hex()) for slot, packet in enumerate(packets[:pause] + packets[word:])]
    caps = f"audio/x-melwire-packets,rate=16000,channels=1,config=(buffer){encoder.config.hex()}"

    times_ns = gst.drive("receive_live", caps, timed[:pause], pause + 10, timed[pause:])

    filled = len(times_ns) - len(timed)
    assert filled >= 10 and times_ns == [slot * PACKET_NS for slot in range(len(times_ns))]
    heard = np.fromfile(gst.folder / "out.raw", np.float32)
    right = play_in_python(encoder.config, packets[:pause] + [IDLE] * filled + packets[word:])
    assert snr_db(right, heard) > 60
    assert heard[(pause + 5) * PACKET_SAMPLES : (pause + 10) * PACKET_SAMPLES].std() > 1e-3


def test_settings_change_in_mid_call_and_a_wrong_one_changes_nothing(gst):
    audio, encoder = voice(2), melwire.PacketEncoder(RATE_HZ, bitrate=12)
    audio.tofile(gst.folder / "in.raw")
    steps = [{"bitrate": 12}, {"bitrate": 30}, {"redundancy": 2}, {"max_bytes": 50}, {"max_bytes": 3}]
    packets = []
    for step, part in zip(steps, np.split(audio, len(steps)), strict=True):
        if step not in (steps[0], steps[-1]):
            setattr(encoder, *next(iter(step.items())))
        packets += encoder.push(part)

    result = gst.drive("change", [(step, 20) for step in steps])

    assert result["packets"] == [packet.hex() for packet in packets]
    assert len(result["warnings"]) == 1 and "max_bytes leaves too little" in result["warnings"][0]


def test_bytes_that_are_no_packet_are_concealed_with_one_warning(gst):
    encoder = melwire.PacketEncoder(RATE_HZ, bitrate=18, redundancy=1)
    packets = encoder.push(voice(0.4))
    packets[5] = packets[9] = b"\x05\x7f\x00"
    heard, _, said = receive(gst, encoder.config, packets)
    assert len(heard) == 20 * PACKET_SAMPLES and said.count("cannot be a packet") == 1


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ("clock-rate=16000", "config=(string)HEX"),
        ("clock-rate=16000,config=(string)0g", "config=(string)HEX"),
        ("clock-rate=48000,config=(string){config}", "give clock-rate=16000"),
    ],
)
def test_wrong_caps_are_explained(gst, fields, advice):
    caps = "application/x-rtp,media=audio,encoding-name=MELWIRE," + fields.format(
        config=melwire.PacketEncoder(RATE_HZ, bitrate=12).config.hex().upper()
    )
    assert advice in gst.drive(
        "error_of", f"fakesrc num-buffers=1 format=time ! {caps} ! rtpmelwiredepay ! fakesink"
    )

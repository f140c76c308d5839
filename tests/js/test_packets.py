"""Packets and payloads between JavaScript and Python."""

import numpy as np
import pytest

import melwire
from melwire.codec.packets import EncoderSettings
from melwire.codec.timeline import Timeline

from ..conftest import snr_db, voice
from .engines import audio_of

RATE_HZ = 16_000
TALK = np.concatenate([voice(1), np.random.default_rng(0).normal(0, 2e-4, RATE_HZ)], dtype=np.float32)
CALL = """
const encoder = await melwire.PacketEncoder.create({ sampleRate: 16000, ...input.options });
const packets = encoder.push(input.audio.subarray(0, 8000));
Object.assign(encoder, input.changes);
packets.push(...encoder.push(input.audio.subarray(8000)), ...encoder.flush());
const decoder = await melwire.PacketDecoder.create(input.config);
const heard = input.packets.map((packet, at) =>
  at % 9 === 4 ? decoder.conceal(input.packets[at + 1]) : decoder.decode(packet));
return { config: encoder.config, delay: encoder.delaySamples, packets, heard };
"""


def in_camel_case(options):
    names = {"packet_ms": "packetMs", "max_bytes": "maxBytes"}
    return {names.get(name, name): value for name, value in options.items()}


def heard_in_python(config, packets, loses=False):
    decoder, later = melwire.PacketDecoder(config), [*packets[1:], None]
    return np.concatenate(
        [
            decoder.conceal(later[at]) if loses and at % 9 == 4 else decoder.decode(packet)
            for at, packet in enumerate(packets)
        ]
    )


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({"bitrate": 24, "packet_ms": 10}, {}),
        ({"bitrate": 16, "dtx": True}, {}),
        ({"bitrate": 16, "cbr": True}, {}),
        ({"bitrate": 16}, {"bitrate": 32, "redundancy": 2, "max_bytes": 70}),
    ],
    ids=["10 ms", "dtx", "cbr", "changes"],
)
def test_packets_cross_between_the_languages(node, options, changes):
    encoder = melwire.PacketEncoder(RATE_HZ, **options)
    packets = encoder.push(TALK[:8000])
    for name, value in changes.items():
        setattr(encoder, name, value)
    packets += encoder.push(TALK[8000:]) + encoder.flush()
    inputs = {"options": in_camel_case(options), "changes": in_camel_case(changes)}
    js = node(CALL, audio=TALK, config=encoder.config, packets=packets, **inputs)

    heard = np.concatenate([audio_of(block) for block in js["heard"]])
    assert snr_db(heard_in_python(encoder.config, packets, loses=True), heard) > 60

    assert (js["config"], js["delay"]) == (encoder.config, encoder.delay_samples)
    sizes, js_sizes = ([len(packet) for packet in each] for each in (packets, js["packets"]))
    assert len(js_sizes) == len(sizes) and sum(js_sizes) == pytest.approx(sum(sizes), rel=0.03)
    assert max(js_sizes[25:]) <= changes.get("max_bytes", 999)
    assert len(set(js_sizes)) == 1 or "cbr" not in options
    python_db, js_db = (
        snr_db(TALK, heard_in_python(encoder.config, each)[encoder.delay_samples :][: len(TALK)])
        for each in (packets, js["packets"])
    )
    assert js_db == pytest.approx(python_db, abs=0.5)


def test_an_idle_room_comes_back_from_the_few_packets_that_are_sent(node):
    script = """
    const encoder = await melwire.PacketEncoder.create({ sampleRate: 16000, bitrate: 16, dtx: true });
    const decoder = await melwire.PacketDecoder.create(encoder.config), wasIdle = decoder.isIdle;
    const packets = encoder.push(input.audio), { IDLE_PACKET, isIdlePacket } = melwire.PacketEncoder;
    const heard = packets.map((packet) => isIdlePacket(packet) ? decoder.conceal() : decoder.decode(packet));
    return [wasIdle, decoder.isIdle, IDLE_PACKET, packets.slice(-50).filter(isIdlePacket).length, heard];
    """
    room = np.random.default_rng(0).normal(0, 0.003, 3 * RATE_HZ).astype(np.float32)
    *facts, unsent, heard = node(script, audio=room)
    assert facts == [False, True, melwire.PacketEncoder.IDLE_PACKET] and unsent >= 45
    assert np.std([audio_of(block) for block in heard[-50:]]) == pytest.approx(0.003, rel=0.3)


def test_a_refused_change_changes_nothing_and_a_bad_packet_is_named(node):
    script = """
    const encoder = await melwire.PacketEncoder.create({ sampleRate: 16000, bitrate: 16, redundancy: 1 });
    const decoder = await melwire.PacketDecoder.create(encoder.config);
    let refusal;
    try { encoder.maxBytes = 2; } catch (error) { refusal = error.name; }
    const [packet] = encoder.push(input.audio);
    const blocks = [decoder.decode(packet), decoder.conceal(), decoder.decode(new Uint8Array(1e5).fill(99))];
    return [refusal, encoder.maxBytes, blocks.map((block) => block.outcome)];
    """
    assert node(script, audio=TALK[:640]) == ["MelwireError", None, ["decoded", "concealed", "damaged"]]


def test_live_payloads_keep_their_place_across_gaps(node, model):
    encoder = model.packet_encoder(RATE_HZ, 1, EncoderSettings(16, packet_ms=100))
    packets = encoder.push(voice(6.05)[:, None]) + encoder.flush()
    kept = [*packets[10:14], packets[12], *packets[16:23], *packets[40:]]
    script = """
    const decoder = await melwire.PayloadDecoder.create(input.stream);
    return input.packets.flatMap((packet) => decoder.push(...packet));
    """
    stream = {"sampleRate": RATE_HZ, "channels": 1, "frameSamples": 320, "packetFrames": 5}
    blocks = node(
        script,
        stream=stream | {"modelId": model.model_id.hex()},
        packets=[(one.payload, one.index, one.sync, one.tail_samples) for one in kept],
    )
    timeline = Timeline(model, encoder.info, fill_gaps=False)
    parts = [part for packet in kept for part in timeline.push(packet)]
    assert [(b["startSample"], b["concealed"]) for b in blocks] == [
        (p.start_sample, p.concealed) for p in parts
    ]
    assert snr_db(*map(np.concatenate, ([p.audio for p in parts], list(map(audio_of, blocks))))) > 60

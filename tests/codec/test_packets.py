from dataclasses import replace

import numpy as np
import pytest

import melwire
from melwire.codec.errors import BitstreamError
from melwire.codec.mdct import _kernel
from melwire.codec.mdct import geometry as g
from melwire.codec.packets import EncoderSettings, Packet
from melwire.models import find_pack
from melwire.models.runtime import compile_graph, read_graph

from .integers import with_concealer


@pytest.fixture
def stream(model, signals):
    def make(audio=None, **settings):
        audio = signals.voice(3.05)[:, None] if audio is None else audio
        encoder = model.packet_encoder(
            16000, audio.shape[1], EncoderSettings(**{"packet_ms": 100, **settings})
        )
        return encoder.info, encoder.push(audio) + encoder.flush()

    return make


def play(model, info, packets, output="audio"):
    decoder = model.packet_decoder(info, output)
    return [decoder.push(packet) for packet in packets]


def test_sync_points_come_every_second_and_on_request(model, signals):
    encoder = model.packet_encoder(16000, 1, EncoderSettings(packet_ms=100))
    packets = encoder.push(signals.voice(1.5)[:, None])
    encoder.request_sync()
    packets += encoder.push(signals.voice(1.5)[:, None])
    assert [packet.index for packet in packets if packet.sync] == [0, 10, 15, 25]


def test_a_late_joiner_conceals_until_a_sync_point_and_then_equals_a_full_decode(model, stream, signals):
    info, packets = stream(np.stack([signals.voice(3), signals.voice(3, seed=5)], 1))
    whole, late = play(model, info, packets), play(model, info, packets[7:])
    assert [decoded.concealed for decoded in late[:4]] == [True, True, True, False]
    assert all(np.array_equal(a.audio, b.audio) for a, b in zip(whole[11:], late[4:], strict=True))


def test_independent_packets_parse_alone(model, stream):
    info, packets = stream(independent=True)
    whole = play(model, info, packets)
    assert np.array_equal(play(model, info, packets[13:14])[0].latents, whole[13].latents)


def test_concealment_carries_on_and_then_fades_to_silence(model, stream, signals):
    info, packets = stream(signals.tone(1)[:, None])
    decoder = model.packet_decoder(info)
    for packet in packets[:5]:
        decoder.push(packet)
    gap = np.concatenate([decoder.conceal().audio for _ in range(4)])
    assert len(gap) == 4 * 1600
    assert 0.1 < gap[:640].std() < 0.5
    assert not gap[4000:].any()


def test_skipped_audio_keeps_the_timeline(model, signals):
    audio = signals.voice(2)[:, None]
    encoder = model.packet_encoder(16000, 1, EncoderSettings(quality=9, packet_ms=100))
    packets = encoder.push(audio[:4000]) + encoder.skip(9000) + encoder.push(audio[13000:]) + encoder.flush()
    assert [(packet.index, packet.sync) for packet in packets[2:5]] == [(2, False), (8, True), (9, False)]
    resumed = play(model, encoder.info, packets[3:])
    found = np.concatenate([decoded.audio for decoded in resumed])[13000 - resumed[0].start_sample :]
    assert signals.snr_db(audio[13000:], found) > 15


def test_stripped_packets_keep_their_frames_and_give_rough_audio(model, stream):
    info, packets = stream(bitrate=24)
    stripper = model.packet_decoder(info, "latents")
    stripped = [stripper.strip(packet) for packet in packets]
    whole, rough = play(model, info, packets), play(model, info, stripped)
    assert all(np.array_equal(a.frames, b.frames) for a, b in zip(whole, rough, strict=True))
    base_bytes = sum(decoded.base_bytes for decoded in whole)
    assert sum(len(packet.payload) for packet in stripped) == pytest.approx(base_bytes, abs=2 * len(packets))
    levels = [np.concatenate([decoded.audio for decoded in run]).std() for run in (whole, rough)]
    assert levels[1] == pytest.approx(levels[0], rel=0.5)


@pytest.mark.parametrize("seed", range(4))
def test_arbitrary_payloads_give_finite_audio_or_an_error(model, stream, seed):
    info, packets = stream()
    random, decoder = np.random.default_rng(seed), model.packet_decoder(info)
    for index in range(40):
        try:
            audio = decoder.push(Packet(index, random.bytes(random.integers(200)), sync=True)).audio
        except BitstreamError:
            continue
        assert np.isfinite(audio).all()
    after = [decoder.push(packet).audio for packet in packets]
    assert np.array_equal(after[-1], play(model, info, packets)[-1].audio)


def test_another_models_stream_is_refused_by_name(model, stream):
    info, _ = stream()
    with pytest.raises(BitstreamError, match="0102030405060708"):
        model.packet_decoder(replace(info, model_id=bytes(range(1, 9))))


@pytest.mark.parametrize("weight", [None, 6e4, np.inf, np.nan])
def test_a_gap_ends_in_silence_whatever_predicts_it(model, stream, signals, tmp_path, weight):
    pack = with_concealer(
        model.name, tmp_path / "pack", lambda values: weight and np.full_like(values, weight)
    )
    model, (info, packets) = melwire.load_model(pack), stream(signals.tone(1)[:, None])
    decoder = model.packet_decoder(info)
    decoder.push(packets[0])
    gap = np.concatenate([decoder.conceal().audio for _ in range(3)])
    assert np.abs(gap).max() < 2
    assert not gap[4000:].any()


def test_the_library_predicts_a_gap_as_the_packs_graph_does(each_model):
    compiled = compile_graph(read_graph(find_pack(each_model.name) / "gaps.xml"))
    random, predictions = np.random.default_rng(0), []
    for _ in range(20):
        history = random.normal(0, 0.5, (g.HEARD_FRAMES, g.LATENTS + 1)).astype(np.float32)
        history[:, -1] = random.integers(50, 75, g.HEARD_FRAMES)
        shares = np.frombuffer(each_model.library.predict_shares(history), np.float32).reshape(-1, g.STEP)
        np.testing.assert_allclose(2 * g.FADE[:, None] * shares, compiled(history[None])[0][0], atol=0.005)
        predictions.append(shares)
    assert np.ptp(predictions, axis=0).max() > 0.05


def test_stripping_keeps_choices_that_another_encoder_may_make():
    """Melwire's own never lowers a ceiling between sync points, nor states impacts at so low a quality."""
    model = melwire.load_model("melwire-2")
    info = model.packet_encoder(16_000, 1, EncoderSettings(packet_ms=20)).info
    coder = _kernel.Coder(model.library, 1, 320, 1)
    stripper, after = (model.packet_decoder(info, "latents") for _ in range(2))
    for index, ceiling in enumerate([30, 20]):
        record = np.zeros((1, 1, g.RECORD), np.int16)
        record[..., :4], record[..., g.IMPACTS], record[..., g.CEILING] = (70, -250, 0, 320), 1, ceiling
        latents = after.push(
            stripper.strip(Packet(index, coder.encode(record.tobytes()), sync=index == 0))
        ).latents
        assert latents[0, 0, [g.IMPACTS, g.CEILING]].tolist() == [1, ceiling]

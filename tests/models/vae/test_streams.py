import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
import soxr

import melwire
from melwire.codec.errors import BitstreamError, ModelError
from melwire.codec.mdct.geometry import SILENCE_DB
from melwire.codec.packets import EncoderSettings
from melwire.models import load_model
from melwire.models.graphs import open_graph
from melwire.models.vae.decoder import MAX_LOG_MEL
from melwire.models.vae.entropy import UNITS_PER_STEP


def packets_of(model, audio, block=10**9, rate_hz=16_000, **settings):
    encoder = model.packet_encoder(rate_hz, audio.shape[1], EncoderSettings(**settings))
    packets = [
        packet for at in range(0, len(audio), block) for packet in encoder.push(audio[at : at + block])
    ]
    return encoder.info, [*packets, *encoder.flush()]


def joined(decoded, output):
    return np.concatenate([getattr(part, output) for part in decoded])


@pytest.fixture(scope="module", params=["causal", "tiny", "kl", "fixed"])
def model(request, make_pack):
    return load_model(make_pack(request.param))


@pytest.mark.parametrize("packet_ms", [20, 1000])
def test_packets_carry_the_encoders_latents_and_give_the_decoders_frames(model, sound, streamed, packet_ms):
    audio, spec = sound(30_000, 3), model.spec
    data = melwire.encode(audio, 16_000, packet_ms=packet_ms, model=model)
    steps = melwire.decode_latents(data, model=model) / UNITS_PER_STEP
    images = spec.image.from_mel(spec.front_end.transform(np.pad(audio.T, ((0, 0), (0, 200_000)))))
    wanted = spec.latents.to_steps(streamed(model.encoder_graph, images, [10_000]))
    heard = len(audio) // (160 * spec.latents.time_stride)
    assert np.abs(steps[:heard] - wanted[:heard]).max() <= 0.501

    mel = spec.image.to_mel(streamed(model.decoder_plugin, spec.latents.from_steps(steps), [10_000]), 3)
    frames = melwire.decode_frames(data, model=model)
    wanted_frames = spec.front_end.to_db(mel.clip(np.log(1e-5), MAX_LOG_MEL))[:, : 2 * len(frames) : 2]
    assert len(frames) == -(-len(audio) // 320) + 1
    np.testing.assert_allclose(frames.swapaxes(0, 1), wanted_frames, atol=1e-3)


def test_packets_do_not_depend_on_how_input_is_split(model, sound):
    audio = sound(30_000, rate_hz=44_100)
    whole, *others = (packets_of(model, audio, block, 44_100, packet_ms=100) for block in (10**6, 97, 4410))
    assert all(other == whole for other in others)


@pytest.mark.parametrize(("rate_hz", "channels"), [(16_000, 1), (11_025, 2), (48_000, 3), (8001, 1)])
@pytest.mark.parametrize("samples", [0, 1, 1279, 1280, 1281, 9000])
def test_the_exact_sample_count_comes_back(causal, sound, rate_hz, channels, samples):
    data = melwire.encode(sound(samples, channels, rate_hz), rate_hz, packet_ms=100, model=causal)
    audio, found_hz = melwire.decode(data, model=causal)
    assert (audio.shape, audio.dtype, found_hz) == ((samples, channels), np.float32, rate_hz)


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_a_vocoders_audio_has_no_seams_between_packets(causal, sound, rate_hz):
    data = melwire.encode(sound(rate_hz, 1, rate_hz), rate_hz, packet_ms=60, model=causal)
    latents = causal.spec.latents.from_steps(melwire.decode_latents(data, model=causal) / UNITS_PER_STEP)
    mel = causal.spec.image.to_mel(causal.decoder_plugin.run(latents), 1)
    whole = open_graph(causal._files["vocoder.xml"]).run(mel.swapaxes(1, 2))[0, 0]
    wanted = soxr.resample(whole, 16_000, rate_hz)[:rate_hz]
    np.testing.assert_allclose(melwire.decode(data, model=causal)[0][:, 0], wanted, atol=1e-4)


def test_a_late_joiner_matches_a_full_decode_once_the_context_has_passed(causal, sound):
    info, packets = packets_of(causal, sound(48_000), packet_ms=100)
    full, late = (list(map(causal.packet_decoder(info).push, packets[first:])) for first in (0, 10))
    assert [packet.index for packet in packets if packet.sync] == [0, 10, 20, 30]
    assert late[0].start_sample == full[10].start_sample and len(late[0].audio) == info.packet_samples
    np.testing.assert_allclose(joined(late[5:], "audio"), joined(full[15:], "audio"), atol=1e-5)


def test_lost_packets_fade_to_silence_and_decoding_resumes(causal, sound):
    info, packets = packets_of(causal, sound(64_000), packet_ms=100)
    full, decoder = list(map(causal.packet_decoder(info).push, packets)), causal.packet_decoder(info)
    lost = {4, *range(12, 23)}
    found = [decoder.conceal() if packet.index in lost else decoder.push(packet) for packet in packets]
    assert {index for index, part in enumerate(found) if part.concealed} == lost
    assert [part.audio.shape for part in found] == [part.audio.shape for part in full]
    assert found[12].audio.any() and not found[22].audio.any()
    np.testing.assert_allclose(joined(found[28:], "frames"), joined(full[28:], "frames"), atol=1e-3)


@pytest.mark.parametrize("skipped", [100, 16_000, 16_000 * 3600 * 24])
def test_skipping_keeps_the_timeline(causal, sound, skipped):
    encoder, audio = causal.packet_encoder(16_000, 1, EncoderSettings(packet_ms=100)), sound(24_000)
    packets = encoder.push(audio[:5000]) + encoder.skip(skipped // 2) + encoder.skip(skipped // 2)
    after = encoder.push(audio) + encoder.flush()
    assert after[0].sync and encoder.info.end_sample(after[-1]) == 5000 + skipped + 24_000
    if skipped > 100:
        assert [packet.index for packet in packets] == [0, 1, 2, 3] and after[0].index == (
            5000 + skipped
        ) // 1600
    unbroken = np.concatenate(
        [audio[:5000], np.zeros((skipped % 640 + 640 * 25 * (skipped > 100), 1), np.float32), audio]
    )
    wanted = joined(
        map(
            causal.packet_decoder(encoder.info, "frames").push, packets_of(causal, unbroken, packet_ms=100)[1]
        ),
        "frames",
    )
    found = joined(map(causal.packet_decoder(encoder.info, "frames").push, packets + after), "frames")
    np.testing.assert_allclose(found[-40:], wanted[-40:], atol=1e-3)


def test_digital_silence_costs_nothing_and_comes_back_as_zeros(causal, sound):
    audio = np.concatenate([sound(8000), np.zeros((32_000, 1), np.float32), sound(8000)])
    info, packets = packets_of(causal, audio, packet_ms=100)
    decoded = list(map(causal.packet_decoder(info).push, packets))
    assert not any(packet.payload for packet in packets[7:23]) and all(
        packet.payload for packet in packets[25:]
    )
    assert not joined(decoded[7:23], "audio").any() and (joined(decoded[7:23], "frames") == SILENCE_DB).all()


def test_wild_samples_are_counted_and_do_no_harm(causal, sound):
    audio = sound(4000)
    audio[100:104, 0] = np.nan, np.inf, -np.inf, 3e38
    encoder = causal.packet_encoder(16_000, 1, EncoderSettings())
    (packet,) = encoder.push(audio) + encoder.flush()
    assert (
        encoder.replaced_samples == 3
        and np.isfinite(causal.packet_decoder(encoder.info).push(packet).audio).all()
    )


@pytest.mark.parametrize("packet_ms", [100, 1000])
@pytest.mark.parametrize("kbps", [1.0, 1.6])
def test_a_bitrate_is_met(causal, sound, kbps, packet_ms):
    data = melwire.encode(sound(160_000), 16_000, bitrate=kbps, packet_ms=packet_ms, model=causal)
    assert len(data) / 1250 == pytest.approx(kbps, rel=0.08)


def test_a_change_of_bitrate_owes_nothing_to_the_rate_before(causal, sound):
    audio, after = sound(48_000), []
    for earlier_kbps in 0.05, 50:  # one overspends, and one cannot spend all
        encoder = causal.packet_encoder(16_000, 1, EncoderSettings(bitrate=earlier_kbps, packet_ms=100))
        encoder.push(audio[:32_000])
        encoder.set_bitrate(1.2)
        after.append(encoder.push(audio[32_000:]))
    assert after[0] == after[1] and len(after[0]) == 10


def test_a_loaded_model_can_be_pickled(causal, sound):
    data = melwire.encode(sound(3200), 16_000, model=causal)
    wanted = melwire.decode(data, model=causal)[0]  # its graphs are compiled by now
    pickled = pickle.dumps(causal)
    melwire.models._load.cache_clear()  # as in another process
    copy = pickle.loads(pickled)
    assert copy is not causal and np.array_equal(melwire.decode(data, model=copy)[0], wanted)


def test_quality_trades_bytes_for_accuracy(causal, sound):
    files = [melwire.encode(sound(32_000), 16_000, quality=quality, model=causal) for quality in (0, 5, 10)]
    coarse, usual, fine = (melwire.decode_frames(data, model=causal) for data in files)
    assert (
        len(files[0]) < len(files[1]) < len(files[2])
        and abs(usual - fine).mean() < abs(coarse - fine).mean() / 2
    )


def test_any_payload_decodes_or_is_refused(causal, sound):
    info, packets = packets_of(causal, sound(16_000), packet_ms=100)
    decoder, random, refused = causal.packet_decoder(info), np.random.default_rng(0), 0
    for index in range(100):
        try:
            decoded = decoder.push(
                replace(packets[0], index=index, payload=random.bytes(random.integers(1, 60)))
            )
        except BitstreamError:
            decoded, refused = decoder.conceal(), refused + 1
        assert np.isfinite(decoded.audio).all() and decoded.start_sample == info.start_sample(index)
    assert 0 < refused < 100


def test_without_librosa_frames_still_decode_and_audio_names_the_extra(make_pack, sound, monkeypatch):
    monkeypatch.setitem(sys.modules, "librosa", None)
    model = load_model(make_pack("causal", vocoder=False))
    data = melwire.encode(sound(3200), 16_000, model=model)
    assert melwire.decode_frames(data, model=model).shape == (11, 1, 16)
    with pytest.raises(ModelError, match=r"pip install .\.\[griffinlim\]"):
        melwire.decode(data, model=model)

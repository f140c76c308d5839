import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import melwire
from melwire.cli.main import main
from melwire.codec.mdct import geometry as g
from melwire.codec.packets import EncoderSettings
from melwire.models import find_pack
from melwire.models.packs import read_pack


@pytest.fixture
def audio_dir(tmp_path, signals, pytorch):
    (tmp_path / "audio").mkdir()
    soundfile.write(tmp_path / "audio/voice.wav", signals.voice(2), 16000)
    (tmp_path / "audio/notes.txt").write_text("not audio")
    return tmp_path / "audio"


@pytest.mark.parametrize(("rate_hz", "sides"), [(16000, 0), (40000, 1)])
def test_training_simulates_the_real_codec(pytorch, model, signals, rate_hz, sides):
    from melwire.training.mdct.simulation import Simulation
    from melwire.training.mdct.write_pack import import_pack

    hop, voice = rate_hz // 50, signals.voice(1, rate_hz)
    audio = (
        voice[:, None] + 0.2 * np.outer(signals.voice(1, rate_hz, 1), [1, -1]) if sides else voice[:, None]
    )
    encoder = model.packet_encoder(rate_hz, 1 + sides, EncoderSettings(quality=6))
    (packet,) = encoder.push(audio.astype(np.float32))
    real = model.packet_decoder(encoder.info).push(packet)

    angles = np.repeat(real.latents[:, 0, g.ANGLE] % 128, hop) * 2 * np.pi / 128
    turn = (
        np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
        if sides
        else np.ones((1, 1, 1))
    )
    rows = pytorch.tensor(np.pad((turn * audio.T).sum(1), ((0, 0), (2 * hop, 0))), dtype=pytorch.float32)
    simulation = Simulation(import_pack(read_pack(find_pack(None))), rate_hz)
    gains = pytorch.full((1 + sides, 50, 1), float(real.latents[0, 0, g.GAIN]))
    with pytorch.no_grad():
        coded = simulation(
            simulation.analyse(rows, sides), gains, pytorch.full((1 + sides, 1, 1), hop), sides
        )
    assert 50 * coded.base_bits.sum().item() / 8 == pytest.approx(real.base_bytes, rel=0.05)
    assert 50 * coded.detail_bits.sum().item() / 8 == pytest.approx(
        len(packet.payload) - real.base_bytes, rel=0.05
    )
    simulated = (turn[..., : 49 * hop] * coded.audio[:, None, hop:].numpy()).sum(0).T
    heard = audio[: 49 * hop]
    assert signals.snr_db(heard, simulated) == pytest.approx(signals.snr_db(heard, real.audio), abs=0.5)


def test_training_ends_in_a_pack_that_codes_audio(audio_dir, tmp_path, signals, capsys):
    pack = tmp_path / "my pack"
    assert main(["train", str(audio_dir), str(pack), "--minutes", "0.01", "--device", "cpu"]) == 0
    printed = capsys.readouterr().out
    assert "skipped 1 files" in printed
    assert printed.splitlines()[-1].startswith("Verdict: too little audio")
    audio = signals.voice(1, seed=9)
    data = melwire.encode(audio, 16000, bitrate=32, model=pack)
    assert signals.snr_db(audio, melwire.decode(data, model=pack)[0]) > 8
    with pytest.raises(melwire.BitstreamError, match="model=PACK_DIR"):
        melwire.decode(data)
    assert main(["train", str(audio_dir), str(pack)]) == 1
    assert "already holds a model" in capsys.readouterr().err


def test_a_pack_that_is_worse_is_called_so(pytorch, tmp_path, signals, capsys):
    from melwire.cli.demo import CLIP

    speech, rate_hz = soundfile.read(CLIP)
    for number, start in enumerate(np.linspace(0, len(speech) - rate_hz, 30, dtype=int)):
        speed_hz = rate_hz * (8 + number % 7) // 10  # or those that overlap would count as copies
        soundfile.write(tmp_path / f"{number}.wav", speech[start : start + rate_hz], speed_hz)
    pack = tmp_path / "untrained"
    assert main(["train", str(tmp_path), str(pack), "--minutes", "0.001", "--scratch"]) == 0
    *_, heading, low, _, _, verdict = capsys.readouterr().out.splitlines()
    assert heading.split()[3:5] == [melwire.load_model().name, "untrained"]
    assert float(low.split()[1]) > float(low.split()[2])
    assert verdict.startswith("Verdict: training made it worse")
    audio = signals.voice(1, seed=99)
    data = melwire.encode(audio, 16000, bitrate=32, model=pack)
    assert signals.snr_db(audio, melwire.decode(data, model=pack)[0]) > 8


def test_ten_millisecond_batches_are_priced_like_the_others(audio_dir, pytorch):
    from dataclasses import replace

    from melwire.training.mdct.batches import CALL
    from melwire.training.mdct.corpus import load_corpus
    from melwire.training.mdct.task import Task
    from melwire.training.mdct.write_pack import import_pack

    networks, corpus = import_pack(read_pack(find_pack(None))), load_corpus(audio_dir, print)
    kinds = (replace(CALL, primaries=4, independent_share=0, split=split) for split in (1, 2))
    with pytorch.no_grad():
        (long_loss, long), (short_loss, short) = (
            Task(networks, corpus, kind, np.random.default_rng(0))() for kind in kinds
        )
    assert (short.audio.shape, short.history.shape[1]) == (long.audio.shape, 2 * long.history.shape[1])
    assert short_loss.item() == pytest.approx(long_loss.item(), rel=0.15)


def test_the_discriminators_hear_phase_and_teach_only_the_codec(pytorch, signals):
    from melwire.training.mdct.discriminator import Adversary

    voice, adversary = pytorch.tensor(signals.voice(0.5))[None], Adversary()
    for discriminator in adversary.discriminators:  # the levels of the two are the same
        assert not pytorch.allclose(discriminator(voice)[0], discriminator(-voice)[0])
    decoded = (-voice).requires_grad_()
    loss = adversary(voice, decoded)
    adversary.zero_grad()
    loss.backward()
    assert decoded.grad.abs().sum() > 0
    assert all(weight.grad is None for weight in adversary.parameters())


def test_an_interrupted_run_resumes(audio_dir, tmp_path, capsys, monkeypatch):
    from melwire.training.mdct.trainer import Trainer

    def train_then_stop(trainer, *_):
        trainer._step(0)
        trainer.trained_s = 600.0
        raise KeyboardInterrupt

    command = ["train", str(audio_dir), str(tmp_path / "pack"), "--minutes", "0.01"]
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "run", train_then_stop)
        assert main(command) == 130
    assert main(command) == 0
    assert "resuming after 10.0 min" in capsys.readouterr().out
    assert read_pack(tmp_path / "pack").manifest["notes"]["steps"] == 1


def test_a_clamp_never_pushes_a_value_further_out(pytorch):
    from melwire.training.mdct.gradients import bounded

    x = pytorch.tensor([-5.0, -5.0, 0.0, 5.0, 5.0], requires_grad=True)
    bounded(x, -1, 1).backward(pytorch.tensor([1.0, -1.0, 1.0, 1.0, -1.0]))
    assert x.grad.tolist() == [0, -1, 1, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"), [([], "holds no audio"), (["--device", "cuda:9"], "choose one of cpu")]
)
def test_bad_training_input_is_named(pytorch, tmp_path, capsys, options, message):
    assert main(["train", str(tmp_path), str(tmp_path / "pack"), *options]) == 1
    assert message in capsys.readouterr().err


def test_without_pytorch_the_extra_is_named(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from melwire.cli.main import main; "
    code += "sys.exit(main(['train', 'a', 'b']))"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "[train]" in done.stderr) == (1, True)


def test_training_reads_whatever_encode_reads(pytorch, audio_dir, need):
    from melwire.training.mdct.corpus import load_corpus

    subprocess.run([need("ffmpeg"), "-v", "error", "-i", "voice.wav", "voice.m4a"], cwd=audio_dir, check=True)
    assert load_corpus(audio_dir, print).files == 2


def test_an_older_model_gains_the_tools_and_keeps_what_it_knew(pytorch, signals):
    from melwire.training.mdct.simulation import Simulation
    from melwire.training.mdct.write_pack import import_pack

    simulation = Simulation(import_pack(read_pack(find_pack("melwire-1"))), 16000)
    audio = pytorch.tensor(signals.voice(1))[None]
    with pytorch.no_grad():
        seen = simulation.analyse(audio, 0)
        coded = simulation(
            seen, 200 - 4 * seen.levels.amax().expand_as(seen.levels), pytorch.tensor([[[320]]]), 0
        )
    assert simulation.networks.sizes == melwire.load_model().sizes
    assert signals.snr_db(audio[:, 320:-320], coded.audio) > 15


def test_a_model_of_another_width_is_only_another_pack(pytorch, audio_dir, tmp_path, signals):
    from dataclasses import replace

    from melwire.training.mdct.corpus import load_corpus
    from melwire.training.mdct.networks import NEW_SIZES, Networks
    from melwire.training.mdct.trainer import Trainer
    from melwire.training.mdct.write_pack import export_pack

    trainer = Trainer(
        load_corpus(audio_dir, print), "cpu", Networks(replace(NEW_SIZES, width=288, prior_width=64))
    )
    trainer.networks.start_as_transform_coder(trainer._sample_features())
    export_pack(trainer.networks, trainer.sample(1), tmp_path / "wide", {})
    audio = np.stack([signals.voice(1, seed=seed) for seed in (8, 9)], 1)
    data = melwire.encode(audio, 16000, bitrate=64, model=tmp_path / "wide")
    assert signals.snr_db(audio, melwire.decode(data, model=tmp_path / "wide")[0]) > 8


def test_the_listener_prefers_real_speech_to_a_noisy_copy(pytorch):
    from melwire.cli.demo import CLIP
    from melwire.training.mdct.listener import REPEATS, SAMPLES, Listener, find_weights

    if not find_weights() and os.environ.get("MELWIRE_REQUIRE_EXTRAS") != "1":
        pytest.skip("distillmos is not installed")
    listener = Listener(find_weights())
    speech = pytorch.tensor(np.resize(soundfile.read(CLIP, dtype="float32")[0], SAMPLES // REPEATS))[None]
    noisy = speech + speech.std() * pytorch.randn_like(speech) / 3
    (no_distance, clean_score), (distance, score) = listener(speech, speech), listener(speech, noisy)
    assert no_distance == 0 < distance
    assert clean_score > max(4, score + 1)

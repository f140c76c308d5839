"""What `melwire train` holds out, and what it concludes from it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

import melwire


@pytest.fixture
def comparison(pytorch):
    from melwire.training.mdct import comparison

    return comparison


@pytest.fixture
def corpus_of(pytorch, tmp_path, signals):
    from melwire.training.mdct.corpus import load_corpus

    def load(*seconds):
        for seed, length_s in enumerate(seconds):
            soundfile.write(tmp_path / f"{seed}.wav", signals.voice(length_s, seed=seed), 16000)
        return load_corpus(tmp_path, print)

    return load


def digests(clips):
    return {clip.digest for clip in clips}


def test_held_out_files_and_their_copies_are_in_no_pool(corpus_of, tmp_path):
    first = corpus_of(*[1] * 10)
    shutil.copytree(tmp_path, tmp_path / "copies")
    corpus = corpus_of()
    trained = digests(corpus.narrow.clips + corpus.wide.clips + corpus.wide_voices.clips)
    assert (corpus.files, len(trained), len(corpus.held_out)) == (20, 8, 2)
    assert digests(corpus.held_out) == digests(first.held_out)
    assert not trained & digests(corpus.held_out)


def test_no_verdict_rests_on_files_that_were_cut_from_one_recording(corpus_of, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * 16000)
    for number in range(20):
        rate_hz = (16000, 22050)[number % 2]
        altered = soxr.resample(noise[137 * number :] * (1 - number / 30), 16000, rate_hz)
        soundfile.write(tmp_path / f"{number}.wav", altered, rate_hz)
    assert corpus_of().held_out == []


def test_different_recordings_of_one_steady_sound_all_count(corpus_of, tmp_path):
    for number in range(20):
        soundfile.write(
            tmp_path / f"{number}.wav", np.random.default_rng(number).normal(0, 0.1, 16000), 16000
        )
    assert len(corpus_of().held_out) == 4


def test_a_lone_file_gives_up_its_end(corpus_of, signals):
    corpus = corpus_of(5)
    (start,), (end,) = corpus.narrow.clips, corpus.held_out
    assert (start.seconds, end.seconds) == (4, 1)
    assert end.samples[0] * end.level == pytest.approx(signals.voice(5, seed=0)[64000:], abs=1e-3)


def test_the_file_that_is_most_of_the_audio_is_trained_on(corpus_of):
    assert [clip.seconds for clip in corpus_of(9, 1).held_out] == [1]


def test_a_resumed_run_judges_by_nothing_that_it_trained_on(corpus_of, tmp_path):
    from melwire.training.mdct.networks import Networks
    from melwire.training.mdct.trainer import Trainer

    corpus = corpus_of(*[1] * 5)
    Trainer(corpus, "cpu", Networks()).save(tmp_path / "checkpoint")
    trainer = Trainer(replace(corpus, held_out=corpus.held_out + corpus.narrow.clips[:1]), "cpu", Networks())
    trainer.resume(tmp_path / "checkpoint")
    assert digests(trainer.held_out) == digests(corpus.held_out)


def test_excerpts_pass_over_silence(comparison, corpus_of, tmp_path, signals):
    audio = np.concatenate([np.zeros(8 * 16000), signals.voice(4)])
    soundfile.write(tmp_path / "long.wav", np.tile(audio, 5), 16000)
    (excerpt,) = comparison.cut_excerpts(corpus_of().held_out)
    assert excerpt.audio[:, 0] == pytest.approx(signals.voice(4), abs=1e-3)


def test_scores_are_those_of_the_decoded_audio(comparison, model, signals):
    import zimtohrli

    audio = signals.voice(2).astype(np.float32)[:, None]
    scores = comparison.score(model, [comparison.HeldOutClip(audio, 16000, 0)])
    data = melwire.encode(audio, 16000, bitrate=12)
    decoded = melwire.decode(data)[0]
    heard = (soxr.resample(x[:, 0], 16000, 48000) for x in (audio, decoded))
    assert scores.mos[0, 1] == pytest.approx(zimtohrli.mos_from_signals(*heard), abs=0.05)
    assert scores.kbps[0, 1] == pytest.approx(len(data) / 125 / 2, rel=0.05)


@pytest.mark.parametrize(
    ("gain", "spread", "bits", "files", "verdict"),
    [
        (0.05, 0.01, 1, 8, "training helped. new is better than old at 6, 12 and 24 kbps"),
        (-0.05, 0.01, 1, 8, "training made it worse"),
        ([0.05, 0, -0.05], 0.01, 1, 8, "mixed. new is better than old at 6 kbps a channel, and worse at 24"),
        (0.05, 0.2, 1, 8, "no clear difference"),
        (0.001, 0, 1, 8, "no clear difference"),
        (0.3 * np.log(1.2), 0, 1.2, 8, "no clear difference"),  # it only spent more
        (0, 0, 0.8, 8, "training helped"),
        (0.5, 0, 1, 2, "too little audio"),
    ],
)
def test_the_verdict_follows_the_scores_at_equal_bits(comparison, gain, spread, bits, files, verdict):
    kbps = np.tile(comparison.KBPS_A_CHANNEL, (files, 1)).astype(float)
    mos = 3.5 + 0.3 * np.log(kbps)
    scatter = spread * (-1.0) ** np.arange(files)[:, None]
    old, new = comparison.Scores(mos, kbps), comparison.Scores(mos + gain + scatter, kbps * bits)
    *_, last = comparison.compare(old, new, list(range(files)), "old", "new")
    assert last.startswith(f"Verdict: {verdict}")

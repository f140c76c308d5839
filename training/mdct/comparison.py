"""Whether training helped: two models side by side, on audio that training did not hear.

The judge is Zimtohrli, on the real codec's output. Rate control misses its aim by a few percent on a short
excerpt, so each score is moved along the curve of score against bits, to the bits that the old model spent.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr
import zimtohrli
from numpy.typing import NDArray

from ...codec.packets import MAX_RATE_HZ, MIN_RATE_HZ, CodecModel, EncoderSettings
from ...codec.types import Floats
from .corpus import Clip

KBPS_A_CHANNEL = (6, 12, 24)
JUDGE_RATE_HZ = 48_000
EXCERPT_S, SHORTEST_EXCERPT_S, MOST_EXCERPTS = 4, 0.25, 24
QUIETEST_EXCERPT = 0.01  # in amplitude, of its file's
FEWEST_SAMPLES = 4  # from which chance can be told
STANDARD_ERRORS, LEAST_SHARE_OF_BITS = 3, 0.01  # a change that is under either is no change


@dataclass(frozen=True)
class HeldOutClip:
    audio: Floats  # (sample, channel)
    rate_hz: int
    file: int


@dataclass(frozen=True)
class Scores:
    """One model's results. Each is (excerpt, bitrate)."""

    mos: NDArray[np.float64]
    kbps: NDArray[np.float64]  # a channel


def cut_excerpts(clips: list[Clip]) -> list[HeldOutClip]:
    """Take an equal share from each clip, evenly spread over the parts of it that are not silent."""
    excerpts = []
    for file, clip in enumerate(clips):
        if clip.seconds < SHORTEST_EXCERPT_S:
            continue
        parts = np.array_split(clip.samples, max(1, round(clip.seconds / EXCERPT_S)), 1)
        parts = [part for part in parts if part.std(dtype=np.float32) > QUIETEST_EXCERPT]
        count = min(len(parts), max(1, MOST_EXCERPTS // len(clips)))
        rate_hz = min(max(clip.rate_hz, MIN_RATE_HZ), MAX_RATE_HZ)
        for number in range(count):
            audio = parts[(2 * number + 1) * len(parts) // (2 * count)].T.astype(np.float32) * clip.level
            excerpts.append(HeldOutClip(soxr.resample(audio, clip.rate_hz, rate_hz), rate_hz, file))
    return excerpts


def _code_and_judge(model: CodecModel, excerpt: HeldOutClip, kbps: float) -> tuple[float, float]:
    samples, channels = excerpt.audio.shape
    encoder = model.packet_encoder(excerpt.rate_hz, channels, EncoderSettings(kbps * channels))
    packets, decoder = encoder.push(excerpt.audio) + encoder.flush(), model.packet_decoder(encoder.info)
    decoded = np.concatenate([decoder.push(packet).audio for packet in packets])
    sides = (soxr.resample(audio, excerpt.rate_hz, JUDGE_RATE_HZ).T for audio in (excerpt.audio, decoded))
    mos = float(np.mean(list(map(zimtohrli.mos_from_signals, *sides))))
    kilobits = max(1, sum(len(packet.payload) for packet in packets)) / 125
    return mos, kilobits * excerpt.rate_hz / samples / channels


def score(model: CodecModel, excerpts: list[HeldOutClip]) -> Scores:
    found = np.array([[_code_and_judge(model, part, kbps) for kbps in KBPS_A_CHANNEL] for part in excerpts])
    return Scores(found[..., 0], found[..., 1])


def _in_words(kbps: list[str]) -> str:
    return " and ".join(", ".join(kbps).rsplit(", ", 1)) + " kbps a channel"


def compare(old: Scores, new: Scores, files: list[int], old_name: str, new_name: str) -> Iterator[str]:
    """Yield a table and a verdict. `files` says which file each excerpt is from."""
    slopes = np.gradient(old.mos.mean(0), np.log(KBPS_A_CHANNEL)).clip(min=0)
    gains = new.mos - slopes * np.log(new.kbps / old.kbps) - old.mos
    if len(set(files)) >= FEWEST_SAMPLES:  # one file's excerpts agree by more than chance
        by_file = [np.equal(files, file) for file in set(files)]
        before, gains = (np.array([x[rows].mean(0) for rows in by_file]) for x in (old.mos, gains))
    else:
        before = old.mos
    enough = len(gains) >= FEWEST_SAMPLES
    chance = STANDARD_ERRORS * gains.std(0, ddof=1) / len(gains) ** 0.5 if enough else np.inf
    margins = np.maximum(chance, np.maximum(LEAST_SHARE_OF_BITS * slopes, 0.001))

    yield "Closeness to the held-out audio at equal bitrates (Zimtohrli, 1 to 5; higher is better):"
    old_width, new_width = max(5, len(old_name)), max(5, len(new_name))
    yield f"  kbps a channel  {old_name:>{old_width}}  {new_name:>{new_width}}  change"
    rates: dict[str, list[str]] = {"better": [], "worse": [], "within chance": []}
    for kbps, mos, gain, margin in zip(KBPS_A_CHANNEL, before.mean(0), gains.mean(0), margins, strict=True):
        result = "better" if gain > margin else "worse" if gain < -margin else "within chance"
        rates[result].append(str(kbps))
        row = f"  {kbps:14}  {mos:{old_width}.3f}  {mos + gain:{new_width}.3f}  {gain:+.3f}"
        yield f"{row}  {result}" if enough else row
    better, worse = _in_words(rates["better"]), _in_words(rates["worse"])
    if not enough:
        yield no_verdict(old_name)
    elif rates["better"] and rates["worse"]:
        yield f"Verdict: mixed. {new_name} is better than {old_name} at {better}, and worse at {worse}."
    elif rates["better"]:
        yield f"Verdict: training helped. {new_name} is better than {old_name} at {better}."
    elif rates["worse"]:
        yield f"Verdict: training made it worse at {worse}. Keep {old_name}, or train longer on more audio."
    else:
        yield f"Verdict: no clear difference. Keep {old_name}, or train longer on more audio."


def no_verdict(old_name: str) -> str:
    advice = f"Keep {old_name}, or train on 20 different recordings or more."
    return f"Verdict: too little audio was held out to tell. {advice}"

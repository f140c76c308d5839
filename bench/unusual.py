"""How many short sounds `unusual` finds in an hour of steady ones, in how many events, and at what cost.

python bench/unusual.py --steady RAIN.flac ENGINE.flac ... --short BARK.flac BELL.flac ... [--over-db 6]

Eight of the short sounds, of at most 3 s, are placed at random in each hour, `--over-db` above its level.
The steady sounds are at one level, and are either all mixed, or change every five minutes, or follow each
other at random. `melwire detect` scans each hour as a .mlw file.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
import timing

import melwire
from melwire.audio.open_audio import read_audio
from melwire.detect.event_formats import read_event_file

HOUR_S, SOUNDS, LONGEST_S, LEVEL, FADE_S = 3600, 8, 3, 0.02, 0.25
LAYOUTS = ("mixed", "changing", "shuffled")


def at_level(audio):
    return (audio * LEVEL / audio.std()).astype(np.float32)


def loudest_part(audio, rate_hz):
    """Its loudest LONGEST_S, without the quiet at either end."""
    power = np.square(audio[: len(audio) // (step := rate_hz // 20) * step]).reshape(-1, step).mean(axis=1)
    first = np.convolve(power, np.ones(min(len(power), 20 * LONGEST_S)), "valid").argmax()
    part = power[first : first + 20 * LONGEST_S]
    loud = first + np.flatnonzero(part > part.max() / 100)
    return audio[loud[0] * step : (loud[-1] + 1) * step]


def cross_faded(clips, samples, rate_hz):
    fade = np.sin(np.linspace(0, np.pi / 2, round(FADE_S * rate_hz), dtype=np.float32))
    audio, at = np.zeros(samples, np.float32), 0
    while at < samples:
        clip = next(clips).copy()
        clip[: len(fade)] *= fade if at else 1
        clip[-len(fade) :] *= fade[::-1]
        audio[at : at + len(clip)] += clip[: samples - at]
        at += len(clip) - len(fade)
    return audio


def scene(steady, short, layout, over_db, rate_hz, random):
    """Return an hour, and the start and end of each short sound in seconds."""

    def looped(clip, seconds):
        return cross_faded(itertools.repeat(clip), seconds * rate_hz, rate_hz)

    if layout == "mixed":
        audio = at_level(sum(looped(clip, HOUR_S) for clip in steady))
    else:
        order = (steady[random.integers(len(steady))] for _ in itertools.count())
        if layout == "changing":
            order = (looped(clip, 300) for clip in itertools.cycle(steady))
        audio = cross_faded(order, HOUR_S * rate_hz, rate_hz)
    spans_s = []
    for slot, number in enumerate(random.permutation(len(short))[:SOUNDS]):
        start_s = (slot + random.uniform(0.05, 0.95)) * HOUR_S / SOUNDS
        audio[round(start_s * rate_hz) :][: len(short[number])] += short[number] * 10 ** (over_db / 20)
        spans_s.append((start_s, start_s + len(short[number]) / rate_hz))
    return audio, spans_s


def found(events, spans_s):
    return sum(
        any(one.start_s < end_s and one.end_s > start_s for one in events) for start_s, end_s in spans_s
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--steady", nargs="+", required=True)
    parser.add_argument("--short", nargs="+", required=True)
    parser.add_argument("--over-db", type=float, default=6)
    parser.add_argument("--rate", type=int, default=32_000)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    args, random = parser.parse_args(), np.random.default_rng(0)
    steady, short = (
        [read_audio(path, args.rate)[0].mean(axis=1) for path in paths] for paths in (args.steady, args.short)
    )
    steady, short = list(map(at_level, steady)), [at_level(loudest_part(clip, args.rate)) for clip in short]
    timing.compile_sources()
    with tempfile.TemporaryDirectory() as scratch:
        coded, out = Path(scratch, "hour.mlw"), Path(scratch, "events.csv")
        for layout in args.layouts:
            audio, spans_s = scene(steady, short, layout, args.over_db, args.rate, random)
            coded.write_bytes(melwire.encode(audio, args.rate))
            cost = timing.cost(*timing.MELWIRE, "detect", coded, "--events", out, "--force")
            hits = found(events := read_event_file(out), spans_s)
            print(f"{layout}: {hits} of {len(spans_s)} in {len(events)} events, {cost.cpu_s:.1f} s of CPU")


if __name__ == "__main__":
    main()

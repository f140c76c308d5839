"""Write .mlw files with what they must decode to, or check that they do.

    python scripts/golden.py write DIR
    python scripts/golden.py check DIR

tests/golden was written so. Its folders are never changed: a new format version or model adds one.
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import soundfile

import melwire
from melwire.codec.container.reader import FileReader, Interval
from melwire.codec.mdct import _kernel
from melwire.codec.mdct import geometry as g
from melwire.codec.types import Floats
from melwire.models import model_for

LEAST_DB = 60
# (sample rate, channels, seconds, options)
CASES = {
    "narrow": (8_000, 1, 2.3, {"bitrate": 3, "tags": {"title": "Glissé"}}),
    "live": (16_000, 1, 1.2, {"bitrate": 12, "packet_ms": 20}),
    "lossy_link": (11_025, 3, 0.4, {"quality": 10, "packet_ms": 60, "independent": True}),
    "stereo": (48_000, 2, 0.5, {"bitrate": 48, "packet_ms": 200}),
    "machine": (32_000, 1, 0.6, {"bitrate": 12, "packet_ms": 100}),
}


def sound(rate_hz: int, channels: int, seconds: float) -> Floats:
    """A gliding buzz that moves across the channels, with a click and a stretch of silence."""
    time_s, random = np.arange(round(seconds * rate_hz)) / rate_hz, np.random.default_rng(rate_hz)
    phase = 2 * np.pi * (170 * time_s + 20 * np.sin(3 * time_s))
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 14))
    click = (time_s > 0.3) * np.exp(-200 * np.abs(time_s - 0.3))
    noise = (0.003 + 0.1 * click[:, None]) * random.standard_normal((len(time_s), channels))
    audio = 0.2 * np.cos(2 * time_s[:, None] - np.arange(channels)) * np.asarray(buzz)[:, None] + noise
    audio[(time_s > 0.1) & (time_s < 0.18)] = 0
    return audio.astype(np.float32)


def machine(rate_hz: int, channels: int, seconds: float) -> Floats:
    """A beep and then a rattle, for the peak and impact tools."""
    time_s = np.arange(round(seconds * rate_hz))[:, None] / rate_hz
    since_s = time_s % (1 / 91)
    rattle = np.exp(-since_s / 5e-4) * np.sin(2 * np.pi * 6100 * since_s)
    noise = np.random.default_rng(rate_hz).normal(0, 0.003, (len(time_s), channels))
    return (0.3 * np.where(time_s < 0.2, np.sin(2 * np.pi * 2900 * time_s), rattle) + noise).astype(
        np.float32
    )


def integers(data: bytes) -> dict[str, str]:
    """Hash every latent, and every bin's symbol and scale."""
    reader, latents, symbols = FileReader(), hashlib.sha256(), hashlib.sha256()
    header, *events = reader.push(data) + reader.flush()
    info = header.info
    bins = min(info.frame_samples, g.MAX_BINS)
    coder = _kernel.Coder(model_for(info).library, info.channels, bins, info.packet_frames)
    for packet in (packet for event in events if isinstance(event, Interval) for packet in event.packets):
        if packet.sync:
            coder.reset()
        _, _, records, *parts, _ = coder.parse(packet.payload, info.frames_in(packet.tail_samples))
        sounding = np.frombuffer(records, "<i2")[g.LEVEL :: g.RECORD] > 0
        latents.update(records)
        for part in parts:
            symbols.update(np.frombuffer(part, "<i4").reshape(-1, bins)[sounding].tobytes())
    return {"latents": latents.hexdigest(), "symbols": symbols.hexdigest()}


def write(folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, (rate_hz, channels, seconds, options) in CASES.items():
        audio = (machine if name == "machine" else sound)(rate_hz, channels, seconds)
        data = melwire.encode(audio, rate_hz, **options)
        (folder / f"{name}.mlw").write_bytes(data)
        (folder / f"{name}.json").write_text(json.dumps(integers(data), indent=2) + "\n")
        soundfile.write(folder / f"{name}.flac", melwire.decode(data)[0], rate_hz, "PCM_16")


def check(folder: Path) -> bool:
    results = []
    for path in sorted(folder.rglob("*.mlw")):
        data, (wanted, wanted_hz) = (
            path.read_bytes(),
            soundfile.read(path.with_suffix(".flac"), always_2d=True),
        )
        exact = integers(data) == json.loads(path.with_suffix(".json").read_text())
        found, found_hz = melwire.decode(data)
        fits = (found.shape, found_hz) == (wanted.shape, wanted_hz)
        within_db = 10 * np.log10(np.sum(wanted**2) / np.sum((wanted - found) ** 2)) if fits else 0
        print(f"{path.name}: integers {'identical' if exact else 'DIFFER'}, audio within {within_db:.0f} dB")
        results.append(exact and within_db >= LEAST_DB)
    return bool(results) and all(results)


if __name__ == "__main__":
    match sys.argv[1:]:
        case "write", folder:
            write(Path(folder))
        case "check", folder:
            sys.exit(not check(Path(folder)))
        case _:
            sys.exit(__doc__)

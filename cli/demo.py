"""melwire demo"""

import argparse
import time
from pathlib import Path

import numpy as np

from ..audio.open_audio import open_audio
from ..audio.source import ByteSource
from ..codec.packets import EncoderSettings
from ..config.monitor import MonitorSettings
from ..files.decode_file import Decoding
from ..files.decoded_file import DecodedFile
from ..files.encode_file import Encoding
from ..models import ModelChoice
from .charts import Panel, save_panels
from .flags import add_settings, chosen_model, read_settings
from .live_demo import run_live, run_monitor

CLIP = Path(__file__).with_name("demo_clip") / "speech.flac"
BITRATES_KBPS = (3, 6, 12)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="melwire-demo", metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--monitor", action="store_true", help="show the monitor, with simulated nodes")
    parser.add_argument("--port", type=int, default=MonitorSettings().port, help="default: %(default)s")
    add_settings(parser, "demo")


def _audio_panel(title: str, path: Path) -> Panel:
    with open_audio(path) as reader:
        return Panel.of_audio(title, reader.read(60 * reader.sample_rate), reader.sample_rate)


def _frames_panel(title: str, path: Path, model: ModelChoice) -> Panel:
    with ByteSource.open(path) as source:
        decoded = DecodedFile(source, model, "frames")
        frames = np.concatenate([packet.frames for packet in decoded])
    shown = decoded.model.band_centres_hz < decoded.info.sample_rate / 2
    return Panel.of_frames(
        title, frames[..., shown], decoded.model.band_centres_hz[shown], decoded.duration_s
    )


def _round_trip(kbps: int, coded: Path, decoded: Path, model: ModelChoice) -> tuple[float, float, float]:
    """Return the clip's duration, and how long encoding and decoding took, in seconds."""
    started_s = time.perf_counter()
    report = Encoding(EncoderSettings(kbps), model=model)(CLIP, coded, force=True)
    encoded_s = time.perf_counter()
    Decoding(model=model)(coded, decoded, force=True)
    return report.duration_s, encoded_s - started_s, time.perf_counter() - encoded_s


def run(args: argparse.Namespace) -> int:
    model = chosen_model(read_settings("demo", args))
    if args.monitor:
        return run_monitor(CLIP, args.port, model)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "original.flac").write_bytes(CLIP.read_bytes())
    print(
        f"A line of Sense and Sensibility (LibriVox, public domain): {CLIP.stat().st_size:,} bytes as FLAC\n"
    )
    print(" kbps   bytes  encoding  decoding")
    panels = [_audio_panel("Original", CLIP)]
    for kbps in BITRATES_KBPS:
        coded, decoded = args.out / f"{kbps}kbps.mlw", args.out / f"{kbps}kbps.wav"
        if len(panels) == 1:
            _round_trip(kbps, coded, decoded, model)  # so that loading the model is not timed
        duration_s, encoding_s, decoding_s = _round_trip(kbps, coded, decoded, model)
        size = coded.stat().st_size
        print(
            f"{size / duration_s / 125:5.1f} {size:7,} "
            f"{duration_s / encoding_s:8.0f}x {duration_s / decoding_s:8.0f}x real time"
        )
        panels.append(_audio_panel(f"Decoded from {kbps} kbps", decoded))
    panels.append(_frames_panel(f"Frames from the base layer of {coded.name}", coded, model))
    save_panels(args.out / "spectrograms.png", panels, force=True)
    print(f"\nThe audio and spectrograms.png are in {args.out}")
    run_live(CLIP, args.out, model)
    return 0

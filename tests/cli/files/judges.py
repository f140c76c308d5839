"""What ffprobe, ffmpeg and metaflac find in a file, so that no test of metadata rests on our own readers."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ...audio.conftest import _require

TECHNICAL_TAGS = {"encoder", "duration", "major_brand", "minor_version", "compatible_brands", "handler_name"}
TECHNICAL_TAGS |= {"vendor_id", "language", "waveformatextensible_channel_mask"}


@pytest.fixture(autouse=True)
def require_judges():
    for tool in ("ffmpeg", "ffprobe", "metaflac"):
        _require(shutil.which(tool), tool)


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL, stdout=-1).stdout


def ffmpeg(*arguments):
    return run("ffmpeg", "-v", "error", *arguments)


def picture(random, file_format="png"):
    pixels = random.integers(0, 256, (random.integers(2, 200), 160, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), file_format)
    return file.getvalue()


def judged(path):
    """Return what ffprobe finds in a file, and the audio that ffmpeg decodes from it."""
    report = json.loads(run("ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_streams",
                            "-show_chapters", path))  # fmt: skip
    (track,) = (stream for stream in report["streams"] if stream["codec_type"] == "audio")
    covers = [stream for stream in report["streams"] if stream["disposition"]["attached_pic"]]
    outputs = [word for s in covers for word in ("-map", f"0:{s['index']}", "-c", "copy", "-f", "image2pipe",
                                                 f"{path}.{s['index']}")]  # fmt: skip
    data = ffmpeg("-i", path, "-map", "0:a", "-f", "f32le", "-", *outputs)
    tags = {
        name.lower(): text
        for entry in (track, report["format"])
        for name, text in entry.get("tags", {}).items()
    }
    facts = {
        "rate": int(track["sample_rate"]),
        "layout": track["channels"] if track["channels"] <= 2 else track.get("channel_layout"),
        "depth": (track["sample_fmt"][:3], int(track.get("bits_per_raw_sample") or track["bits_per_sample"])),
        "tags": {name: text for name, text in tags.items() if name not in TECHNICAL_TAGS},
        "pictures": [Path(f"{path}.{stream['index']}").read_bytes() for stream in covers],
        "roles": [stream.get("tags", {}).get("comment") for stream in covers],
        "chapters": [
            (round(float(c["start_time"]), 3), c.get("tags", {}).get("title")) for c in report["chapters"]
        ],
    }
    return facts, np.frombuffer(data, "<f4").reshape(-1, track["channels"])


def levels_db(audio):
    return 10 * np.log10(np.mean(audio.astype(float) ** 2, axis=0) + 1e-30)


def comments(path):
    lines = run("metaflac", "--no-utf8-convert", "--export-tags-to=-", path).decode().splitlines()
    pairs = [(name.lower(), value) for name, _, value in (line.partition("=") for line in lines)]
    return [pair for pair in pairs if pair[0] not in TECHNICAL_TAGS]

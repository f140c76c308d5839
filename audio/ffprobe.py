"""What ffmpeg's tools can say of a file without handing over its audio."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..codec.attachments import FRONT_COVER, Chapter, Picture
from ..codec.errors import InputError
from . import chapters, further_tracks, pictures
from .speakers import NO_SPEAKERS
from .tags import CHANNEL_MASK, Metadata, usual_name

# A playlist posing as audio must not make ffmpeg reach the network.
LOCAL_ONLY = ["-protocol_whitelist", "file,pipe"]
LOG_OPTIONS = ["-nostdin", "-hide_banner", "-nostats", "-v", "level+verbose"]
_WITHOUT_LENGTH = ("mpegts", "mpeg")  # their timestamps may jump
_OF_CHANGING_FORMAT = (*_WITHOUT_LENGTH, "aac", "loas", "ac3", "eac3", "mp3", "flv")
_GAPLESS = re.compile(r"(?i)\s*[0-9a-f]{8} ([0-9a-f]{8}) [0-9a-f]{8} ([0-9a-f]{16})")
_COUNTING_RATE_HZ = 8000
_LOSSLESS = re.compile(r"pcm_.*|alac|flac|wavpack|ape|tta|tak|truehd|mlp|shorten|wmalossless|mp4als")
_SAMPLE_FORMATS = {"u8": "u8", "s16": "s16", "s32": "s32", "flt": "f32", "dbl": "f64"}


def file_url(path: str) -> str:
    """The prefix keeps a name with a colon or a leading dash from meaning anything else."""
    return f"file:{path}"


@dataclass(frozen=True)
class Probe:
    metadata: Metadata
    stated_s: float  # 0 if unknown
    format_may_change: bool
    gapless: range | None  # the decoded samples that are not padding, as iTunes states them


def probe(path: str) -> Probe:
    url = file_url(path)
    program = shutil.which("ffprobe")
    if program is None:
        raise InputError("ffprobe, which checks that ffmpeg reads all of a file, is not on PATH; add it")
    shown = ["-show_format", "-show_streams", "-show_chapters"]
    output = subprocess.run(
        [program, "-v", "error", *LOCAL_ONLY, "-of", "json", *shown, url],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    ).stdout
    report = json.loads(output.decode(errors="replace") or "{}")
    streams, container, found = report.get("streams", []), report.get("format", {}), Metadata()
    track: dict[str, Any] = next((stream for stream in streams if stream.get("codec_type") == "audio"), {})
    further = []
    for stream in streams:
        kind = stream.get("codec_type")
        if stream.get("disposition", {}).get("attached_pic"):
            found.add_picture(_picture(url, stream))
        elif stream is not track and not (kind == "data" and report.get("chapters")):  # MP4's titles
            found.leave_out(
                "video" if kind == "video" else further_tracks.NAMES.get(kind, f"{kind or 'other'} tracks")
            )
            further += [stream] * (kind in further_tracks.NAMES)
    if further:
        found.further_tracks = further_tracks.FurtherTracks(path, [*LOCAL_ONLY, "-i", url], further)
    for name, value in [*track.get("tags", {}).items(), *container.get("tags", {}).items()]:
        if value != "und":
            found.add(name, value)
    if track.get("channels", 0) > 2 and track.get("channel_layout", "unknown") == "unknown":
        found.tags.setdefault(CHANNEL_MASK, NO_SPEAKERS)  # or ffmpeg would guess one
    format_name = container.get("format_name", "")
    if "mp4" not in format_name:  # whose items `mp4.complete_tags` reads
        _separate_values(path, found)
    found.chapters = chapters.in_order(map(_chapter, report.get("chapters", [])))
    found.sample_format = _sample_format(track)
    fields = _GAPLESS.match(container.get("tags", {}).get("iTunSMPB", ""))
    gapless = range(start := int(fields[1], 16), start + int(fields[2], 16)) if fields else None
    stated_s = (
        0.0 if format_name in _WITHOUT_LENGTH else _stated_s(track, container if len(streams) == 1 else {})
    )
    return Probe(found, stated_s, format_name in _OF_CHANGING_FORMAT, gapless)


def _lowered_tags(entry: dict[str, Any]) -> dict[str, str]:
    return {name.lower(): value for name, value in entry.get("tags", {}).items()}


def _picture(url: str, stream: dict[str, Any]) -> Picture | None:
    copying = ["-map", f"0:{stream['index']}", "-c", "copy", "-f", "image2pipe", "pipe:1"]
    command = ["ffmpeg", "-nostdin", "-v", "quiet", *LOCAL_ONLY, "-i", url, *copying]
    data, tags = (
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout,
        _lowered_tags(stream),
    )
    role = pictures.ROLES.index(tags["comment"]) if tags.get("comment") in pictures.ROLES else FRONT_COVER
    return pictures.found_picture(data, role, tags.get("title", "")) if data else None


def _chapter(entry: dict[str, Any]) -> Chapter:
    start_s, end_s = (max(0.0, float(entry.get(name, 0))) for name in ("start_time", "end_time"))
    return Chapter(start_s, _lowered_tags(entry).get("title", ""), end_s if end_s > start_s else None)


def _sample_format(track: dict[str, Any]) -> str | None:
    if not _LOSSLESS.fullmatch(track.get("codec_name", "")):
        return None
    decoded = _SAMPLE_FORMATS.get(track.get("sample_fmt", "").removesuffix("p"))
    return "s24" if decoded == "s32" and 0 < int(track.get("bits_per_raw_sample", 0)) <= 24 else decoded


def _separate_values(path: str, found: Metadata) -> None:
    """Of a tag's several values, ffprobe gives one, or joins them. tinytag gives each."""
    from tinytag import TinyTag, TinyTagException

    try:
        with Path(path).open("rb") as file:  # so that it goes by the content, and not the name
            fields = TinyTag.get(file_obj=file, duration=False).as_dict()
    except TinyTagException:  # a format that it does not know
        return
    for field, values in fields.items():
        if isinstance(values, list) and len(values) > 1:
            shown = (*values, ";".join(values))
            name = usual_name(field)
            if name not in found.tags:  # the two have different names for some
                name = next((other for other, text in found.tags.items() if text in shown), name)
            found.tags.pop(name, None)
            for value in values:
                found.add(name, value)


def _stated_s(track: dict[str, Any], container: dict[str, Any]) -> float:
    text = track.get("duration") or track.get("tags", {}).get("DURATION") or container.get("duration", "")
    if not re.fullmatch(r"([0-9]+:){0,2}[0-9]+(\.[0-9]*)?", text):
        return 0.0
    end_s = sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))
    return end_s - max(0.0, float(track.get("start_time", 0)))


def formats_in(log: str) -> set[tuple[int, int]]:
    """Return each sample rate and channel count that ffmpeg set its filters up for."""
    found = re.findall(r"\] tb:\S+ samplefmt:\S+ samplerate:(\d+) chlayout:(\S+)", log)
    return {(int(rate), _channel_count(layout)) for rate, layout in found}


def _channel_count(layout: str) -> int:
    if layout.startswith("0x"):
        return int(layout, 16).bit_count()
    named = {"mono": 1, "stereo": 2, "quad": 4}.get(layout.partition("(")[0])
    return named or sum(map(int, re.findall(r"\d+", layout))) or layout.count("+") + 1


def scan_formats(program: str, url: str) -> set[tuple[int, int]]:
    """Decode a whole file to learn its formats."""
    command = [program, *LOG_OPTIONS, *LOCAL_ONLY, "-i", url, "-map", "0:a:0", "-f", "null", "-"]
    log = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stderr
    return formats_in(log.decode(errors="replace"))


def decoded_duration_s(path: str) -> float | None:
    """Return how much audio ffmpeg decodes from a file, as a second opinion, or None without ffmpeg."""
    program = shutil.which("ffmpeg")
    if program is None:
        return None
    as_bytes = ["-map", "0:a:0", "-ac", "1", "-ar", str(_COUNTING_RATE_HZ), "-f", "u8", "pipe:1"]
    command = [program, "-nostdin", "-v", "quiet", *LOCAL_ONLY, "-i", file_url(path), *as_bytes]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout
        return sum(map(len, iter(partial(process.stdout.read, 1 << 16), b""))) / _COUNTING_RATE_HZ

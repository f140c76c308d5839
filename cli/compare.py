"""`melwire compare`."""

import argparse
import contextlib
import math
from pathlib import Path
from typing import Any

from ..codec.errors import InputError
from ..config.wording import as_flags
from ..files.comparing import Compared, Comparison, compare
from ..storage.atomic import create_file, refuse_same_file
from .charts import Panel, write_panels
from .flags import add_settings, chosen_model, read_settings
from .progress import EXIT_DAMAGED, clock, print_fields, print_json, say, size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="the reference: audio or .mlw")
    parser.add_argument("second", metavar="B", help="audio or .mlw")
    picture = parser.add_mutually_exclusive_group()
    picture.add_argument("-o", "--picture", metavar="PNG", help="default: A-vs-B.png in this folder")
    picture.add_argument("--no-picture", action="store_true", help="only measure")
    parser.add_argument("-f", "--force", action="store_true", help="replace an existing picture")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_settings(parser, "compare")


def _kbps(recording: Compared) -> float:
    return recording.size_bytes / 125 / recording.duration_s if recording.samples else 0.0


def _describe(recording: Compared) -> str:
    shape = f"{clock(recording.duration_s)}, {recording.sample_rate} Hz, {recording.channels} ch"
    return f"{recording.name}: {size(recording.size_bytes)}, {_kbps(recording):.1f} kbps, {shape}"


def _facts(result: Comparison, picture: str | None) -> dict[str, Any]:
    def side(recording: Compared) -> dict[str, Any]:
        return {
            "file": recording.name,
            "bytes": recording.size_bytes,
            "bitrate_kbps": round(_kbps(recording), 3),
            "samples": recording.samples,
            "sample_rate": recording.sample_rate,
            "channels": recording.channels,
        }

    snr_db = result.distance.snr_db
    return {
        "a": side(result.first),
        "b": side(result.second),
        "size_ratio": result.second.size_bytes / result.first.size_bytes,
        "snr_db": round(snr_db, 3) if math.isfinite(snr_db) else None,
        "log_spectral_distance_db": round(result.distance.log_spectral_db, 3),
        "peak_error": result.distance.peak_error,
        "notes": result.notes,
        "picture": picture,
    }


def _lines(result: Comparison, picture: str | None) -> list[tuple[str, str]]:
    distance = result.distance
    return [
        ("A", _describe(result.first)),
        ("B", _describe(result.second)),
        ("size", f"B is {result.second.size_bytes / result.first.size_bytes:.1%} of A"),
        (
            "signal-to-noise ratio",
            f"{distance.snr_db:.1f} dB" if distance.peak_error else "no sample differs",
        ),
        ("log-spectral distance", f"{distance.log_spectral_db:.2f} dB"),
        ("largest error", f"{distance.peak_error:.3g} of full scale"),
        *(("note", note) for note in result.notes),
        *([("picture", picture)] if picture else []),
    ]


def _picture_name(args: argparse.Namespace) -> str | None:
    if args.no_picture:
        return None
    first, second = ("stdin" if name == "-" else Path(name).name[-60:] for name in (args.first, args.second))
    name: str = args.picture or f"{first}-vs-{second}.png"
    if not name.lower().endswith(".png"):
        raise InputError(f"the picture is a PNG file; end {name} in .png")
    for source in (args.first, args.second):
        refuse_same_file(source, name)
    return name


def run(args: argparse.Namespace) -> int:
    picture = _picture_name(args)
    with create_file(picture, force=args.force) if picture else contextlib.nullcontext() as file:
        result = compare(
            args.first,
            args.second,
            chosen_model(read_settings("compare", args), strict=args.model is not None),
        )
        if file:
            panels = [
                Panel(f"A: {_describe(result.first)}", result.distance.first),
                Panel(f"B: {_describe(result.second)}", result.distance.second),
                Panel("B minus A", result.distance.difference, is_difference=True),
            ]
            write_panels(file, panels)
    for recording in (result.first, result.second):
        for warning in recording.warnings:
            say(f"melwire: {recording.name}: {as_flags(warning)}")
    if args.json:
        print_json(_facts(result, picture))
    else:
        print_fields(_lines(result, picture))
    return EXIT_DAMAGED if result.first.damaged or result.second.damaged else 0

"""`melwire info`."""

import argparse
import math
from typing import Any

from ..audio import chunks, recorders, start_time
from ..codec.container.layout import EXTENDED_VERSION
from ..codec.packets import FORMAT_VERSION
from ..files.findings import describe_span
from ..files.inspecting import Contents, inspect
from ..files.ultrasound import CODED_BAND_HZ
from .flags import add_settings, chosen_model, read_settings
from .listing import metadata_facts, metadata_lines
from .progress import EXIT_DAMAGED, clock, naming, print_fields, print_json, size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .mlw file, or - for stdin")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_settings(parser, "info")


def _recorder_facts(tags: dict[str, str], name: str, sample_rate: int) -> dict[str, Any]:
    start, position = start_time.stated_start(tags, name, sample_rate), recorders.position(tags)
    problem = start and start_time.why_implausible(start, is_given=bool(start_time.given_start(tags)))
    samples = recorders.time_reference(tags)
    kept = chunks.split(tags)[1]
    return {
        "start_time": start and start.isoformat(),
        "start_time_problem": problem or None,
        "time_reference_s": None if samples is None else samples / sample_rate,
        "position": position and {"latitude": position[0], "longitude": position[1]},
        "guano": recorders.guano_fields(tags),
        "chunks": [{"id": chunk.name, "bytes": len(chunk.body)} for chunk in kept],
    }


def _recorder_lines(facts: dict[str, Any]) -> list[tuple[str, str]]:
    place, reference_s = facts["position"], facts["time_reference_s"]
    lines = [
        ("start time", facts["start_time"]),
        ("  in doubt", facts["start_time_problem"] and f"it {facts['start_time_problem']}"),
        ("time reference", reference_s is not None and f"{clock(reference_s)} after midnight"),
        ("position", place and f"latitude {place['latitude']}, longitude {place['longitude']}"),
        ("WAV chunks", ", ".join(f"{chunk['id']} ({size(chunk['bytes'])})" for chunk in facts["chunks"])),
        *((f"GUANO {name}", value) for name, value in facts["guano"].items() if name != "GUANO|Version"),
    ]
    return [(name, value) for name, value in lines if value]


def _facts(contents: Contents, name: str) -> dict[str, Any]:
    header, info, model = contents.header, contents.header.info, contents.model
    coded_bytes = contents.file_bytes - header.attachment_bytes

    def kbps(count_bytes: float) -> float:
        return round(count_bytes / 125 / contents.duration_s, 3) if contents.samples else 0.0

    highest_hz = min(CODED_BAND_HZ, model.band_centres_hz[-1] if model else CODED_BAND_HZ)
    return {
        "format_version": header.version or (EXTENDED_VERSION if info.full_band else FORMAT_VERSION),
        "samples": contents.samples,
        "sample_rate": info.sample_rate,
        "channels": info.channels,
        "sample_format": header.attachments.sample_format,
        "duration_s": contents.duration_s,
        "bandwidth_hz": int(min(info.sample_rate / 2, math.inf if info.full_band else highest_hz)),
        "model": model.name if model else None,
        "model_id": info.model_id.hex(),
        "packet_ms": info.packet_ms,
        "independent": info.independent,
        "bytes": contents.file_bytes,
        "attachment_bytes": header.attachment_bytes,
        "bitrate_kbps": kbps(coded_bytes),
        "base_kbps": kbps(contents.base_bytes) if model else None,
        "detail_kbps": kbps(contents.payload_bytes - contents.base_bytes) if model else None,
        "container_kbps": kbps(coded_bytes - contents.payload_bytes),
        **metadata_facts(header),
        **_recorder_facts(contents.header.tags, name, info.sample_rate),
        "gaps_s": contents.gaps_s,
        "damage": [finding._asdict() for finding in contents.findings],
    }


def _lines(facts: dict[str, Any], contents: Contents) -> list[tuple[str, str]]:
    rate = f"{facts['sample_rate']} Hz"
    if facts["bandwidth_hz"] < facts["sample_rate"] // 2:
        rate += f" (nothing above {facts['bandwidth_hz'] / 1000:g} kHz is coded)"
    name = facts["model"] or "unknown; give its pack with --model to measure the layers"
    attached = f", of which {size(facts['attachment_bytes'])} are pictures and chapters"
    layers = [(f"  {layer}", facts[f"{layer}_kbps"]) for layer in ("base", "detail", "container")]
    return [
        ("duration", clock(facts["duration_s"])),
        ("samples", str(facts["samples"])),
        ("sample rate", rate),
        ("channels", str(facts["channels"])),
        *[("source's samples", facts["sample_format"])] * bool(facts["sample_format"]),
        ("model", f"{name} ({facts['model_id']})"),
        ("packets", f"{facts['packet_ms']} ms" + ", independent" * facts["independent"]),
        ("size", size(facts["bytes"]) + attached * bool(facts["attachment_bytes"])),
        ("bitrate", f"{facts['bitrate_kbps']:.2f} kbps"),
        *((layer, f"{kbps:.2f} kbps") for layer, kbps in layers if kbps is not None),
        *_recorder_lines(facts),
        *metadata_lines(contents.header),
        *(("gap", describe_span(*gap_s)) for gap_s in contents.gaps_s),
        *(("damage", str(finding)) for finding in contents.findings),
    ]


def run(args: argparse.Namespace) -> int:
    with naming(args.file):
        contents = inspect(
            args.file, chosen_model(read_settings("info", args), strict=args.model is not None)
        )
    facts = _facts(contents, args.file)
    if args.json:
        print_json(facts)
    else:
        print_fields(_lines(facts, contents))
    return EXIT_DAMAGED if contents.damage else 0

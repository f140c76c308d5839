"""The fields that recorders write into WAV chunks: GUANO, Wildlife Acoustics' wamd, bext and iXML."""

import re
import struct
from collections.abc import Iterator, Mapping

from .chunks import body_of
from .tags import decode_text

WAMD_TIME, WAMD_SLOWDOWN, _WAMD_POSITIONS = 0x05, 0x0F, (0x06, 0x14)
BEXT_TIME_TAGS = ("origination_date", "origination_time", "time_reference")
_BEXT_BYTES, _BEXT_REFERENCE = 602, slice(338, 346)  # EBU Tech 3285
_BEXT_TEXTS = {
    "description": slice(0, 256),
    "originator": slice(256, 288),
    "originator_reference": slice(288, 320),
    "origination_date": slice(320, 330),
    "origination_time": slice(330, 338),
}
_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?)\s*,?\s*([NSEW]?)"


def guano_fields(tags: Mapping[str, str]) -> dict[str, str]:
    lines = body_of(tags, "guan").decode(errors="replace").replace("\0", "").split("\n")
    fields = (line.partition(":") for line in lines)
    return {name.strip(): value.strip() for name, colon, value in fields if colon}


def wamd_records(body: bytes) -> Iterator[tuple[int, slice]]:
    """Yield each record's type, and where its value lies."""
    at = 0
    while at + 6 <= len(body):
        kind, size = struct.unpack_from("<HI", body, at)
        yield kind, slice(at + 6, at + 6 + size)
        at += 6 + size


def wamd_text(tags: Mapping[str, str], *kinds: int) -> str:
    body = body_of(tags, "wamd")
    values = (body[place] for kind, place in wamd_records(body) if kind in kinds)
    return next(values, b"").decode(errors="replace").strip("\0 ")


def slowdown(tags: Mapping[str, str]) -> float:
    """Return how many times slower than the clock a time-expanded bat recording plays, or 1."""
    if re.fullmatch(r"[0-9]{1,3}(\.[0-9]*)?", factor := guano_fields(tags).get("TE", "")):
        return max(1.0, float(factor))
    body = body_of(tags, "wamd")
    stated = (body[place][:2] for kind, place in wamd_records(body) if kind == WAMD_SLOWDOWN)
    return float(max(1, int.from_bytes(next(stated, b""), "little")))


def bext_tags(body: bytes) -> dict[str, str]:
    tags = {name: decode_text(body[place].partition(b"\0")[0]).strip() for name, place in _BEXT_TEXTS.items()}
    tags["time_reference"] = str(int.from_bytes(body[_BEXT_REFERENCE], "little") or "")
    return {name: value for name, value in tags.items() if value}


def time_reference(tags: Mapping[str, str]) -> int | None:
    """Return bext's count of samples since midnight."""
    text = tags.get("time_reference", "")
    return int(text) if re.fullmatch("[0-9]{1,19}", text) else None


def bext_with(body: bytes | None, tags: Mapping[str, str]) -> bytes:
    """Return `body` with the times that `tags` give, or without a body, a chunk of all their fields."""
    old = bext_tags(body or b"")
    changed = [
        name
        for name in (BEXT_TIME_TAGS if body else (*_BEXT_TEXTS, "time_reference"))
        if name in tags and tags[name] != old.get(name)
    ]
    new = bytearray((body or b"").ljust(_BEXT_BYTES if changed else 0, b"\0"))
    for name in changed:
        if place := _BEXT_TEXTS.get(name):
            size = place.stop - place.start
            new[place] = tags[name].encode(errors="replace")[:size].ljust(size, b"\0")
        elif (samples := time_reference(tags)) is not None:
            new[_BEXT_REFERENCE] = samples.to_bytes(8, "little")
    return bytes(new)


def ixml_field(body: bytes, name: str) -> str:
    found = re.search(rb"<%s>([^<]*)<" % name.encode(), body)
    return found[1].decode(errors="replace").strip() if found else ""


def position(tags: Mapping[str, str]) -> tuple[float, float] | None:
    """Return the latitude and longitude, in degrees north and east."""
    for text in (
        guano_fields(tags).get("Loc Position", ""),
        wamd_text(tags, *_WAMD_POSITIONS).partition(",")[2],  # after the datum
        ixml_field(body_of(tags, "iXML"), "LOCATION_GPS"),
    ):
        if len(found := re.findall(_DEGREES, text)) >= 2:
            north, east = (-abs(float(n)) if side in ("S", "W") else float(n) for n, side in found[:2])
            return north, east
    return None

"""Metadata made to fit a part of a recording, or another sample rate."""

import contextlib
import re
import struct
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from . import chunks, recorders, start_time
from .tags import Metadata

SLOWED_TAG = "time_expansion"  # of audio that was slowed down by this factor, and is now in real time

_DAY_S = 86_400
_BEGIN_TAG, _END_TAG = start_time.FRONTIER_TAGS
_GUANO_TAG = chunks.PREFIX + "guan"
# These count samples in ways that are not followed here, so they would be wrong.
_UNADJUSTABLE = {b"smpl": "loop points", b"plst": "the playlist chunk", b"levl": "the peak envelope"}


class Cut(NamedTuple):
    """How the output differs from the recording that the metadata describes."""

    from_hz: int
    to_hz: int
    start_s: float = 0.0
    duration_s: float | None = None

    def sample(self, old: int) -> int:
        return round((old - self.start_s * self.from_hz) * self.to_hz / self.from_hz)

    def since_midnight(self, old: int, counted_hz: int) -> int:
        """Move a count of samples at `counted_hz`, which changes in step with the audio's rate."""
        count = old + self.start_s * counted_hz
        count %= _DAY_S * counted_hz if old < _DAY_S * counted_hz else 1 << 53
        return round(count * self.to_hz / self.from_hz)


def retimed(tags: Mapping[str, str], cut: Cut) -> Metadata:
    if cut == Cut(cut.from_hz, cut.from_hz):
        return Metadata(dict(tags))
    clock_s = cut.start_s / recorders.slowdown(tags)
    result = Metadata(_retimed_text(tags, cut, clock_s))
    for name, value in tags.items():
        if (chunk := chunks.from_tag(name, value)) and chunk.id in _UNADJUSTABLE:
            del result.tags[name]
            result.leave_out(_UNADJUSTABLE[chunk.id])
        elif chunk and (adjust := _ADJUSTERS.get(chunk.name)):
            result.tags[name] = chunk._replace(body=adjust(chunk.body, cut, clock_s)).as_value()
    if cut.duration_s is not None and tags.keys() >= {_BEGIN_TAG, _END_TAG}:
        result.tags[_END_TAG] = min(tags[_END_TAG], _later(result.tags[_BEGIN_TAG], cut.duration_s))
    result.tags |= _exact_start(tags, result.tags, cut, clock_s)
    return result


def clock_moved(tags: Mapping[str, str], seconds: float, sample_rate: int) -> dict[str, str]:
    """Return the tags of the same audio, as if the recorder's clock had been `seconds` later."""
    cut = Cut(sample_rate, sample_rate, seconds)
    new = _retimed_text(tags, cut, seconds)
    if _END_TAG in tags:
        new[_END_TAG] = _later(tags[_END_TAG], seconds)
    for name, value in tags.items():
        if (chunk := chunks.from_tag(name, value)) and (move := _CLOCK_MOVERS.get(chunk.name)):
            new[name] = chunk._replace(body=move(chunk.body, cut, seconds)).as_value()
    return new | _exact_start(tags, new, cut, seconds)


def _exact_start(old: Mapping[str, str], new: Mapping[str, str], cut: Cut, clock_s: float) -> dict[str, str]:
    """Return the tag that is needed where the recorder's own field has only whole seconds."""
    if start := start_time.stated_start(old, sample_rate=cut.from_hz):
        start += timedelta(seconds=clock_s)
        shown = start_time.stated_start(new, sample_rate=cut.to_hz)
        if shown is None or abs(shown.replace(tzinfo=start.tzinfo) - start) > timedelta(milliseconds=1):
            return {start_time.START_TAG: start.isoformat()}
    return {}


def with_start_time(tags: Mapping[str, str], when: datetime, sample_rate: int) -> dict[str, str]:
    """Return the tags for a part that starts at `when`, which has a zone. GUANO is added if there is none."""
    start = start_time.start_time(tags, sample_rate=sample_rate)
    offset_s = (when - start).total_seconds() if start else 0.0
    new = retimed(tags, Cut(sample_rate, sample_rate, offset_s * recorders.slowdown(tags))).tags
    new |= {
        name: when.isoformat()
        for name in start_time.START_TAGS
        if name in new or name == start_time.START_TAG
    }
    if not chunks.body_of(new, "guan"):
        guano = f"GUANO|Version: 1.0\nTimestamp: {when.isoformat()}\n".encode()
        chunks.Chunk(b"guan", guano + b" " * (len(guano) % 2), after_audio=True).add_to(new)
    return new


def for_export(
    tags: Mapping[str, str], when: datetime, sample_rate: int, samples: int, *, with_guano: bool = True
) -> tuple[dict[str, str], int]:
    """Return the tags and the rate for a file of `samples` from `when`, which are in real time at that rate.

    A bat recording is slowed down again as it was recorded, so the file's rate is lower.
    """
    new = with_start_time(tags, when, sample_rate) if with_guano else dict(tags)
    if chunk := chunks.from_tag(_GUANO_TAG, new.get(_GUANO_TAG, "")):
        real_hz = round(sample_rate * recorders.slowdown(new))  # 0.2 archived bats as they were slowed down
        fields = {"Length": str(round(samples / real_hz, 6)), "Samplerate": str(real_hz)}
        stated = start_time.stated_start({_GUANO_TAG: new[_GUANO_TAG]})
        fields["Timestamp"] = when.astimezone((stated and stated.tzinfo) or when.tzinfo).isoformat()
        new[_GUANO_TAG] = chunk._replace(body=_with_guano_fields(chunk.body, fields)).as_value()
    if _END_TAG in new:
        new[_END_TAG] = (when + timedelta(seconds=samples / sample_rate)).isoformat()
    return as_recorded(new, sample_rate)


def in_real_time(tags: Mapping[str, str], sample_rate: int) -> tuple[dict[str, str], int]:
    """Return the tags and the rate at which the same samples keep time with the clock."""
    if (factor := recorders.slowdown(tags)) == 1:
        return dict(tags), sample_rate
    rate = round(sample_rate * factor)
    return _with_slowdown(tags, 1, rate) | {SLOWED_TAG: f"{factor:g}"}, rate


def as_recorded(tags: Mapping[str, str], sample_rate: int) -> tuple[dict[str, str], int]:
    """Undo `in_real_time`."""
    factor = _number(tags.get(SLOWED_TAG, ""))
    if not 1 < factor < sample_rate:
        return dict(tags), sample_rate
    rest = {name: value for name, value in tags.items() if name != SLOWED_TAG}
    return _with_slowdown(rest, factor, sample_rate), round(sample_rate / factor)


def _with_slowdown(tags: Mapping[str, str], factor: float, real_hz: int) -> dict[str, str]:
    new = dict(tags)
    for name, value in tags.items():
        if (chunk := chunks.from_tag(name, value)) and chunk.name == "guan":
            body = _with_guano_fields(chunk.body, {"TE": f"{factor:g}", "Samplerate": str(real_hz)})
            new[name] = chunk._replace(body=body).as_value()
        elif chunk and chunk.name == "wamd":
            body = _with_wamd_record(
                chunk.body, recorders.WAMD_SLOWDOWN, struct.pack("<H", int(factor) % 65536)
            )
            new[name] = chunk._replace(body=body).as_value()
    return new


def _with_guano_fields(body: bytes, fields: Mapping[str, str]) -> bytes:
    """Replace or add fields, and leave every other byte as it is."""
    for name, value in fields.items():
        line = f"{name}: {value}".encode()
        body, count = re.subn(rb"(?m)^[ \t]*%s *:[^\r\n\0]*" % name.encode(), line, body)
        body = body if count else body.rstrip(b"\0\r\n ") + b"\n" + line + b"\n"
    return body


def _with_wamd_record(body: bytes, wanted: int, value: bytes) -> bytes:
    """Replace a record, if it is there."""
    for kind, place in recorders.wamd_records(body):
        if kind == wanted:
            return body[: place.start - 4] + struct.pack("<I", len(value)) + value + body[place.stop :]
    return body


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"[0-9]{1,15}(\.[0-9]*)?", text.strip()) else 0.0


def _later(text: str, seconds: float, timespec: str = "auto") -> str:
    """Move the first ISO 8601 time in `text`, and keep its zone as it is written."""

    def move(found: re.Match[str]) -> str:
        with contextlib.suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(found[0]) + timedelta(seconds=seconds)
            return moment.isoformat(found[0][10], timespec)
        return found[0]

    return start_time.ISO_TIME.sub(move, text, 1) if seconds else text


def _retimed_text(tags: Mapping[str, str], cut: Cut, clock_s: float) -> dict[str, str]:
    def move_audiomoth(found: re.Match[str]) -> str:
        moved = _later(
            found.expand(r"\4-\3-\2T\1"), clock_s, "milliseconds" if "." in found[1] else "seconds"
        )
        return re.sub(r"(\d+)-(\d+)-(\d+)T(.*)", r"\4 \3/\2/\1", moved)

    new = dict(tags)
    for name in tags.keys() & {*start_time.START_TAGS, _BEGIN_TAG}:
        new[name] = _later(tags[name], clock_s)
    for name in tags.keys() & start_time.COMMENT_TAGS:
        new[name] = start_time.AUDIOMOTH_TIME.sub(move_audiomoth, tags[name], 1)
    if clock_s and (moment := start_time.origination(tags)):
        moment += timedelta(seconds=clock_s)
        new["origination_date"] = f"{moment:%Y-%m-%d}"
        new |= {"origination_time": f"{moment:%H:%M:%S}"} if "origination_time" in tags else {}
    samples = recorders.time_reference(tags)
    if samples is not None or (cut.start_s and chunks.body_of(tags, "bext")):
        new["time_reference"] = str(cut.since_midnight(samples or 0, cut.from_hz))
    return new


def _guano(body: bytes, cut: Cut, clock_s: float) -> bytes:
    text = body.decode("latin-1")  # which leaves every other byte as it is
    expansion = re.search(r"(?m)^\s*TE\s*:(.*)", text)
    speed = (_number(expansion[1]) if expansion else 1) or 1

    def length(old: str) -> str:
        rest_s = max(0.0, _number(old) - clock_s)
        new_s = rest_s if cut.duration_s is None else min(rest_s, cut.duration_s / speed)
        return old if new_s == _number(old) else str(round(new_s, 6))

    def move(found: re.Match[str]) -> str:
        lead, name, value = found.groups()
        if name == "Samplerate":
            return lead + str(round(_number(value) * cut.to_hz / cut.from_hz))
        return lead + (length(value) if name == "Length" else _later(value, clock_s))

    return re.sub(r"(?m)^([ \t]*(Timestamp|Length|Samplerate) *: *)([^\r\n\0]+)", move, text).encode(
        "latin-1"
    )


def _guano_time(body: bytes, cut: Cut, clock_s: float) -> bytes:
    text = re.sub(r"(?m)^[ \t]*Timestamp *:.*", lambda line: _later(line[0], clock_s), body.decode("latin-1"))
    return text.encode("latin-1")


def _wamd(body: bytes, cut: Cut, clock_s: float) -> bytes:
    for kind, place in recorders.wamd_records(body):
        if kind == recorders.WAMD_TIME:
            text = body[place].decode("latin-1")
            moved = _later(text, clock_s, "milliseconds" if "." in text else "seconds").encode("latin-1")
            return _with_wamd_record(body, kind, moved)
    return body


def _ixml(body: bytes, cut: Cut, clock_s: float) -> bytes:
    def number(name: str) -> int:
        return int(_number(recorders.ixml_field(body, name)))

    new: dict[str, object] = {}
    stamp_name = "TIMESTAMP_SAMPLES_SINCE_MIDNIGHT"
    for low, high, counted_hz in (
        (f"{stamp_name}_LO", f"{stamp_name}_HI", number("TIMESTAMP_SAMPLE_RATE")),
        ("BWF_TIME_REFERENCE_LOW", "BWF_TIME_REFERENCE_HIGH", 0),
    ):
        count = cut.since_midnight((number(high) << 32) + number(low), counted_hz or cut.from_hz)
        new[high], new[low] = divmod(count, 1 << 32)
    for name in ("FILE_SAMPLE_RATE", "TIMESTAMP_SAMPLE_RATE"):
        new[name] = round(number(name) * cut.to_hz / cut.from_hz)
    stamp = "T".join(recorders.ixml_field(body, f"BWF_ORIGINATION_{part}") for part in ("DATE", "TIME"))
    if start_time.ISO_TIME.fullmatch(stamp):
        new["BWF_ORIGINATION_DATE"], new["BWF_ORIGINATION_TIME"] = _later(stamp, clock_s, "seconds").split(
            "T"
        )
    for name, value in new.items():
        body = re.sub(rb"(?<=<%s>)[^<]+" % name.encode(), str(value).encode(), body)
    return body


def _cue_points(body: bytes, cut: Cut, clock_s: float) -> bytes:
    """Points outside the part go with the audio that they marked."""
    end = min(0xFFFFFFFF, 0xFFFFFFFF if cut.duration_s is None else cut.duration_s * cut.to_hz)
    points = [
        struct.pack("<II12sI", number, cut.sample(sample), place, cut.sample(sample))
        for number, _, place, sample in struct.iter_unpack("<II12sI", body[4:][: len(body[4:]) // 24 * 24])
        if 0 <= cut.sample(sample) <= end
    ]
    return struct.pack("<I", len(points)) + b"".join(points)


def _region_lengths(body: bytes, cut: Cut, clock_s: float) -> bytes:
    new, at = bytearray(body), 4
    while at + 16 <= len(body):
        kind, size, _, samples = struct.unpack_from("<4sIII", body, at)
        if kind == b"ltxt":
            struct.pack_into("<I", new, at + 12, min(0xFFFFFFFF, round(samples * cut.to_hz / cut.from_hz)))
        at += 8 + size + size % 2
    return bytes(new)


_Adjuster = Callable[[bytes, Cut, float], bytes]
_CLOCK_MOVERS: dict[str, _Adjuster] = {"guan": _guano_time, "wamd": _wamd, "iXML": _ixml}
_ADJUSTERS: dict[str, _Adjuster] = {
    **_CLOCK_MOVERS,
    "guan": _guano,
    "cue": _cue_points,
    "adtl": _region_lengths,
}

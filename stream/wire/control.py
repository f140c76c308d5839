"""The JSON messages: a node's status, a recorder's acknowledgement, and a command."""

import json
import math
import re
import unicodedata
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple, get_args

from ...codec.errors import BitstreamError
from ...config.send import MAX_TAG_CHARACTERS, MAX_TAGS
from .bundles import STREAM_ID_BYTES
from .ranges import Ranges

MAX_JSON_BYTES = 16_384
MAX_ACK_SPANS = 256
MAX_PROBLEM_CHARACTERS = 200

Source = Literal["ok", "lost", "asleep", "ended"]

_STREAM_ID = re.compile(f"[0-9a-f]{{{2 * STREAM_ID_BYTES}}}")
_CHOICES = {
    "state": ("online", "offline", "ended"),
    "layers": ("all", "base"),
    "source": get_args(Source),
    "commands": ("mute", "all"),
}
_FLAGS = ("muted", "quiet", "sound", "budget_spent")
_TEXTS = ("problem", "version")
_COUNTERS = ("gaps", "spool_s", "spool_dropped_s", "name_conflicts")
_DIRECTION_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


@dataclass(frozen=True)
class Status:
    """`state` says whether the node is connected. `condition` adds what it is doing."""

    state: Literal["online", "offline", "ended"]
    stream: str
    uptime_s: float = 0
    level_db: float | None = None
    bitrate_kbps: float | None = None  # the codec's target
    layers: str = "all"
    muted: bool = False
    quiet: bool = False
    gaps: int = 0  # times that the node lost or dropped audio
    spool_s: float | None = None  # audio not yet acknowledged; None without a spool
    spool_dropped_s: float | None = None
    name_conflicts: int = 0
    tags: dict[str, str] = field(default_factory=dict)
    sent_s: float | None = None  # Unix time, by the node's clock
    expires_s: float | None = None  # after `sent_s`, unless another status has come
    source: Source = "ok"
    sound: bool | None = None
    commands: str | None = None  # which it obeys: "mute" or "all"
    budget_spent: bool = False
    packets: int | None = None  # how far `stream` has got: the index after its last packet
    problem: str | None = None  # what is wrong with its source, its spool or its broker
    version: str | None = None  # of Melwire, from 0.3 on

    @property
    def condition(self) -> str:
        """One word for people. A reader shows "offline" instead once `remaining_s` has passed."""
        if self.state != "online":
            return "capped" if self.budget_spent else self.state
        if self.source != "ok":
            return {"lost": "no-source", "asleep": "asleep", "ended": "draining"}[self.source]
        return "muted" if self.muted else "quiet" if self.quiet else "online"

    @property
    def is_will(self) -> bool:
        return self.state == "offline" and self.sent_s is None

    def remaining_s(self, *, retained: bool, now_s: float) -> float:
        """Return how long this holds from its arrival at Unix time `now_s`.

        Only a retained status needs the two clocks to agree, and only until the node is next heard.
        """
        if self.expires_s is None:
            return -math.inf
        return self.expires_s - (max(0, now_s - self.sent_s) if retained and self.sent_s else 0)

    def following(self, earlier: "Status | None") -> "Status":
        """A will was written before the node counted anything, so it keeps the counters of `earlier`."""
        if earlier is None or not self.is_will:
            return self
        return replace(self, **{key: getattr(earlier, key) for key in _COUNTERS})

    def pack(self) -> bytes:
        values = {key: value for key, value in asdict(self).items() if value not in (None, {})}
        if self.source == "ok":
            del values["source"]
        if not self.budget_spent:
            del values["budget_spent"]
        if self.is_will:
            values = {key: values[key] for key in ("state", "stream", "tags") if key in values}
        return pack_json(values)


def expiry_s(status_s: float) -> float:
    """Return how long a status holds, if one is sent each `status_s`. Two statuses may go missing."""
    return 3 * status_s + 5


def unpack_status(payload: bytes) -> Status:
    """Keys that a later version may add are passed over."""
    document = unpack_object(payload)
    values = {item.name: document[item.name] for item in fields(Status) if item.name in document}
    if not {"state", "stream"} <= values.keys() or not all(map(_is_status_field, values, values.values())):
        raise BitstreamError("a status has a missing or impossible field")
    values["tags"] = {printable(key): printable(text) for key, text in values.get("tags", {}).items()}
    for key in values.keys() & _TEXTS:
        values[key] = printable(values[key][:MAX_PROBLEM_CHARACTERS])
    return Status(**values)


def _is_status_field(key: str, value: Any) -> bool:
    if key in _CHOICES:
        return value in _CHOICES[key]
    if key == "stream":
        return is_stream_id(value)
    if key in _TEXTS:
        return isinstance(value, str)
    if key == "tags":
        return (
            isinstance(value, dict)
            and len(value) <= MAX_TAGS
            and all(
                isinstance(text, str) and len(name + text) <= MAX_TAG_CHARACTERS
                for name, text in value.items()
            )
        )
    return isinstance(value, bool) if key in _FLAGS else _is_number(value)


class Ack(NamedTuple):
    stream: str
    held: Ranges
    is_filed: bool | None  # whether its file is listed as whole; a 0.2 recorder never says
    has_tags: bool = False


def pack_ack(stream: str, held: Ranges, *, has_tags: bool = False, is_filed: bool | None = None) -> bytes:
    """`has_tags` says that the tags of the stream's notice are on disk."""
    extra = ({"tags": True} if has_tags else {}) | ({} if is_filed is None else {"filed": is_filed})
    return pack_json({"stream": stream, "held": list(held)[-MAX_ACK_SPANS:], **extra})


def unpack_ack(payload: bytes) -> Ack:
    document = unpack_object(payload)
    stream, held, is_filed = document.get("stream"), document.get("held"), document.get("filed")
    if not (is_stream_id(stream) and is_span_list(held) and isinstance(is_filed, bool | None)):
        raise BitstreamError("an acknowledgement has a missing or impossible field")
    return Ack(document["stream"], Ranges(document["held"]), is_filed, document.get("tags") is True)


def is_span_list(value: object) -> bool:
    return isinstance(value, list) and all(
        isinstance(span, list) and list(map(type, span)) == [int, int] for span in value
    )


@dataclass(frozen=True)
class Command:
    bitrate: float | None = None
    layers: str | None = None
    mute: bool | None = None


def unpack_command(payload: bytes) -> Command:
    document = unpack_object(payload)
    if unknown := document.keys() - {"bitrate", "layers", "mute"}:
        raise BitstreamError(f"{min(unknown)!r:.40} is not a command; give bitrate, layers or mute")
    if not _is_number(document.get("bitrate", 0)):
        raise BitstreamError("bitrate must be a number of kbps")
    if document.get("layers", "all") not in ("all", "base"):
        raise BitstreamError('layers must be "all" or "base"')
    if not isinstance(document.get("mute", False), bool):
        raise BitstreamError("mute must be true or false")
    return Command(**document)


def pack_json(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


def unpack_object(payload: bytes, max_bytes: int = MAX_JSON_BYTES) -> dict[str, Any]:
    try:
        document = json.loads(payload) if len(payload) <= max_bytes else None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise BitstreamError(f"a message is not a JSON object of at most {max_bytes} bytes")
    return document


def is_stream_id(value: object) -> bool:
    return isinstance(value, str) and bool(_STREAM_ID.fullmatch(value))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e15 and math.isfinite(value)


def printable(text: str) -> str:
    """A tag ends up in terminals and files, where control codes would act."""
    return "".join("\ufffd" if _is_control(character) else character for character in text)


def _is_control(character: str) -> bool:
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in _DIRECTION_CONTROLS
    )

"""A node's question on `backlog`, whether the archive holds some files, and the answer on `ack`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ...codec.errors import BitstreamError
from .bundles import MAX_MESSAGE_BYTES
from .control import is_span_list, pack_json, unpack_object
from .ranges import Span
from .source_files import Coding, from_fields, is_sha256, is_time_ms

MAX_INQUIRY_FILES = 200

_INQUIRY, _ANSWER = b"\0?", b"\0!"


@dataclass(frozen=True)
class Inquiry:
    id: str  # random, so that no answer to an earlier question can pass for this one's
    coding: Coding
    files: list[tuple[str, int]]  # each one's SHA-256, and its start in Unix milliseconds


@dataclass(frozen=True)
class Verdict:
    """What the recorder found on its disk of one file."""

    whole: bool = False  # it was read to its end, at these settings, and is the sending that is heard
    held: list[Span] = field(default_factory=list)  # otherwise: the packets that need not be sent again
    problems: list[str] = field(default_factory=list)  # that the node found when it read the file
    overlaps: list[str] = field(default_factory=list)  # some other recordings of the same time
    hidden_by: str = ""  # the stream of one of those, if it is heard instead
    supersedes: bool = False  # an earlier sending
    shift_ms: int = 0  # by which its time was corrected in the archive


def is_inquiry(payload: bytes) -> bool:
    return payload.startswith(_INQUIRY)


def pack_inquiry(inquiry: Inquiry) -> bytes:
    return _INQUIRY + pack_json(asdict(inquiry))


def unpack_inquiry(payload: bytes) -> Inquiry:
    inquiry = from_fields(Inquiry, _document(payload), id=str, coding=dict, files=list)
    if (
        len(inquiry.id) > 32
        or len(inquiry.files) > MAX_INQUIRY_FILES
        or not all(map(_is_file, inquiry.files))
    ):
        raise BitstreamError("an inquiry has an impossible id or list of files")
    return inquiry


def is_answer(payload: bytes) -> bool:
    return payload.startswith(_ANSWER)


def pack_answer(inquiry_id: str, verdicts: list[Verdict]) -> bytes:
    files = [{key: value for key, value in vars(verdict).items() if value} for verdict in verdicts]
    return _ANSWER + pack_json({"id": inquiry_id, "files": files})


def unpack_answer(payload: bytes) -> tuple[str, list[Verdict]]:
    document = _document(payload)
    if not (isinstance(document.get("id"), str) and isinstance(document.get("files"), list)):
        raise BitstreamError("an answer has a missing or impossible field")
    return document["id"], list(map(_unpack_verdict, document["files"]))


def _document(payload: bytes) -> dict[str, Any]:
    return unpack_object(payload[len(_INQUIRY) :], MAX_MESSAGE_BYTES)


def _is_file(entry: object) -> bool:
    return isinstance(entry, list) and len(entry) == 2 and is_sha256(entry[0]) and is_time_ms(entry[1])


def _unpack_verdict(document: object) -> Verdict:
    defaults = vars(Verdict())
    types = {key: type(value) for key, value in defaults.items()}
    verdict = from_fields(Verdict, defaults | document if isinstance(document, dict) else None, **types)
    if not is_span_list(verdict.held):
        raise BitstreamError("an answer has impossible spans")
    return verdict

"""What a node tells a recorder of a file that it sends, and what the archive keeps of that."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from ...codec.errors import BitstreamError
from ...codec.packets import StreamInfo
from .bundles import MAX_CAPTURED_MS, STREAM_ID_BYTES
from .control import pack_json

Coding = dict[str, str | float | bool]  # the settings that change what is heard, by their options' names

Made = TypeVar("Made")

_SHA256 = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True)
class SourceFile:
    name: str  # within the folder that was sent, with "/"; it comes from a node, so it is no safe path
    size_bytes: int
    sha256: str  # of all its bytes
    start_ms: int  # Unix time, as the node dated it
    coding: Coding
    place: str = ""  # a hash of its full path and its recorder's serial number
    former_keys: dict[str, int] = field(default_factory=dict)  # by which 0.2 knew it, with its time then
    stated: str = ""  # the time that the file gives, perhaps without a zone; empty if the user gave one
    sample_format: str = ""  # such as s24, where it is known
    opening: str = ""  # the `Sound.marks` of its first samples, which are known before the rest is read

    @property
    def stream(self) -> str:
        return stream_of(self.sha256, self.start_ms, self.coding)

    @classmethod
    def from_json(cls, document: Any) -> Self:
        file = from_fields(
            cls, document, name=str, size_bytes=int, sha256=str, start_ms=int, coding=dict, place=str,
            former_keys=dict, stated=str, sample_format=str, opening=str,
        )  # fmt: skip
        if not (is_sha256(file.sha256) and all(map(is_time_ms, [file.start_ms, *file.former_keys.values()]))):
            raise BitstreamError("a source file has an impossible hash or time")
        return file


@dataclass(frozen=True)
class Sound:
    """A file's samples, less the blank stretches at its two ends."""

    samples: int = 0
    checksum: int = 0
    marks: str = ""  # running checksums, at places that are the same for every file

    def includes(self, earlier: "Sound") -> bool:
        """Whether this is the same sound, or that sound and then more."""
        if self == earlier or not earlier.samples:
            return True
        return self.samples > earlier.samples and bool(earlier.marks) and self.marks.startswith(earlier.marks)


@dataclass(frozen=True)
class WholeRead:
    """What reading a file to its end found."""

    packets: int
    samples: int
    sample_rate: int
    sound: Sound = Sound()
    problems: list[str] = field(default_factory=list)  # what the file lacks, or the archive lacks of it

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate

    @classmethod
    def from_json(cls, document: Any) -> Self:
        read = from_fields(
            cls, document, packets=int, samples=int, sample_rate=int, sound=dict, problems=list
        )
        is_possible = min(read.packets, read.samples, read.sample_rate) > 0
        if not (is_possible and read.samples < 366 * 86_400 * read.sample_rate < 1 << 62):
            raise BitstreamError("a source file has an impossible length")
        return replace(
            read, sound=from_fields(Sound, document["sound"], samples=int, checksum=int, marks=str)
        )


def stream_of(sha256: str, start_ms: int, coding: Coding) -> str:
    """The same file, time and settings give the same stream, so a rerun resumes it and doubles nothing."""
    made_from = pack_json([sha256, start_ms, sorted(coding.items())])
    return hashlib.sha256(made_from).digest()[:STREAM_ID_BYTES].hex()


def former_stream_of(key: str, info: StreamInfo) -> str:
    """Return the id that 0.2 gave the stream of a file, which archives still hold."""
    made_from = f"{key} {info.model_id.hex()} {info.packet_ms}"
    return hashlib.sha256(made_from.encode(errors="replace")).digest()[:STREAM_ID_BYTES].hex()


def is_sha256(value: object) -> bool:
    return isinstance(value, str) and bool(_SHA256.fullmatch(value))


def is_time_ms(value: object) -> bool:
    return type(value) is int and 0 <= value <= MAX_CAPTURED_MS


def from_fields(cls: type[Made], document: Any, /, **types: type) -> Made:
    """Make `cls` of a JSON object. Keys that a later version may add are passed over."""
    if not (isinstance(document, dict) and all(type(document.get(key)) is types[key] for key in types)):
        raise BitstreamError("a message has a missing or impossible field")
    return cls(**{key: document[key] for key in types})

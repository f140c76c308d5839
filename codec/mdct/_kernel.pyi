"""The binding to libmelwire, whose header describes what each call does. Arrays must be contiguous."""

from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

from ..packets import StreamInfo

# From a network's name, frames, channels and a range of unused outputs, to an object with the float arrays
# `inputs`, `past`, `outputs` and `next_past`, and a method `run`. None is the built-in engine.
Networks: TypeAlias = Callable[[str, int, int, int, int], Any] | None
_Array: TypeAlias = NDArray[Any] | None
_Payloads: TypeAlias = list[tuple[int, bytes, bool, int | None]]  # the fields of each Packet
# The sample rate, channels, packet_ms, kbps, redundancy, max_bytes, dtx and cbr.
_Settings: TypeAlias = tuple[int, int, int, float, int, int, bool, bool]
_Limits: TypeAlias = tuple[float, float, int]  # the least and most kbps, and the least max_bytes

FRAMES_PER_S: int
BIN_HZ: int
MAX_BINS: int
SUBFRAMES: int
SUBFRAME_BIN_HZ: int
FINE: int
STEP: int
MIX: int
TEMPORAL: int
LATENTS: int
RECORD: int
CONTEXTS: int
DEQUANTISER_CONTROLS: int
LEVEL_ZERO: int
MAX_LEVEL: int
FLOOR_LOG2: int
SIDE_SILENT_LEVELS: int
QUALITY_PER_LEVEL: int
QUALITY_KNOT: int
MAX_QUALITY: int
BANDWIDTH_CLASS_BINS: int
MAX_PITCH: int
MAX_GLIDE: int
HARMONIC_BINS: int
HARMONIC_BANDS: int
TONE_BINS: int
HEARD_FRAMES: int
SYMBOLS: int
LEVEL: int
GAIN: int
ANGLE: int
BINS: int
IMPACTS: int
PEAK: int
CEILING: int
PITCH: int
MAX_FIELDS_BYTES: int
AFTER_THE_END: int
TOO_LARGE: int
IMPOSSIBLE_TAIL: int
IMPOSSIBLE_GAP: int
LATE_PRE_ROLL: int
NO_SYNC_POINT: int
FAR_FROM_SYNC_POINT: int
ERROR_TAGS: int
ERROR_LIMITS: int
ERROR_FALSE_MARKERS: int
CLIPPED: int
DAMAGED: int

class Model:
    def __init__(self, flat: bytes, integer_layer_version: int = -1, /) -> None: ...
    def predict_shares(self, history: _Array, /) -> bytes: ...

class Encoder:
    def __init__(
        self, model: Model, info: StreamInfo, networks: Networks, least_frames: int = 0, /
    ) -> None: ...
    def push(self, audio: _Array, /) -> _Payloads: ...
    def skip(self, samples: int, /) -> _Payloads: ...
    def flush(self) -> _Payloads: ...
    def set_bitrate(self, kbps: float, /) -> None: ...
    def hold_quality(self, quality: float, /) -> None: ...
    def set_detail(self, detail: bool, /) -> None: ...
    def request_sync(self) -> None: ...
    def replaced_samples(self) -> int: ...

class Decoder:
    def __init__(
        self, model: Model, info: StreamInfo, networks: Networks, least_frames: int = 0, /
    ) -> None: ...
    def decode(
        self, payload: bytes | None, index: int, sync: bool, tail: int | None, /, *outputs: _Array
    ) -> tuple[int, int, bool, float, bool, float]:
        """Fill audio, frames and latents. Return samples, frames, concealed, base, suspect, peak."""
    def strip(self, payload: bytes, index: int, sync: bool, tail: int | None, /) -> bytes: ...
    def decode_latents(self, latents: _Array, frames: _Array, /) -> None: ...

class PacketEncoder:
    def __init__(self, model: Model, settings: _Settings, networks: Networks, /) -> None: ...
    def config(self) -> bytes: ...
    def push(self, audio_or_end: _Array, /) -> list[bytes]: ...
    def set(self, kbps: float, redundancy: int, max_bytes: int, /) -> None: ...
    def limits(self, redundancy: int, /) -> _Limits: ...
    def losses(self) -> tuple[int, int]: ...

class PacketDecoder:
    def __init__(self, model: Model, config: bytes, max_peak: float, networks: Networks, /) -> None: ...
    def decode(self, packet: bytes, audio: _Array, /) -> int: ...
    def conceal(self, later: bytes | None, audio: _Array, /) -> int: ...
    def is_idle(self) -> bool: ...

class Coder:
    def __init__(self, model: Model, channels: int, bins: int, frames: int, /) -> None: ...
    def encode(self, records: bytes, /) -> bytes: ...
    def parse(self, payload: bytes, frames: int, /) -> tuple[bool, float, bytes, bytes, bytes, bytes]:
        """Return failed and the base's bytes; then records, bins, scales and the float decoder's inputs."""
    def reset(self) -> None: ...

class Parser:
    """`header` and `body` return a status, how many bytes they are done with, and the fields of events."""
    def __init__(self, is_live: bool, seek_points: int, /) -> None: ...
    def header(self, data: bytearray, has_all: bool, /) -> tuple[int, int, list[Any]]: ...
    def body(self, data: bytearray, has_all: bool, /) -> tuple[int, int, list[Any]]: ...
    def resume(self, info: StreamInfo, offset: int, index: int, /) -> None:
        """In place of the header: the next bytes start at `offset`, with the interval of packet `index`."""
    def skip_unread(self) -> int: ...
    def heard(self) -> tuple[int, int | None]:
        """Return the first packet that is heard, and the end of the audio, if there is any."""
    def point_before(self, packet: int, /) -> tuple[int, int] | None:
        """Return the offset and index of an interval early enough for `packet`, or None for the first."""

class Muxer:
    def __init__(self, info: StreamInfo, /) -> None: ...
    def write(
        self, payload: bytes, index: int, sync: bool, tail: int | None, pre_roll: bool, /
    ) -> bytes | int: ...
    def end(self, for_good: bool, /) -> bytes: ...

def take_settings(data: bytes, /) -> tuple[tuple[Any, ...], int] | None:
    """Return a StreamInfo's fields and their size, which may pass the end; or None for too long a number."""

def find_end(data: bytes, /) -> tuple[int, int | None] | None:
    """Return the next index and the tail of a valid end record with which `data` ends."""

def pack_info(info: StreamInfo, tag_bytes: int = 0, /) -> bytes: ...
def pack_end(next_index: int, tail_samples: int | None, segment: bool, /) -> bytes: ...
def overheads(info: StreamInfo, index: int, kbps: float, /) -> tuple[int, int, int]:
    """Return the bytes spent outside the intervals, around the one at `index`, and on a usual packet."""

def geometry() -> tuple[tuple[bytes, ...], tuple[bytes, ...]]: ...
def bitrates(info: StreamInfo, /) -> tuple[float, float, float]: ...
def packet_limits(settings: _Settings, /) -> _Limits: ...
def code_values(writing: bool, count: int, tables: int, /, *buffers: bytes | NDArray[Any]) -> int: ...
def band_depends_on_sound(sample_rate: int, /) -> bool: ...

CODED_BAND_HZ: int
MAX_ORDINARY_RATE_HZ: int

class UltrasoundMeter:
    def __init__(self, sample_rate: int, channels: int, /) -> None: ...
    def push(self, audio: _Array, /) -> None: ...
    def finish(self) -> float: ...

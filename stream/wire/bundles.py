"""Bundles of consecutive packets, and their bytes on the `audio` and `backlog` topics and in the spool."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from ...codec.container.fields import Cursor, varint
from ...codec.container.layout import max_interval_packets, pack_info, unpack_info
from ...codec.errors import BitstreamError, MelwireError
from ...codec.packets import PRE_ROLL_FRAMES, Packet, StreamInfo

PROTOCOL_VERSION = 1
STREAM_ID_BYTES = 6
MAX_MESSAGE_BYTES = 1 << 20  # the largest packet that the format allows is 800 KiB
MAX_BUNDLE_PACKETS = 1024
MAX_CAPTURED_MS = (1 << 42) - 1  # the largest number on the wire; in the year 2109

_DESCRIBED, _SPOOLED, _LAST, _FIRST = 1, 2, 4, 8


@dataclass(frozen=True, slots=True)
class Bundle:
    stream: str  # in hex; random for each start of a sender
    packets: tuple[Packet, ...]
    spooled: bool = False  # the sender keeps these until they are acknowledged
    first: bool = False  # the sender has no pre-roll for these
    # The description, which is sent only in a bundle that holds a sync point:
    info: StreamInfo | None = None
    captured_ms: int = 0  # Unix time of sample `start * packet_samples`
    missing: int = 0  # packets just before these that the sender never made, or has discarded
    level_db: int = -120

    @property
    def start(self) -> int:
        return self.packets[0].index

    @property
    def end(self) -> int:
        return self.packets[-1].index + 1

    @property
    def is_last(self) -> bool:
        return self.packets[-1].tail_samples is not None

    @property
    def has_sync(self) -> bool:
        return self.packets[0].sync or (len(self.packets) > 1 and any(one.sync for one in self.packets))

    @property
    def payload_bytes(self) -> int:
        return sum(len(packet.payload) for packet in self.packets)

    def continues(self, earlier: "Bundle") -> bool:
        return self.stream == earlier.stream and self.start == earlier.end


def join(bundles: Sequence[Bundle]) -> Bundle:
    """Make one bundle of several, each of which continues the one before."""
    if len(bundles) == 1:
        return bundles[0]
    return replace(bundles[0], packets=tuple(packet for bundle in bundles for packet in bundle.packets))


def pre_roll_packets(info: StreamInfo) -> int:
    return -(-PRE_ROLL_FRAMES // info.packet_frames)


def pack_bundle(bundle: Bundle) -> bytes:
    info = bundle.info if bundle.has_sync else None
    flags = (
        _DESCRIBED * bool(info) | _SPOOLED * bundle.spooled | _LAST * bundle.is_last | _FIRST * bundle.first
    )
    parts = [bytes([PROTOCOL_VERSION << 4 | flags]), bytes.fromhex(bundle.stream), varint(bundle.start)]
    if info:
        parts += [_sized(pack_info(info)), varint(bundle.captured_ms), varint(bundle.missing)]
        parts.append(varint(max(0, -bundle.level_db)))
    if (tail_samples := bundle.packets[-1].tail_samples) is not None:
        parts.append(varint(tail_samples))
    for packet in bundle.packets:
        parts += [varint(len(packet.payload) << 1 | packet.sync), packet.payload]
    return b"".join(parts)


def unpack_bundle(data: bytes) -> Bundle:
    """Raises BitstreamError for anything that `pack_bundle` could not have made."""
    cursor = _open(data)
    version, flags = divmod(cursor.take(1)[0], 16)
    if version != PROTOCOL_VERSION:
        raise BitstreamError(f"a message is of protocol version {version}, not {PROTOCOL_VERSION}")
    stream, start = cursor.take(STREAM_ID_BYTES).hex(), cursor.varint()
    info, captured_ms, missing, level_db = None, 0, 0, 0
    if flags & _DESCRIBED:
        info = _unpack_info(cursor.take(cursor.varint()))
        captured_ms, missing, level_db = cursor.varint(), cursor.varint(), -cursor.varint()
    tail_samples = cursor.varint() if flags & _LAST else None
    packets: list[Packet] = []
    while cursor.at < len(data) and len(packets) < MAX_BUNDLE_PACKETS:
        size, sync = divmod(cursor.varint(), 2)
        payload = cursor.take(size)
        packets.append(
            Packet(
                start + len(packets), payload, bool(sync), tail_samples if cursor.at == len(data) else None
            )
        )
    if not packets or cursor.at < len(data) or missing > start:
        raise BitstreamError("a message has an impossible count of packets")
    bundle = Bundle(
        stream,
        tuple(packets),
        bool(flags & _SPOOLED),
        bool(flags & _FIRST),
        info,
        captured_ms,
        missing,
        level_db,
    )
    if bundle.has_sync != bool(info):
        raise BitstreamError("a message has a sync point without a description, or the reverse")
    if info:
        check_fit(bundle, info)
    return bundle


def check_fit(bundle: Bundle, info: StreamInfo) -> None:
    """Raise unless the stream that `info` describes could hold `bundle`."""
    tail_samples = bundle.packets[-1].tail_samples
    if (
        bundle.info not in (None, info)
        or (tail_samples is not None and not 1 <= tail_samples <= info.packet_samples)
        or max(len(packet.payload) for packet in bundle.packets) > info.max_packet_bytes
    ):
        raise BitstreamError("a message does not fit its stream's description")


def pack_batch(bundles: Sequence[Bundle]) -> bytes:
    return b"".join(_sized(pack_bundle(bundle)) for bundle in bundles)


def unpack_batch(data: bytes) -> list[Bundle]:
    cursor, bundles = _open(data), []
    while cursor.at < len(data):
        bundles.append(unpack_bundle(cursor.take(cursor.varint())))
    for bundle in bundles:
        if not (
            bundle.info
            and bundle.packets[0].sync
            and len(bundle.packets) <= max_interval_packets(bundle.info)
        ):
            raise BitstreamError("a batch holds a bundle that is not one sync interval")
    return bundles


@lru_cache(maxsize=256)
def _unpack_info(data: bytes) -> StreamInfo:
    try:
        return unpack_info(data)
    except MelwireError as error:
        raise BitstreamError(f"a message describes an impossible stream: {error}") from None


def _sized(data: bytes) -> bytes:
    return varint(len(data)) + data


def _open(data: bytes) -> Cursor:
    if not 0 < len(data) <= MAX_MESSAGE_BYTES:
        raise BitstreamError(f"a message is empty, or over the limit of {MAX_MESSAGE_BYTES} bytes")
    return Cursor(data)

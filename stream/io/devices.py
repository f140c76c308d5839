"""Lists and opens sound cards.

This calls miniaudio's C interface, since its Python classes give up the whole list when one card cannot be
opened, do not say which card is the default, and make a callback as long as a sound server's whole buffer.
"""

import asyncio
import contextlib
import ctypes
import functools
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ...codec.errors import InputError
from ..tasks import Worker
from .reopening import InputLostError

STALL_S = 2.0  # a card that takes or gives nothing for so long has gone
_APP_NAME = b"melwire"
_ERROR_HANDLER_SETTERS = {
    "libasound.so.2": "snd_lib_error_set_handler",
    "libjack.so.0": "jack_set_error_function",
}

Direction = Literal["capture", "playback"]


@dataclass(frozen=True)
class SoundCard:
    name: str
    address: bytes = field(default=b"", repr=False)  # miniaudio's device id; empty for the system's choice
    server_name: str = ""  # what PulseAudio or PipeWire calls it
    is_default: bool = False
    problem: str | None = None  # why it cannot be opened

    @property
    def is_monitor(self) -> bool:
        """Whether it records what a speaker plays."""
        return self.server_name.endswith(".monitor")


NULL_CARD, DEFAULT_CARD = SoundCard("null"), SoundCard("the default card")


def list_cards(direction: Direction, *, probe: bool = True) -> list[SoundCard]:
    """With `probe`, each card is tried, to find its `problem`."""
    from miniaudio import ffi, lib

    with contextlib.suppress(InputLostError), _context(null=False) as context:
        infos, count, unwanted = ffi.new("ma_device_info **"), ffi.new("ma_uint32 *"), (ffi.NULL, ffi.NULL)
        outputs = (*unwanted, infos, count) if direction == "capture" else (infos, count, *unwanted)
        _check(lib.ma_context_get_devices(context, *outputs))
        cards = []
        for info in (infos[0] + number for number in range(count[0])):
            device_id = ffi.addressof(info, "id")
            address = bytes(ffi.buffer(device_id))
            is_served = context.backend == lib.ma_backend_pulseaudio
            server_name = address.partition(b"\0")[0].decode(errors="replace") if is_served else ""
            name = ffi.string(info.name).decode(errors="replace")
            card = SoundCard(name, address, server_name, bool(info.isDefault))
            try:
                if probe:
                    details = ffi.new("ma_device_info *")
                    _check(lib.ma_context_get_device_info(context, _kind(direction), device_id, details))
            except InputLostError as error:
                card = replace(card, problem=str(error))
            cards.append(card)
        return cards
    return []


def check_card_name(card: object) -> str:
    if not isinstance(card, str | None):
        raise InputError(f"card is {card!r}; give any part of its name, as `melwire doctor` lists it")
    return card or ""


def find_card(cards: list[SoundCard], wanted: str) -> SoundCard:
    """Return the card that has `wanted` for its name, or else in it. A monitor must be asked for as one."""
    wanted = wanted.casefold()
    may_monitor = wanted.startswith("monitor") or wanted.endswith(".monitor")
    named = [(card, (card.name.casefold(), card.server_name.casefold())) for card in cards]
    found = [card for card, names in named if wanted in names] or [
        card
        for card, names in named
        if any(wanted in name for name in names) and (may_monitor or not card.is_monitor)
    ]
    if not found:
        raise InputLostError(f"no such sound card; found: {', '.join(card.name for card in cards) or 'none'}")
    return min(found, key=lambda card: (card.is_monitor, not card.is_default))


def playback_card(wanted: str) -> SoundCard:
    if wanted in ("", "null"):
        return NULL_CARD if wanted else DEFAULT_CARD
    return find_card(list_cards("playback", probe=False), wanted)


@dataclass(frozen=True)
class CardStream:
    """What a card is opened for. `on_audio` reads or fills interleaved float32, on the card's own thread."""

    direction: Direction
    sample_rate: int
    channels: int
    period_ms: float
    periods: int
    on_audio: Callable[[memoryview], None]


@contextlib.asynccontextmanager
async def running(choose: Callable[[], SoundCard], stream: CardStream) -> AsyncIterator[SoundCard]:
    """Run `stream` on the card that `choose` returns. Raises InputLostError if it cannot be opened."""
    opened = contextlib.ExitStack()
    with contextlib.closing(Worker("card")) as worker:
        try:
            yield await worker.call(lambda: opened.enter_context(started(choose(), stream)))
        finally:
            with contextlib.suppress(TimeoutError):  # a driver can hang on a card that has gone
                async with asyncio.timeout(STALL_S):
                    await worker.call(opened.close)


@contextlib.contextmanager
def started(card: SoundCard, stream: CardStream) -> Iterator[SoundCard]:
    """The same, for a caller that may block."""
    from miniaudio import ffi, lib

    is_playback, sample_bytes = stream.direction == "playback", 4 * stream.channels

    def on_data(_device: Any, output: Any, captured: Any, samples: int) -> None:
        stream.on_audio(memoryview(ffi.buffer(output if is_playback else captured, samples * sample_bytes)))

    with _context(null=card is NULL_CARD) as context:
        period_ms = stream.period_ms
        if is_playback and context.backend == lib.ma_backend_pulseaudio:
            # Here a period is the whole latency, of which the server takes a quarter for the device.
            period_ms *= stream.periods * 4 / 3
        config = lib.ma_device_config_init(_kind(stream.direction))
        config.sampleRate, config.periods = stream.sample_rate, stream.periods
        config.periodSizeInMilliseconds, config.noFixedSizedCallback = round(period_ms), True
        # C keeps only pointers, so these names must live until the device is closed.
        config.dataCallback = _callback = ffi.callback(
            "void(ma_device *, void *, void *, ma_uint32)", on_data
        )
        address = ffi.new("char[]", card.address)
        side = getattr(config, stream.direction)
        side.format, side.channels = lib.ma_format_f32, stream.channels
        if card.address:  # which also forbids a sound server to move the stream to another card
            side.pDeviceID = ffi.cast("ma_device_id *", address)
        device, failure = (
            ffi.new("ma_device *"),
            f"cannot open {card.name} ({{}}); `melwire doctor` lists cards",
        )
        _check(lib.ma_device_init(context, ffi.addressof(config), device), failure)
        try:
            _check(lib.ma_device_start(device), failure)
            yield card
        finally:
            lib.ma_device_uninit(device)


@contextlib.contextmanager
def _context(*, null: bool) -> Iterator[Any]:
    """Left to itself, miniaudio falls back on its null device, which would record silence for months."""
    from miniaudio import Backend, ffi, lib

    _silence_libraries()
    real = [backend.value for backend in Backend if backend.name not in ("NULL", "CUSTOM")]
    backends = [Backend.NULL.value] if null else real
    config, context = lib.ma_context_config_init(), ffi.new("ma_context *")
    config.pulse.pApplicationName = config.jack.pClientName = _name = ffi.new("char[]", _APP_NAME)
    if lib.ma_context_init(backends, len(backends), ffi.addressof(config), context):
        raise InputLostError("there is no sound system; start the sound server, or install ALSA")
    try:
        yield context
    finally:
        lib.ma_context_uninit(context)


def _kind(direction: Direction) -> Any:
    from miniaudio import lib

    return lib.ma_device_type_capture if direction == "capture" else lib.ma_device_type_playback


def _check(result: int, message: str = "{}") -> None:
    """`result` is an ma_result."""
    if result:
        reasons = {-6: "access is denied", -7: "it does not exist", -19: "it is busy"}
        reason = reasons.get(result, f"it is busy or absent, error {result}")
        raise InputLostError(message.replace("{}", reason))


@functools.cache
def _silence_libraries() -> list[ctypes.CDLL]:
    """ALSA and JACK print many lines at each attempt on an absent card. The cache keeps them loaded."""
    loaded = []
    for name, setter in _ERROR_HANDLER_SETTERS.items():
        with contextlib.suppress(OSError):
            loaded.append(library := ctypes.CDLL(name))
            # Any C function that ignores its arguments will do, and unlike a Python one it is safe at exit.
            library[setter](library.getpid)
    return loaded

"""A sound card as a source."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator

import numpy as np

from ...codec.packets import FRAME_MS
from ...codec.types import Floats
from ..blocks import Block, block_frames, check_format
from ..queues import Queue
from . import devices
from .devices import SoundCard
from .reopening import InputLostError, OnProblem, keep_reading

_MAX_WAIT_S = 5  # for a consumer; a card cannot wait
_CARD_BUFFER_MS = 3000  # adds no delay, and outlasts any hold-up that is not taken for a stall
# A resampler on the way keeps a few samples back. Without this much silence before the first block, each
# block would wait a whole period for its last few.
_LEAD_IN_MS = 2

log = logging.getLogger("melwire")


def read_card(
    card: str = "",
    *,
    sample_rate: int = 16_000,
    channels: int = 1,
    block_ms: int = 20,
    on_problem: OnProblem | None = None,
) -> AsyncIterator[Block]:
    """Yield a microphone's sound for ever, waiting for the same card whenever it is unplugged.

    `card` is any part of its name; "null" gives silence. `on_problem` is called with the reason when the
    card is lost, and with None when it is back.
    """
    sample_rate, channels = check_format(sample_rate, channels)
    block_ms = block_frames(block_ms) * FRAME_MS
    block_samples = block_ms * sample_rate // 1000
    sample_bytes = 4 * channels
    block_bytes = block_samples * sample_bytes
    choice = _Choice(devices.check_card_name(card))

    async def capture() -> AsyncGenerator[Floats | int, None]:
        loop = asyncio.get_running_loop()
        captured: Queue[tuple[int, bytearray]] = Queue(
            2000 * _MAX_WAIT_S / block_ms, "drop_oldest", max_wait_s=_MAX_WAIT_S
        )
        gathered, gathered_start = bytearray(_LEAD_IN_MS * sample_rate // 1000 * sample_bytes), 0

        def gather(data: memoryview) -> None:
            """It keeps to bytes, since numpy would cost this thread more than all the rest."""
            nonlocal gathered_start
            gathered.extend(data)
            while len(gathered) >= block_bytes:
                item = gathered_start, gathered[:block_bytes]
                del gathered[:block_bytes]
                gathered_start += block_samples
                loop.call_soon_threadsafe(captured.offer, item)

        periods = _CARD_BUFFER_MS // block_ms
        stream = devices.CardStream("capture", sample_rate, channels, block_ms, periods, gather)
        async with devices.running(choice.find, stream) as opened:
            choice.keep(opened)
            expected = 0
            async for position, data in captured:
                if position > expected:
                    yield position - expected
                yield np.ndarray((block_samples, channels), np.float32, data)
                expected = position + block_samples

    return keep_reading(f"mic:{card}" if card else "mic", sample_rate, devices.STALL_S, capture, on_problem)


class _Choice:
    """Once a card has been opened, no other will do: it could be in another room, or be the speakers."""

    def __init__(self, wanted: str) -> None:
        self._wanted = wanted
        self._listed: list[SoundCard] = []
        self._kept: SoundCard | None = None
        self._has_twin = False

    def keep(self, card: SoundCard) -> None:
        if self._kept is None and card.address:
            self._kept = card
            self._has_twin = sum(other.name == card.name for other in self._listed) > 1
            log.info("recording from %s", card.name)

    def find(self) -> SoundCard:
        if self._wanted == "null":
            return devices.NULL_CARD
        self._listed = cards = devices.list_cards("capture", probe=False)
        if kept := self._kept:
            # An address can change when a card is plugged in again, so it only tells twins apart.
            same = [card for card in cards if (card.name, card.is_monitor) == (kept.name, kept.is_monitor)]
            if found := [card for card in same if card.address == kept.address or not self._has_twin]:
                return min(found, key=lambda card: card.address != kept.address)
            raise InputLostError(f"{kept.name} has gone")
        if self._wanted:
            return devices.find_card(cards, self._wanted)
        default = next((card for card in cards if card.is_default), devices.DEFAULT_CARD)
        if default.is_monitor:
            raise InputLostError(
                f"the default input is {default.name}, which records a speaker; plug in a microphone, "
                "or name the card to use"
            )
        return default

"""melwire intercom --node NAME --peer NAME"""

import argparse
import asyncio
import contextlib
import dataclasses
import logging
import os
from collections.abc import AsyncIterable, AsyncIterator

from ..codec.errors import InputError
from ..config.broker import BrokerSettings
from ..config.intercom import IntercomSettings
from ..config.loading import from_arguments, pick
from ..config.send import SendSettings
from ..stream import Block, CardSink, Mixer, Pipeline, Receiver, Sender, read_card
from ..stream.blocks import block_ms_for
from ..stream.node.gate import Fader
from ..stream.tasks import Worker, race
from ..stream.wire.topics import check_node_name
from .flags import add_settings, read_settings
from .live_options import run_until_stopped
from .progress import EXIT_DAMAGED
from .receive import SPEAKER_WAIT_S, listening_model, report

_GRACE_S = 1  # to say goodbye to the broker
_WORDS = {b"on": True, b"1": True, b"off": False, b"0": False}

log = logging.getLogger("melwire")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "intercom")


def run(args: argparse.Namespace) -> int:
    values = read_settings("intercom", args)
    settings, broker = pick(IntercomSettings, values), pick(BrokerSettings, values)
    node = check_node_name(settings.node)
    if not settings.peer or node in settings.peer:
        raise InputError("name another node to talk with: --peer NAME")
    model = listening_model(values)
    preset = from_arguments(SendSettings, {"preset": "intercom"}, preset_of="send")
    sender = Sender(node, broker, model=model.load(), preset="intercom", bitrate=settings.bitrate)
    microphone = read_card(
        settings.mic or "",
        sample_rate=settings.rate or preset["rate"],
        block_ms=block_ms_for(preset["packet_ms"]),
        on_problem=sender.report_source,
    )
    # A broker drops a connection when another comes with the same id.
    second = dataclasses.replace(broker, client_id=broker.client_id and f"{broker.client_id}-rx")
    receiver = Receiver(settings.peer, second, model=model, follow=True)
    speaker = CardSink(settings.speaker or "", buffer_ms=settings.buffer_ms)
    button = [TalkButton()] if settings.push_to_talk else []
    mixing = [Mixer(wait_s=SPEAKER_WAIT_S)] if len(settings.peer) > 1 else []

    async def converse() -> None:
        talking = Pipeline(microphone, *button, sender, grace_s=_GRACE_S)
        await race(talking.run(), Pipeline(receiver, *mixing, speaker, grace_s=_GRACE_S).run())

    try:
        run_until_stopped(converse())
    finally:
        is_whole = report(receiver, speaker)
    return 0 if is_whole else EXIT_DAMAGED


class TalkButton:
    """The stage that silences the microphone, except while the lines on stdin say to talk."""

    def __init__(self) -> None:
        self._is_down = False

    async def __call__(self, blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        watching, fader = asyncio.create_task(self._watch()), None
        try:
            async for block in blocks:
                fader = fader or Fader(block.sample_rate, is_open=False)
                yield dataclasses.replace(block, audio=fader.apply(block.audio, is_open=self._is_down))
        finally:
            watching.cancel()

    async def _watch(self) -> None:
        log.info("press Enter to talk")
        with contextlib.closing(Worker("button")) as worker, contextlib.suppress(OSError):
            # Unbuffered, so that the thread holds no lock at exit.
            stdin = os.fdopen(0, "rb", 0, closefd=False)
            while line := await worker.call(stdin.readline, 100):
                word = line.strip().lower()
                if word and word not in _WORDS:
                    log.warning("that is not on, off or an empty line")
                self._is_down = _WORDS.get(word, False) if word else not self._is_down
                log.info("talking; press Enter to stop" if self._is_down else "not talking")
        self._is_down = False
        log.warning("stdin has ended, so the microphone stays off")

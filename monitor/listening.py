"""A node's sound as a listening page is sent it.

Text is JSON: a `notice` for the listener, or a `stream` that starts. Bytes are its 16-bit samples.
"""

import json

import numpy as np

from ..audio.pcm import to_bytes
from ..stream.live_decoder import GetModel, LiveDecoder
from ..stream.wire.tracking import Step, Tracker


def notice(text: str) -> str:
    return json.dumps({"notice": text})


class Listener:
    def __init__(self, node: str, get_model: GetModel) -> None:
        self._decoder, self._stream = LiveDecoder(node, Tracker(), get_model, "audio"), ""

    def messages(self, step: Step) -> list[str | bytes]:
        info = step.info
        messages: list[str | bytes] = []
        if step.restart or step.stream != self._stream:
            self._stream = step.stream
            messages.append(
                json.dumps({"stream": {"sample_rate": info.sample_rate, "channels": info.channels}})
            )
        first_sample = info.start_sample(step.packets[0].index)
        # A quiet node sends empty packets seconds late, and the trace of the last sound in them would tick.
        empty = {info.start_sample(packet.index) for packet in step.packets if not packet.payload}
        for block in self._decoder.decode(step):
            audio = np.zeros_like(block.audio) if block.start_sample in empty else block.audio
            if len(audio) and (
                block.start_sample >= first_sample or audio.any()
            ):  # a gap has passed in silence
                messages.append(to_bytes(audio, "s16"))
        return messages

"""From nodes' packets to blocks that leave no hole in the timeline."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from ..codec.errors import MelwireError
from ..codec.packets import CodecModel, Decoded, Output, StreamInfo, check_model
from ..codec.timeline import Timeline
from ..models import AnyModel, ModelChoice
from .blocks import Block
from .wire.tracking import Step, Tracker

GetModel = Callable[[StreamInfo], CodecModel]

log = logging.getLogger("melwire")


def model_getter(model: AnyModel | Sequence[AnyModel] | GetModel) -> GetModel:
    """A stream of another model than those given is decoded all the same, if that model is bundled."""
    return model if callable(model) else ModelChoice.for_any_stream(model)


class LiveDecoder:
    """Takes one call at a time, from any thread. Trouble is counted in `tracker`, never raised."""

    def __init__(self, node: str, tracker: Tracker, get_model: GetModel, output: Output) -> None:
        self._node, self._tracker, self._get_model, self._output = node, tracker, get_model, output
        self._stream = ""
        self._timeline: Timeline | None = None
        self._centres_hz = np.empty(0, np.float32)
        self._complaint, self._is_concealing = "", False
        self._is_after_unread = False  # what is concealed up to the next sync point is the consumer's doing

    def decode(self, step: Step) -> list[Block]:
        counters, blocks = self._tracker.counters, list[Block]()
        if step.packets and (step.restart or step.stream != self._stream):
            self._start(step)
        self._is_after_unread |= step.after_unread
        for packet in step.packets:
            if self._timeline is None:
                counters.wrong_model += 1
                counters.wrong_model_s += step.info.packet_s
                continue
            parts = list(self._timeline.push(packet))
            blocks += (self._block(step, part) for part in parts)
            self._is_concealing = bool(parts) and parts[-1].concealed
            self._is_after_unread &= self._is_concealing
            if self._is_after_unread and not parts[-1].error:
                counters.unread_s += step.info.packet_s
            elif self._is_concealing:
                counters.lost_s += step.info.packet_s
                counters.malformed += bool(parts[-1].error)
        if self._is_concealing:
            self._tracker.need_sync()
        return blocks

    def _block(self, step: Step, part: Decoded) -> Block:
        rate, start = step.info.sample_rate, part.start_sample
        return Block(
            part.audio,
            rate,
            start,
            step.origin_s + start / rate,
            self._node,
            part.frames,
            self._centres_hz,
            part.latents,
            part.concealed,
            stream=step.stream,
            frame_samples=step.info.frame_samples,
        )

    def _start(self, step: Step) -> None:
        self._stream, self._timeline, self._is_concealing = step.stream, None, False
        try:
            model = self._get_model(step.info)
            check_model(step.info, model)
            self._timeline = Timeline(model, step.info, self._output, fill_gaps=self._output == "audio")
            self._centres_hz = model.band_centres_hz * np.float32(step.info.speed)
        except MelwireError as error:
            if str(error) != self._complaint:
                log.warning("cannot decode %s: %s", self._node, error)
            self._complaint = str(error)


def decode_steps(jobs: Sequence[tuple[LiveDecoder, Step]]) -> list[list[Block]]:
    return [decoder.decode(step) for decoder, step in jobs]

"""From nodes' packets to blocks that leave no hole in the timeline."""

import itertools
import logging
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..codec.errors import MelwireError
from ..codec.packets import CodecModel, Decoded, Output, Packet, StreamInfo, check_model
from ..codec.timeline import Timeline, push_together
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
        return decode_together([(self, step)])[0]

    def _timeline_for(self, step: Step, packet: Packet) -> Timeline | None:
        if packet is step.packets[0] and (step.restart or step.stream != self._stream):
            self._start(step)
        self._is_after_unread |= step.after_unread and packet is step.packets[0]
        if self._timeline is None:
            self._tracker.counters.wrong_model += 1
            self._tracker.counters.wrong_model_s += step.info.packet_s
        return self._timeline

    def _add_blocks(self, step: Step, parts: Iterable[Decoded], blocks: list[Block]) -> None:
        """`parts` are all that one packet gave."""
        rate, part = step.info.sample_rate, None
        for part in parts:
            start = part.start_sample
            blocks.append(
                Block(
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
            )
        self._is_concealing = part is not None and part.concealed
        self._is_after_unread &= self._is_concealing
        if part and self._is_after_unread and not part.error:
            self._tracker.counters.unread_s += step.info.packet_s
        elif part and part.concealed:
            self._tracker.counters.lost_s += step.info.packet_s
            self._tracker.counters.malformed += bool(part.error)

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


def decode_together(jobs: Sequence[tuple[LiveDecoder, Step]]) -> list[list[Block]]:
    """Return each step's blocks. One packet of every node goes through the networks at once."""
    results: list[list[Block]] = [[] for _ in jobs]
    lines: dict[LiveDecoder, list[tuple[LiveDecoder, Step, Packet, list[Block]]]] = {}
    for (decoder, step), blocks in zip(jobs, results, strict=True):
        line = lines.setdefault(decoder, [])
        for packet in step.packets:
            line.append((decoder, step, packet, blocks))
    for turn in itertools.zip_longest(*lines.values()):
        pushes, takers = [], []
        for decoder, step, packet, blocks in filter(None, turn):
            if timeline := decoder._timeline_for(step, packet):
                pushes.append((timeline, packet))
                takers.append((decoder, step, blocks))
        for (decoder, step, blocks), parts in zip(takers, push_together(pushes), strict=True):
            decoder._add_blocks(step, parts, blocks)
    for decoder in lines:
        if decoder._is_concealing:
            decoder._tracker.need_sync()
    return results

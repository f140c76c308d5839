"""What every stage with state shares: it keeps streams apart, and starts afresh after a gap."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from typing import Protocol, TypeVar

from ..blocks import Block, check_block

Out = TypeVar("Out", covariant=True)
MAX_OPEN_STREAMS = 4096  # beyond them, the one that was heard least recently is taken to have ended


class RunState(Protocol[Out]):
    """For one unbroken run of one stream, made from its first block."""

    def push(self, block: Block) -> Iterable[Out]: ...

    def flush(self, last: Block) -> Iterable[Out]:
        """The run has ended with `last`, which was pushed."""


def first_frame(block: Block) -> int:
    """A frame comes with the audio that it finishes, so frame 0 comes with none."""
    return -(-block.start_sample // block.frame_samples) + 1 if block.start_sample else 0


def _follows(block: Block, last: Block, frames_so_far: int) -> bool:
    formats = [(one.sample_rate, one.audio.shape[1], one.concealed) for one in (block, last)]
    end = last.start_sample + len(last.audio)
    if not len(last.audio) and last.frame_samples and frames_so_far:
        end = (frames_so_far - 1) * last.frame_samples
    return formats[0] == formats[1] and block.start_sample == end


async def by_run(blocks: AsyncIterable[Block], start: Callable[[Block], RunState[Out]]) -> AsyncIterator[Out]:
    """Concealed audio is a run of its own."""
    runs: dict[tuple[str, str], tuple[RunState[Out], Block, int]] = {}
    async for block in blocks:
        key = check_block(block).node, block.stream
        out: list[Out] = []
        if (run := runs.pop(key, None)) and not _follows(block, run[1], run[2]):
            out, run = [*run[0].flush(run[1])], None
        state, _, frames = run or (start(block), block, first_frame(block) if block.frame_samples else 0)
        out += state.push(block)
        if block.is_last:
            out += state.flush(block)
        else:
            runs[key] = state, block, frames + len(block.latents if len(block.latents) else block.frames)
        if len(runs) > MAX_OPEN_STREAMS:
            state, last, _ = runs.pop(next(iter(runs)))
            out += state.flush(last)
        for item in out:
            yield item
    for state, last, _ in runs.values():
        for item in state.flush(last):
            yield item


def block_like(block: Block, sample_rate: int, start_sample: int, **contents: object) -> Block:
    """Return a block of the same stream at another place, dated by the same clock."""
    return Block(
        **{"audio": block.audio[:0], **contents},  # type: ignore[arg-type]
        sample_rate=sample_rate,
        start_sample=start_sample,
        captured_s=block.captured_s + start_sample / sample_rate - block.start_sample / block.sample_rate,
        node=block.node,
        concealed=block.concealed,
        can_wait=block.can_wait,
        stream=block.stream,
    )

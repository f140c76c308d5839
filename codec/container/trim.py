"""Which of a file's decoded samples and frames are its audio."""

import sys
from typing import NamedTuple

from ..packets import StreamInfo

_NO_END = sys.maxsize // 2


class SliceSpan(NamedTuple):
    """A stretch of a stream's timeline, and the packets that hold it."""

    samples: range
    frames: range
    packets: range


class Trim(NamedTuple):
    skip_samples: int = 0
    kept_samples: int | None = None  # None means to the end
    first_index: int = 0  # of the first packet that is heard, so that losing it moves nothing; 0 if unstated

    def span(self, info: StreamInfo, first_index: int, start: int = 0, count: int | None = None) -> SliceSpan:
        """Place `count` samples from `start` of the trimmed audio, given the first packet that is heard."""
        hop, first_sample = info.frame_samples, info.start_sample(first_index)
        stop = _NO_END if self.kept_samples is None else self.kept_samples
        stop = self.skip_samples + (stop if count is None else min(stop, start + count))
        start = min(self.skip_samples + start, stop)
        # A cut has the frames that the same slice of the uncut stream has.
        frame_origin = first_sample if self.skip_samples else first_index * info.packet_samples
        frames = range(*(-(-(frame_origin + sample) // hop) for sample in (start, stop)))
        first_packet = max(first_index, (frame_origin + start) // info.packet_samples)
        return SliceSpan(
            range(first_sample + start, first_sample + stop),
            frames,
            range(first_packet, frames.stop // info.packet_frames + 1),
        )


NO_TRIM = Trim()

"""A .mlw file or pipe, pulled through a FileDecoder."""

from collections import deque
from collections.abc import Iterator
from typing import Protocol

from ..codec.container.reader import Header
from ..codec.file_decoder import FileDecoder
from ..codec.packets import MAX_PEAK, Decoded, Output
from ..models import ModelChoice
from .findings import damage_findings, describe_span
from .read_ahead import read_ahead_on

_MAX_LISTED = 20  # stretches of damage; `verify` lists them all


class Bytes(Protocol):
    @property
    def size(self) -> int | None:
        """None for a pipe."""

    @property
    def position(self) -> int: ...

    def read_some(self) -> bytes: ...

    def seek(self, position: int, /) -> None: ...


class DecodedFile:
    """Iterate once for the decoded packets. The header is read on creation."""

    def __init__(
        self,
        source: Bytes,
        model: ModelChoice,
        output: Output = "audio",
        start_s: float = 0.0,
        duration_s: float | None = None,
        max_peak: float = MAX_PEAK,
        threads: int | None = None,
        *,
        with_frames: bool = False,  # beside audio
        with_attachments: bool = False,
        resume: tuple[Header, int, int, int] | None = None,  # see FileDecoder.resume
    ) -> None:
        self._source, self.is_pipe = source, source.size is None
        self.decoder = FileDecoder(
            model.for_stream,
            output,
            start_s=start_s,
            duration_s=duration_s,
            max_peak=max_peak,
            with_frames=with_frames or output != "audio",
            with_attachments=with_attachments,
            read_ahead=read_ahead_on(threads),
        )
        self._pushed: deque[Iterator[Decoded]] = deque()
        self._has_ended = False
        if resume:
            self.decoder.resume(*resume)
            source.seek(resume[2])
            self._read()
        while not self.decoder.header:  # or the end raises
            self._read()
        self.info, self.tags = self.decoder.header.info, self.decoder.header.tags
        self.attachments = self.decoder.header.attachments
        self.model = model.for_stream(self.info)

    def _read(self) -> None:
        data = self._source.read_some()
        self._pushed.append(self.decoder.push(data) if data else self.decoder.flush())
        self._has_ended = not data
        if not self.is_pipe and (unread := self.decoder.skip_unread()):
            self._source.seek(self._source.position + unread)

    def __iter__(self) -> Iterator[Decoded]:
        while self._pushed:
            for decoded in self._pushed.popleft():
                while not (self.is_pipe or self._has_ended) and self.decoder.wants_more:
                    self._read()
                yield decoded
            if not (self._pushed or self._has_ended or self.decoder.finished):
                self._read()

    @property
    def duration_s(self) -> float:
        """Of what has been decoded so far."""
        return self.decoder.samples / self.info.sample_rate

    @property
    def is_damaged(self) -> bool:
        return bool(self.decoder.damage)

    def warnings(self) -> list[str]:
        first_sample = self.decoder.first_sample or 0
        found = [str(finding) for finding in damage_findings(self.decoder.damage, self.info, first_sample)]
        for gap in self.decoder.gaps:
            start_s, end_s = (
                (sample - first_sample) / self.info.sample_rate for sample in (gap.start, gap.stop)
            )
            found.append(f"nothing was recorded {describe_span(start_s, end_s)}")
        if len(found) > _MAX_LISTED:
            found[_MAX_LISTED:] = [f"and {len(found) - _MAX_LISTED} more, which `melwire verify` lists"]
        if limited := self.decoder.limited_samples:
            found.append(
                f"{limited} samples were cut back to the highest peak allowed; `max_peak=` raises it"
            )
        return found

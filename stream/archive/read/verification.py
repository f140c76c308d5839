"""Reads an archive through, and finds what is damaged, missing or half done. It loads no model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ....codec.container.reader import Damage
from ....codec.errors import BitstreamError
from ..names import SET_ASIDE
from ..recordings import Recording
from ..source_list import Sending, SourceList
from ..spans import EARLIEST_S, LATEST_S
from ..turns import is_half_edited
from .catalog import Catalog
from .inventory import StreamSummary, summarise


@dataclass(frozen=True)
class Fault:
    kind: Literal["damaged", "unreadable", "set_aside", "incomplete", "half_edited"]
    node: str
    path: Path
    reason: str


class NodeVerification:
    def __init__(self, catalog: Catalog, node: str) -> None:
        homes = catalog.find(node)
        self._node, self._contents = node, catalog.contents(homes, EARLIEST_S, LATEST_S)
        self._recorded = [home.path for home, is_recorded in homes if is_recorded]
        self.streams = summarise(node, self._contents.values())
        self.segments = [one for summary in self.streams for one in summary.segments]

    def segment_faults(self, segment: Recording) -> list[Fault]:
        # A recorder may have been writing its end, so damage counts only if it is there twice.
        if _damage(segment) and (reason := _damage(segment)):
            return [Fault("damaged", self._node, segment.path, reason)]
        return []

    def other_faults(self) -> Iterator[Fault]:
        node, streams = self._node, {one.stream: one for one in self.streams}
        for folder, contents in self._contents.items():
            yield from (Fault("unreadable", node, one.path, one.reason) for one in contents.unreadable)
            for path in sorted(folder.glob(f"*{SET_ASIDE}")):
                yield Fault("set_aside", node, path, "the recorder could not read this, and set it aside")
        for folder in self._recorded:
            if is_half_edited(folder.parent):
                reason = "an edit was stopped half-way; run it again, or start the recorder, to finish it"
                yield Fault("half_edited", node, folder.parent, reason)
            sources = SourceList(folder)
            for sending in sources:
                reason = "" if sending.is_trimmed else _lack(sending, streams.get(sending.stream))
                if reason and not sources.superseded_by(sending.stream):
                    yield Fault("incomplete", node, folder, reason)


def _lack(sending: Sending, summary: StreamSummary | None) -> str:
    if summary and summary.is_whole:
        return ""
    held_s = summary.recorded_s if summary else 0
    length = f"of the {sending.read.duration_s:.1f} s of" if sending.read else "of the unfinished sending of"
    return (
        f"it holds {held_s:.1f} s {length} {sending.file.name}; send the file again, "
        f"or drop it with `melwire archive remove --stream {sending.stream}`"
    )


def _damage(segment: Recording) -> str:
    try:
        found = [event for event in segment.events(0) if isinstance(event, Damage)]
    except FileNotFoundError:  # a cap or an edit has just taken it
        return ""
    except OSError as error:
        return str(error.strerror)
    except BitstreamError as error:
        return str(error)
    lost_s = sum(len(one.lost_samples(segment.info)) for one in found) / segment.info.sample_rate
    return found[0].reason + (f", and {lost_s:.2f} s are lost" if lost_s else "") if found else ""

"""The recorder's part in sending files: it keeps a node's list of sources, and answers its inquiries."""

import time
from dataclasses import replace
from pathlib import Path

from ...wire.control import MAX_ACK_SPANS, printable
from ...wire.inquiries import Inquiry, Verdict
from ...wire.source_files import Coding, SourceFile, WholeRead, former_stream_of, stream_of
from ..source_check import SourceChecker, StoredPackets
from ..source_list import Sending, SourceList
from .segments import add_missing_tags, set_aside
from .stored_stream import StoredStream

_TOLERATED_OVERLAP_MS = 1500  # most recorders state their times in whole seconds
_MAX_NAMED_OVERLAPS, _MAX_SPANS, _MAX_TEXT = 2, MAX_ACK_SPANS // 8, 300  # so that an answer fits a message


class SourceKeeper:
    def __init__(self, node_folder: Path) -> None:
        self.checker = SourceChecker(SourceList(node_folder))
        self.inquiry: Inquiry | None = None  # that is being answered
        self._verdicts: list[Verdict] = []

    @property
    def sources(self) -> SourceList:
        return self.checker.sources

    def begin(self, stream: str, file: SourceFile, *, has_audio: bool) -> Sending:
        """List a sending. If the same recording's time has been corrected, so is this one's."""
        if sending := self.sources.get(stream):
            return sending
        sending = self.sources.numbered(Sending(stream, file))
        earlier = [
            one for one in self.sources.of_same_recording(sending) if one.file.start_ms == file.start_ms
        ]
        if earlier and not has_audio:
            sending = replace(sending, shift_ms=earlier[-1].shift_ms)
        self.sources.add(sending)
        return sending

    def finish(self, stored: StoredStream, file: SourceFile, read: WholeRead) -> bool:
        """Make a sending the one that is heard, if reading its segments finds all of it."""
        stored.close_all()
        sending = replace(self.begin(stored.ledger.stream, file, has_audio=True), file=file, read=read)
        found = self.checker.check(sending)
        if not found.is_whole:
            stored.start_from(found.packets, found.segments)
            return False
        is_changed = bool(found.damaged)
        for name in found.segments:
            if name in found.damaged:  # its audio has just come again
                set_aside(self.sources.folder / name.path)
            else:
                is_changed |= add_missing_tags(self.sources.folder / name.path, name, stored.ledger.tags)
        replaces = sorted({*sending.replaces, *self._former_streams(sending)})
        sending = replace(
            sending, replaces=replaces, verified="" if is_changed else found.stamp, is_trimmed=False
        )
        self.sources.add(self.sources.numbered(sending), durable=True)
        return True

    def take(self, inquiry: Inquiry) -> None:
        if inquiry != self.inquiry:  # else the node has only asked again
            self.inquiry, self._verdicts = inquiry, []
            if self.sources.has_changed():
                self.checker = SourceChecker(SourceList(self.sources.folder))
            self.checker.refresh()

    def answer(self, until_s: float) -> list[Verdict] | None:
        """Work on the inquiry until a monotonic time. Return None if it needs longer."""
        assert self.inquiry
        for sha256, start_ms in self.inquiry.files[len(self._verdicts) :]:
            self._verdicts.append(self._verdict(sha256, start_ms, self.inquiry.coding))
            if time.monotonic() > until_s and len(self._verdicts) < len(self.inquiry.files):
                return None
        self.inquiry = None
        return self._verdicts

    def _verdict(self, sha256: str, start_ms: int, coding: Coding) -> Verdict:
        for sending in self.checker.heard_sendings(sha256, start_ms):
            if sending.read and sending.file.coding == coding and self._check(sending).is_whole:
                return Verdict(
                    whole=True,
                    problems=[_brief(problem) for problem in sending.read.problems[:4]],
                    overlaps=[_brief(name) for name in self._overlaps(sending)[:_MAX_NAMED_OVERLAPS]],
                    supersedes=self._supersedes(sending),
                    shift_ms=sending.start_ms - start_ms,
                )
        own = self.sources.get(stream_of(sha256, start_ms, coding))
        return Verdict(held=list(self.checker.check(own).packets)[:_MAX_SPANS] if own else [])

    def _check(self, sending: Sending) -> StoredPackets:
        found = self.checker.check(sending)
        if found.is_whole and not found.damaged and found.stamp != sending.verified:
            self.sources.add(replace(sending, verified=found.stamp))
        return found

    def _overlaps(self, sending: Sending) -> list[str]:
        start_ms, end_ms = sending.start_ms, sending.end_ms
        listed = [one for one in self.sources.during(start_ms, end_ms) if one.stream != sending.stream]
        others = [(one.stream, one.file.name, one.start_ms, one.end_ms) for one in listed] + [
            (one.stream, f"stream {one.stream}", round(1000 * one.start_s), round(1000 * one.end_s))
            for one in self.checker.unlisted_during(start_ms, end_ms)
        ]
        names = (
            name
            for stream, name, from_ms, to_ms in others
            if min(end_ms, to_ms) - max(start_ms, from_ms)
            > min(_TOLERATED_OVERLAP_MS, 0.9 * (end_ms - start_ms))
            and not self.sources.superseded_by(stream)
        )
        return list(dict.fromkeys(names))

    def _supersedes(self, sending: Sending) -> str:
        assert sending.read
        onsets = [one.read.onset for one in self.sources.of_same_recording(sending) if one.read]
        if onsets and onsets[-1] not in ("", sending.read.onset):
            return "other"
        return "same" if onsets or sending.replaces else ""

    def _former_streams(self, sending: Sending) -> set[str]:
        """Find what 0.2 made of the same file, at the time that it gave it or at the right one."""
        keys = sending.file.former_keys
        return {
            one.stream
            for start_ms in {sending.start_ms, *keys.values()}
            for one in self.checker.unlisted_during(start_ms, start_ms + sending.end_ms - sending.start_ms)
            if one.stream in (former_stream_of(key, one.info) for key in keys)
        }


def _brief(text: object) -> str:
    return printable(str(text)[:_MAX_TEXT])

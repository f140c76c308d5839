"""The recorder's part in sending files: it keeps a node's list of sources, and answers its inquiries."""

import time
from dataclasses import replace
from pathlib import Path

from ...wire.control import MAX_ACK_SPANS, printable
from ...wire.inquiries import Inquiry, Verdict
from ...wire.source_files import Coding, SourceFile, WholeRead, former_stream_of, stream_of
from ..source_check import SourceChecker, StoredPackets, heard_instead
from ..source_list import Sending, SourceList
from .segments import add_missing_tags, set_aside
from .stored_stream import StoredStream

_MAX_NAMED_OVERLAPS, _MAX_SPANS, _MAX_TEXT = 2, MAX_ACK_SPANS // 8, 300  # so that an answer fits a message
_TAG_LOSS = "the recorder could not store all of its tags"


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
        if not stored.ledger.has_all_tags:
            read = replace(read, problems=[*read.problems, _TAG_LOSS])
        verified = "" if is_changed else found.stamp
        sending = replace(sending, read=read, replaces=replaces, verified=verified, is_trimmed=False)
        sending = self.sources.numbered(sending)
        self.sources.add(replace(sending, queue_place=self._queue_place(sending)), durable=True)
        return True

    def note_capped(self, stream: str) -> None:
        """Tell a segment that a cap has deleted from one that is lost."""
        if (sending := self.sources.get(stream)) and not sending.is_trimmed:
            self.sources.add(replace(sending, is_trimmed=True))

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
                rivals = self.checker.rivals(sending)
                names, hider = list(dict.fromkeys(one.name for one in rivals)), heard_instead(sending, rivals)
                earlier = [one for one in self.sources.of_same_recording(sending) if one.read]
                return Verdict(
                    whole=True,
                    problems=[_brief(problem) for problem in sending.read.problems[:4]],
                    overlaps=[_brief(name) for name in names[:_MAX_NAMED_OVERLAPS]],
                    hidden_by=hider.stream if hider else "",
                    supersedes=bool(earlier or sending.replaces),
                    shift_ms=sending.start_ms - start_ms,
                )
        own = self.sources.get(stream_of(sha256, start_ms, coding))
        return Verdict(held=list(self.checker.check(own).packets)[:_MAX_SPANS] if own else [])

    def _check(self, sending: Sending) -> StoredPackets:
        found = self.checker.check(sending)
        if found.is_whole and not found.damaged and found.stamp != sending.verified:
            self.sources.add(replace(sending, verified=found.stamp))
        return found

    def _queue_place(self, sending: Sending) -> int:
        """What had a time first keeps it, since its card may be wiped by now."""
        versions = [one for one in self.sources.of_same_recording(sending) if one.read]
        versions += [listed] if (listed := self.sources.get(sending.stream)) and listed.read else []
        latest = max(versions, key=lambda one: one.rank, default=None)
        if latest and latest.start_ms == sending.start_ms and latest.end_ms >= sending.end_ms:
            return latest.queue_place
        own = {*sending.replaces, *(one.stream for one in versions)}
        rivals = [one for one in self.checker.rivals(sending) if one.stream not in own]
        return sending.number if rivals else 0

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

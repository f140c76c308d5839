"""Sends recordings, each as a stream at its own time, until the recorder confirms that it holds them all.

Nothing that an earlier run did is trusted. The node asks the recorder about each file, and reads those that
it lacks. Once the spool is empty it asks about every file again, and sends again what is still missing.
"""

import contextlib
import logging
import math
from collections.abc import AsyncIterator, Iterator
from dataclasses import asdict
from pathlib import Path

from ..tasks import Worker
from ..wire.inquiries import MAX_INQUIRY_FILES, Verdict
from ..wire.notices import Notice
from ..wire.ranges import Ranges
from ..wire.source_files import Coding
from .card_files import CardFile, CardSurvey
from .feeder import Checkpoint, Item, StreamEnd, StreamStart
from .file_source import ULTRASOUND_LOSS, FileSource
from .fingerprints import Fingerprints
from .sender import Sender
from .sound_marks import SoundMarker
from .spool.unread_cards import note_unread

_PATIENCE_S = 3.0  # for an answer, before new files go into the spool without one
_GROUP_BYTES = 256 << 20  # that are hashed and then coded, while the system still has them in memory
_MAX_READS = 2  # of one file in a run, after which the archive is taken not to keep it
_NAMED_OTHERS = 5

log = logging.getLogger("melwire")


class Card:
    """One file that fails does not stop the rest."""

    def __init__(self, survey: CardSurvey, sender: Sender, *, pace: bool = False, block_ms: int = 20) -> None:
        self._survey, self._sender, self._pace, self._block_ms = survey, sender, pace, block_ms
        self._coding: Coding = sender.coding | (
            {f"raw_{name}": value for name, value in asdict(survey.raw).items()} if survey.raw else {}
        )
        self._reads: dict[Path, int] = {}  # in this run, to the end
        self._spooled: set[Path] = set()  # or held already
        self._confirmed: dict[CardFile, Verdict] = {}
        self._named: set[Path] = set()
        self._is_surveyed = False

    @property
    def sent(self) -> int:
        return len(self._reads)

    @property
    def known(self) -> int:
        return sum(file.path not in self._reads for file in self._confirmed)

    @property
    def failed(self) -> int:
        return len(self._survey.failures)

    @property
    def lacking(self) -> int:
        """Files that are in the archive only in part, or are not heard in full."""
        return sum(bool(verdict.problems or verdict.hidden_by) for verdict in self._confirmed.values())

    @property
    def unconfirmed(self) -> int:
        return len(set(self._survey.paths) - self._survey.failures.keys()) - len(self._confirmed)

    @property
    def is_empty(self) -> bool:
        return self._is_surveyed and not (self._survey.paths or self.failed)

    @property
    def is_archived(self) -> bool:
        return self._is_surveyed and not (self.failed or self.unconfirmed)

    @property
    def confirmed_streams(self) -> set[str]:
        return {file.stream(self._coding) for file in self._confirmed}

    async def __aiter__(self) -> AsyncIterator[Item]:
        yield StreamStart(is_live=False)  # so that the node is not taken to wait for a source
        with contextlib.closing(Worker("recordings")) as self._worker:
            self._recorder = await self._sender.recorder_wait()
            self._backlog = self._recorder.backlog
            folder = self._backlog.spool.folder
            await self._note_unread(True)
            self._fingerprints = await self._worker.call(Fingerprints, folder)
            files = await self._worker.call(self._survey.examine, self._fingerprints)
            self._is_surveyed = True
            try:
                async for item in self._send_all(files):
                    yield item
            finally:
                self._name_troubles()

    def report(self) -> Iterator[str]:
        """Yield what the recorder has confirmed, whether this run or an earlier one sent it."""
        for file, verdict in self._confirmed.items():
            for problem in verdict.problems:
                yield f"{file.path} is archived only in part: {problem}"
            if verdict.overlaps:
                overlap = f"overlaps another recording in time ({', '.join(map(str, verdict.overlaps))})"
                advice = "send each recorder's files under a `node=` of its own"
                if verdict.hidden_by:
                    overlap += ", and is stored but not heard there"
                    advice += (
                        f", or give the other up with `melwire archive remove --stream {verdict.hidden_by}`"
                    )
                yield f"{file.path} {overlap}; {advice}"
        if count := sum(one.supersedes for file, one in self._confirmed.items() if file.path in self._reads):
            yield f"{count} file(s) replace what was sent of them before"
        if count := sum(bool(verdict.shift_ms) for verdict in self._confirmed.values()):
            yield f"{count} file(s) stay at the times to which `melwire archive retime` moved them"
        if others := self._survey.others:  # a recorder's log, or a format that nothing here can read
            names = ", ".join(path.name for path in others[:_NAMED_OTHERS]) + ", ..." * (
                len(others) > _NAMED_OTHERS
            )
            yield f"{len(others)} file(s) or folder(s) are not taken for audio, and were not sent: {names}"
        if self.is_empty:
            yield f"there are no audio files in {self._survey.source}; check that the card is mounted there"
        waiting = f", {self.unconfirmed} not confirmed by a recorder" * bool(self.unconfirmed)
        yield f"{self.sent} file(s) read, {self.known} sent before, {self.failed} failed{waiting}"

    async def _send_all(self, files: list[CardFile]) -> AsyncIterator[Item]:
        was_idle, verdicts = not self._backlog.seconds, dict[CardFile, Verdict]()
        is_answered = True
        for group in _groups(files, _GROUP_BYTES):
            group = await self._worker.call(self._survey.fingerprint, group, self._fingerprints)
            answer = await self._ask(group, _PATIENCE_S) if is_answered or self._sender.has_recorder else None
            is_answered, verdicts = answer is not None, verdicts | (answer or {})
            self._name_troubles()
            async for item in self._send_missing(group, answer or {}, trusts_spool=True):
                yield item
        is_settled = was_idle and not self._reads  # so those answers still hold
        while files := [file for file in files if not self._is_given_up(file)]:
            await self._note_unread(any(file.path not in self._spooled for file in files))
            if not (is_settled and all(file in verdicts for file in files)):
                yield (checkpoint := Checkpoint())
                await checkpoint.reached.wait()
                await self._recorder.until_delivered()
                if (answer := await self._ask(files, None)) is None:
                    log.warning("the recorder has taken the audio, but cannot confirm files; upgrade it")
                    return
                verdicts = answer
            if all(verdicts[file].whole for file in files):
                break
            is_settled = False
            async for item in self._send_missing(files, verdicts, trusts_spool=False):
                yield item
        await self._worker.call(self._confirm, {file: verdicts[file] for file in files})
        await self._note_unread(False)

    async def _note_unread(self, has_unread: bool) -> None:
        has_unread = has_unread or bool(self._survey.postponed or self._survey.failures)
        await self._worker.call(note_unread, self._backlog.spool.folder, self._survey.source, has_unread)

    async def _ask(self, files: list[CardFile], patience_s: float | None) -> dict[CardFile, Verdict] | None:
        verdicts: dict[CardFile, Verdict] = {}
        for group in _groups(files):
            asked = [(file.sha256, file.start_ms) for file in group]
            if (answer := await self._recorder.inquire(self._coding, asked, patience_s)) is None:
                return None
            verdicts.update(zip(group, answer, strict=True))
        return verdicts

    async def _send_missing(
        self, files: list[CardFile], verdicts: dict[CardFile, Verdict], *, trusts_spool: bool
    ) -> AsyncIterator[Item]:
        """Without an answer, a file that was once confirmed waits for one, since it may not be needed."""
        taken: set[str] = set()  # a card may have two copies of a file
        for file in files:
            stream, verdict = file.stream(self._coding), verdicts.get(file)
            if (
                (verdict and verdict.whole)
                or stream in taken
                or (trusts_spool and await self._backlog.call(self._backlog.spool.has_whole_file, stream))
            ):
                self._spooled.add(file.path)
            elif self._reads.get(file.path, 0) >= _MAX_READS:
                self._survey.failures[file.path] = (
                    "it was sent, but the archive does not keep it; check the recorder's log and its caps"
                )
            elif verdict or not self._fingerprints.get(stream):
                with self._survey.noting_failure(file.path):
                    async for item in self._read(file, Ranges(verdict.held if verdict else ())):
                        yield item
                    taken.update([] if self._is_given_up(file) else [stream])
            self._name_troubles(file.path)

    async def _read(self, file: CardFile, held: Ranges) -> AsyncIterator[Item]:
        source = await self._worker.call(FileSource.open, file.path, self._survey.raw)
        described = await self._worker.call(self._survey.describe, file, source, self._coding)
        if await self._has_changed(file):
            return
        if source.left_out:
            log.warning("%s: not kept: %s", file.path, ", ".join(source.left_out))
        is_full = await self._sender.keeps_ultrasound(
            source.sample_rate, source.channels, source.has_ultrasound
        )
        problems, marker = [ULTRASOUND_LOSS] * (source.has_ultrasound and not is_full), SoundMarker()
        yield StreamStart(
            self._pace, source.has_ultrasound, Notice(described.stream, source.tags, described), held
        )
        async for block in source.blocks(
            file.start_s, pace=self._pace, block_ms=self._block_ms, on_problem=problems.append
        ):
            marker.push(block.audio)
            yield block
        if not await self._has_changed(file):
            yield StreamEnd(marker.finish(), problems)
            self._reads[file.path] = self._reads.get(file.path, 0) + 1
            self._spooled.add(file.path)

    async def _has_changed(self, file: CardFile) -> bool:
        if has_changed := await self._worker.call(file.has_changed):
            self._survey.postponed[file.path] = "it is still being written"
        return has_changed

    def _confirm(self, verdicts: dict[CardFile, Verdict]) -> None:
        """The answers hold only for the card as it was, and a run may have taken hours."""
        survey = self._survey
        for file, verdict in verdicts.items():
            self._fingerprints.put(file.stream(self._coding), True)
            with survey.noting_failure(file.path):
                if file.has_changed():
                    survey.postponed[file.path] = "it has changed since it was read"
                else:
                    self._confirmed[file] = verdict
        survey.postponed |= dict.fromkeys(survey.find(), "it is new since this run began")

    def _is_given_up(self, file: CardFile) -> bool:
        return file.path in self._survey.failures or file.path in self._survey.postponed

    def _name_troubles(self, *paths: Path) -> None:
        failures, postponed = self._survey.failures, self._survey.postponed
        for path in paths or sorted((failures.keys() | postponed.keys()) - self._named):
            if path not in self._named and (path in failures or path in postponed):
                self._named.add(path)
                reason = (
                    failures[path]
                    if path in failures
                    else f"{postponed[path]}, so it is left for the next run"
                )
                log.warning("%s", reason if str(path) in reason else f"{path}: {reason}")


def _groups(files: list[CardFile], most_bytes: float = math.inf) -> Iterator[list[CardFile]]:
    group: list[CardFile] = []
    size_bytes = 0
    for file in files:
        group.append(file)
        size_bytes += file.state.size_bytes
        if len(group) == MAX_INQUIRY_FILES or size_bytes >= most_bytes:
            yield group
            group, size_bytes = [], 0
    if group:
        yield group

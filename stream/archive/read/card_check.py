"""Says of each file on a card whether an archive holds all of it."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from ....audio.open_audio import RawFormat
from ....audio.start_time import stated_start
from ....codec.errors import InputError, MelwireError
from ....files.batch.planning import BatchPlan, find_inputs
from ....files.encode_file import Encoding
from ....files.recognising import open_input
from ..source_check import SourceChecker, heard_instead
from ..source_list import Sending, SourceList
from .catalog import Catalog

State = Literal["held", "lacking", "hidden", "damaged", "incomplete", "superseded", "missing", "unreadable"]


@dataclass(frozen=True)
class FileCheck:
    path: Path
    state: State
    reason: str = ""
    node: str | None = None
    sending: Sending | None = None

    @property
    def is_safe(self) -> bool:
        return self.state == "held"


class CardCheck:
    """It goes by each file's bytes, and reads through the segments that were made of them."""

    def __init__(self, catalog: Catalog, nodes: list[str], card: Path, raw: RawFormat | None) -> None:
        if not card.exists():
            raise InputError(f"there is no {card}; give the card's folder, or a file on it")
        self._raw, found = raw, BatchPlan()
        self.files = list(find_inputs(card, Encoding(raw=raw), found))
        self.unlistable = [FileCheck(one.job.source, "unreadable", one.error or "") for one in found.settled]
        self.others = found.ignored  # which are not audio, so no archive has them
        self._by_size: dict[int, dict[tuple[str, SourceChecker], None]] = defaultdict(dict)
        for node in nodes:
            for home in (home for home, is_recorded in catalog.find(node) if is_recorded):
                checker = SourceChecker(SourceList(home.path), reads_all=True)
                for sending in checker.sources:
                    self._by_size[sending.file.size_bytes][node, checker] = None

    def judge(self, path: Path) -> FileCheck:
        try:
            verdicts = self._verdicts(path)
        except (OSError, MelwireError) as error:
            return FileCheck(path, "unreadable", getattr(error, "strerror", None) or str(error))
        missing = FileCheck(path, "missing", "the archive has no record of it; send it")
        return next((one for one in verdicts if one.is_safe), verdicts[0] if verdicts else missing)

    def _verdicts(self, path: Path) -> list[FileCheck]:
        if not (checkers := self._by_size.get(path.stat().st_size)):
            return []
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        verdicts = []
        for node, checker in checkers:
            heard = checker.heard_sendings(sha256)
            for sending in heard or checker.sources.of_content(sha256):
                if not self._is_of(path, sending):
                    continue
                state, reason = _state(checker, sending) if heard else _SUPERSEDED
                verdicts.append(FileCheck(path, state, reason, node, sending))
        return verdicts

    def _is_of(self, path: Path, sending: Sending) -> bool:
        """The same bytes, under a name that states another time, are another recording."""
        if (name := PurePosixPath(sending.file.name).name) == path.name:
            return True
        with open_input(path, self._raw) as reader:
            own, other = (stated_start(reader.tags, one, reader.sample_rate) for one in (path.name, name))
        return own == other


_SUPERSEDED: tuple[State, str] = "superseded", "another version of it was sent later, and is heard instead"


def _state(checker: SourceChecker, sending: Sending) -> tuple[State, str]:
    stored = checker.check(sending)
    if stored.is_whole and sending.read:
        if sending.read.problems:
            return "lacking", "; ".join(sending.read.problems)
        if hider := heard_instead(sending, checker.rivals(sending)):
            return "hidden", f"it is stored, but another recording of its time is heard ({hider.name})"
        is_gated = bool({"quiet_below_db", "send_on"} & sending.file.coding.keys())
        return "held", "with silence wherever its gate was closed" * is_gated
    if stored.damaged:
        return "damaged", f"{checker.sources.folder / stored.damaged[0].path} is damaged; send the file again"
    if not sending.read:
        return "incomplete", "its sending was not finished; send it again"
    share = sum(end - start for start, end in stored.packets) / sending.read.packets
    return "incomplete", f"the archive has only {int(100 * share)}% of it; send it again"

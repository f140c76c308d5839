"""The cards of which a spool has not taken in every file. Emptying the spool does not finish those."""

import contextlib
import json
from pathlib import Path

from ....storage.atomic import replace_file

UNREAD_FILE = "unread.json"


def unread_cards(spool_folder: Path) -> list[str]:
    try:
        return list(map(str, json.loads((spool_folder / UNREAD_FILE).read_bytes())))
    except (OSError, ValueError, TypeError):
        return []


def note_unread(spool_folder: Path, card: Path, is_unread: bool) -> None:
    before, name = unread_cards(spool_folder), str(card.resolve())
    after = [other for other in before if other != name] + [name] * is_unread
    with contextlib.suppress(OSError):  # the spool reports a disk that cannot be written
        if not after:
            (spool_folder / UNREAD_FILE).unlink(missing_ok=True)
        elif set(after) != set(before):
            replace_file(spool_folder / UNREAD_FILE, json.dumps(after).encode())

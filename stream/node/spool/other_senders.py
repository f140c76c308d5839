"""Other senders that use the same spool: the next run of this node, and nodes with other names."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from ....codec.errors import InputError
from ....storage import disk
from ...tasks import Result
from .unread_cards import unread_cards

_CLAIM = ".next"  # a folder whose lock is held by a sender that waits for the spool
_HANDOVER_S, _POLL_S = 8.0, 0.1

log = logging.getLogger("melwire")


async def take_over(folder: Path, open_spool: Callable[[], Awaitable[Result]]) -> Result:
    """Open a spool. If another sender has it, ask for it: one that is only draining gives it up."""
    deadline_s = time.monotonic() + _HANDOVER_S
    with contextlib.ExitStack() as stack:
        claim = None
        while True:
            try:
                return await open_spool()
            except InputError:
                if time.monotonic() > deadline_s:
                    raise
            with contextlib.suppress(InputError):  # the other may be looking at it just now
                claim = claim or stack.enter_context(disk.lock_folder(folder / _CLAIM, ""))
            await asyncio.sleep(_POLL_S)


def is_wanted(folder: Path) -> bool:
    return _is_locked(folder / _CLAIM)


def mention_other_spools(folder: Path) -> None:
    """Audio that was spooled under another name, as before a node was renamed, is sent by nobody."""
    with contextlib.suppress(OSError):
        for other in sorted(folder.parent.iterdir()):
            if other != folder and any(other.glob("*.spool")) and not _is_locked(other):
                cards = unread_cards(other)
                log.warning(
                    "%s holds audio of a node that is not running; %s",
                    other,
                    f"files of {cards[0]} are still unread, so send that again with `node={other.name}`"
                    if cards
                    else f"send it with `node={other.name}` and `drain=True`",
                )


def _is_locked(folder: Path) -> bool:
    try:
        if folder.is_dir():
            disk.lock_folder(folder, "").close()
    except InputError:
        return True
    except OSError:
        pass
    return False

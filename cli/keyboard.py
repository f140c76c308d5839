"""Single keys from a terminal, as they are pressed."""

import contextlib
import os
import re
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator

_ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
_KEY = re.compile(r"\x1b[\[O][0-?]*([@-~])|(.)", re.DOTALL)


def _is_in_front(terminal: int) -> bool:
    """A job in the background is stopped if it touches its terminal."""
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:  # it is not the terminal that controls this process
        return True


def _no_keys(wait_s: float) -> list[str]:
    time.sleep(wait_s)
    return []


@contextlib.contextmanager
def keyboard() -> Iterator[Callable[[float], list[str]]]:
    """Give a function that waits up to some seconds for keys: letters, or "left", "right", "up", "down"."""
    if sys.platform == "win32" or not (sys.stdin and sys.stdin.isatty()):
        yield _no_keys
        return
    import termios
    import tty

    terminal, usual_mode = sys.stdin.fileno(), None

    def read(wait_s: float) -> list[str]:
        nonlocal usual_mode
        if not _is_in_front(terminal):
            return _no_keys(wait_s)
        mode = termios.tcgetattr(terminal)
        if mode[tty.LFLAG] & termios.ICANON:  # at first, and when a shell has had it after Ctrl-Z
            usual_mode = mode
            tty.setcbreak(terminal, termios.TCSANOW)
        if not select.select([terminal], [], [], wait_s)[0]:
            return []
        text = os.read(terminal, 256).decode("latin-1")
        return [_ARROWS.get(code, "") or letter for code, letter in _KEY.findall(text)]

    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield read
    finally:
        signal.signal(signal.SIGTERM, earlier)
        if usual_mode and _is_in_front(terminal):
            termios.tcsetattr(terminal, termios.TCSAFLUSH, usual_mode)

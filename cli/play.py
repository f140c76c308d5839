"""`melwire play`."""

import argparse
import os
import sys
from pathlib import Path

from ..codec.errors import DamageWarning, InputError
from ..config.wording import as_flags
from ..files.batch.planning import BatchPlan
from ..files.playlist import playlist
from ..stream.io.player import Player
from .conversion import seconds
from .flags import add_settings, chosen_model, read_settings
from .keyboard import keyboard
from .progress import EXIT_DAMAGED, EXIT_FAILED, say

_KEYS = "space pauses, arrows seek, n is next, p is previous, q quits"
_SEEKS_S = {"left": -10, "right": 10, "down": -60, "up": 60}
_SKIPS = {"n": 1, "p": -1}
_TICK_S = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"While it plays, {_KEYS}."
    parser.add_argument("inputs", nargs="+", metavar="FILE", help=".mlw files, folders, or - for stdin")
    parser.add_argument(
        "--start", type=seconds, default=0.0, metavar="TIME", help="in the first file: 90, 1:30 or 1m30s"
    )
    parser.add_argument("--speaker", default="", metavar="NAME", help="any part of a sound card's name")
    parser.add_argument("-q", "--quiet", action="store_true", help="show only problems")
    add_settings(parser, "play")


def _minutes(time_s: float) -> str:
    minutes, whole_s = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole_s:02}" if minutes >= 60 else f"{minutes}:{whole_s:02}"


class _Screen:
    """A line for each track and problem, and below them, on a terminal, one that shows the time."""

    def __init__(self, track_count: int, is_quiet: bool) -> None:
        self._track_count, self._is_quiet = track_count, is_quiet
        self._track: int | None = None
        self._time_line = ""
        self._problems: set[str] = set()
        self._has_failed = False

    @property
    def exit_status(self) -> int:
        return EXIT_FAILED if self._has_failed else EXIT_DAMAGED if self._problems else 0

    def tell(self, path: Path, problem: Exception) -> None:
        self._has_failed |= not isinstance(problem, DamageWarning)
        text = f"melwire: {path}: {as_flags(getattr(problem, 'strerror', None) or str(problem))}"
        if text not in self._problems:  # a seek may meet it again
            self._problems.add(text)
            self.draw("")
            say(text)

    def show(self, player: Player) -> None:
        if self._is_quiet or not (at := player.heard):
            return
        if at.track != self._track:
            self._track = at.track
            self.draw("")
            say(f"{at.track + 1}/{self._track_count}  {at.title}")
        length = "" if at.duration_s is None else f" / {_minutes(at.duration_s)}"
        hint = "paused; space goes on" if player.is_paused else _KEYS if os.isatty(0) else ""
        self.draw(f"{_minutes(at.time_s)}{length}  {hint}")

    def draw(self, line: str) -> None:
        if sys.stderr.isatty():
            line = line[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
            if line != self._time_line:
                print(f"\r{line:<{len(self._time_line)}}\r", end="", file=sys.stderr, flush=True)
            self._time_line = line


def _obey(player: Player, key: str) -> None:
    if key == " ":
        player.is_paused = not player.is_paused
    elif key in _SEEKS_S:
        player.seek_by(_SEEKS_S[key])
    elif key in _SKIPS:
        player.skip(_SKIPS[key])


def _play(player: Player, screen: _Screen, card: str) -> None:
    with keyboard() as read_keys, player.playing_on(card):
        while not player.has_ended:
            wait_s = 0 if player.decode_ahead() else _TICK_S
            for key in read_keys(wait_s):
                if key.lower() == "q":
                    return
                _obey(player, key.lower())
            player.check_card(wait_s)
            screen.show(player)
        screen.show(player)


def run(args: argparse.Namespace) -> int:
    model = chosen_model(read_settings("play", args), strict=args.model is not None)
    tracks = playlist(args.inputs, plan := BatchPlan())
    screen = _Screen(len(tracks), args.quiet)
    for outcome in plan.settled:
        screen.tell(outcome.job.source, InputError(outcome.error))
    if not tracks:
        raise InputError(f"there are no .mlw files in {', '.join(args.inputs)}")
    player = Player(tracks, model, screen.tell, args.start)
    player.get_ready()  # which also tells of a wrong file without a sound card
    try:
        if not player.has_ended:
            _play(player, screen, args.speaker)
    finally:
        screen.draw("")
    return screen.exit_status

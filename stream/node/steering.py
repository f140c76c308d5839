"""Commands that change a node in mid-stream. Only mute outlives the process."""

import logging
import os
from pathlib import Path

from ...codec.errors import BitstreamError, InputError
from ...codec.packets import MAX_CHANNELS
from ...config.send import SendSettings
from ...storage.atomic import make_folder, replace_file
from ..transport.base import Message
from ..wire.control import unpack_command
from .live_encoder import bitrate_limits

log = logging.getLogger("melwire")


def _default_state_folder() -> Path | None:
    try:
        return Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser(), "melwire")
    except RuntimeError:  # there is no home, as for a service
        return None


def _check_bitrate(kbps: float | None, channels: int | None) -> None:
    low, high = bitrate_limits(channels or 1)[0], bitrate_limits(channels or MAX_CHANNELS)[1]
    if kbps is not None and not low <= kbps <= high:
        raise BitstreamError(f"bitrate must be from {low} to {high} kbps")


class Steering:
    def __init__(self, node: str, settings: SendSettings) -> None:
        folder = settings.state_dir or _default_state_folder()
        self._mute_file = folder / f"{node}.muted" if folder else None
        self.commands = "all" if settings.allow_set else "mute" if settings.home_assistant else None
        self._configured_bitrate = settings.bitrate
        self.bitrate, self.base_only = settings.bitrate, settings.base_only
        self.muted = self._mute_file is not None and os.access(self._mute_file, os.F_OK)
        self.refused = 0
        if self.commands:  # fail now, not when someone counts on a mute
            if folder is None:
                raise InputError("this user has no home folder to keep a mute in; give `state_dir=DIR`")
            make_folder(folder)
        if self.muted:
            log.warning(
                "this node was muted, and stays so until told otherwise or %s is removed", self._mute_file
            )

    def obey(self, message: Message, channels: int | None) -> bool:
        """Apply all of a command, or none of it; return whether it was applied. `channels` may be unknown."""
        if message.retained or not message.payload:  # an old command, or the clearing of one
            return False
        try:
            command = unpack_command(message.payload)
            if self.commands == "mute" and (command.bitrate, command.layers) != (None, None):
                raise BitstreamError("only mute is allowed; start this node with `allow_set=True`")
            _check_bitrate(command.bitrate, channels)
        except BitstreamError as error:
            self.refused += 1
            if self.refused.bit_count() == 1 or self.refused < 10:  # ever more rarely, under a flood
                log.warning("refused a command: %s", error)
            return False
        self.bitrate = command.bitrate or self.bitrate
        self.base_only = self.base_only if command.layers is None else command.layers == "base"
        if command.mute not in (None, self.muted):
            self._set_mute(bool(command.mute))
        return True

    def fit(self, channels: int) -> None:
        """Refuse after all a bitrate that came before the source had shown its channels."""
        try:
            if self.bitrate != self._configured_bitrate:
                _check_bitrate(self.bitrate, channels)
        except BitstreamError as error:
            log.warning("refused a command: %s", error)
            self.bitrate = self._configured_bitrate

    def _set_mute(self, muted: bool) -> None:
        self.muted = muted
        log.info("muted" if muted else "unmuted")
        try:
            if self._mute_file and muted:
                replace_file(self._mute_file, b"")
            elif self._mute_file:
                self._mute_file.unlink(missing_ok=True)
        except OSError as error:
            log.warning("cannot write %s (%s); a restart will undo this", self._mute_file, error.strerror)

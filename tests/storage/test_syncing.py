"""On macOS only F_FULLFSYNC reaches the medium. These tests imitate its system calls."""

import errno
import os
import stat
import sys
from types import SimpleNamespace

import pytest

from melwire.storage import atomic, disk

F_FULLFSYNC = 51


@pytest.fixture
def macos(monkeypatch):
    """Its `calls` are noted, and a full sync fails with its `errno` if that is set."""
    system = SimpleNamespace(calls=[], errno=None)

    def control(descriptor, command):
        assert command == F_FULLFSYNC
        if system.errno:
            raise OSError(system.errno, os.strerror(system.errno))
        system.calls.append("folder" if stat.S_ISDIR(os.fstat(descriptor).st_mode) else "file")

    if sys.platform == "win32":
        pytest.skip("Windows cannot open a folder")
    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=control, F_FULLFSYNC=F_FULLFSYNC))
    monkeypatch.setattr(os, "fsync", lambda _: system.calls.append("fsync"))
    return system


def test_state_and_appended_audio_reach_the_medium(macos, tmp_path):
    atomic.replace_file(tmp_path / "ledger", b"state")
    disk.sync_file(tmp_path / "ledger")
    assert macos.calls == ["file", "folder", "file"]


def test_a_file_system_without_a_full_sync_gets_a_plain_one(macos, tmp_path):
    macos.errno = errno.ENOTSUP
    atomic.replace_file(tmp_path / "ledger", b"state")
    assert macos.calls == ["fsync", "fsync"]


def test_a_failing_disk_is_not_taken_for_such_a_file_system(macos, tmp_path):
    macos.errno = errno.EIO
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        atomic.replace_file(tmp_path / "ledger", b"state")
    assert not (tmp_path / "ledger").exists()

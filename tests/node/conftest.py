import socket

import pytest

from melwire.stream.transport import connection

from .tone_cards import Site


@pytest.fixture
def link_down():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"mqtt://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def site(tmp_path, mosquitto, commands, monkeypatch):
    monkeypatch.setattr(connection, "_RETAINED_SPACING_S", 0)  # for which each run would wait at its end
    made = Site(tmp_path, mosquitto, commands)
    made.start_recorder()
    return made

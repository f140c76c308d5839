import asyncio
import inspect
import os

import pytest

from melwire.cli.live_options import new_loop
from melwire.stream import LocalBroker

from .rig import Commands, Mosquitto, find_tool


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run `async def` tests, with a limit that only ends one that has hung."""
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None

    async def run():
        async with asyncio.timeout(90):
            await test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})

    with asyncio.Runner(loop_factory=pyfuncitem.funcargs.get("either_loop")) as runner:
        runner.run(run())
    return True


@pytest.fixture(params=[None, new_loop], ids=["asyncio's loop", "the commands' loop"])
def either_loop(request):
    return request.param


@pytest.fixture(autouse=True)
def _private_state(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.fixture
def need():
    def find(*names):
        if path := next(filter(None, map(find_tool, names)), None):
            return path
        (pytest.fail if os.environ.get("MELWIRE_REQUIRE_TOOLS") == "1" else pytest.skip)(
            f"{names[0]} is not installed"
        )

    return find


@pytest.fixture
def mosquitto(need, tmp_path):
    need("mosquitto")
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def local():
    return LocalBroker()


@pytest.fixture
def commands(tmp_path):
    with Commands(tmp_path) as started:
        yield started

"""What every folder shares: signals, the default model, `async def` tests, tools and servers."""

import asyncio
import faulthandler
import importlib
import inspect
import logging
import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import melwire

from .libmelwire.building import ROOT, build_and_install
from .stream.rig import Commands, Mosquitto, find_tool


def voice(seconds, rate_hz=16_000, seed=0):
    """Syllables of a gliding, formant-shaped buzz, with hisses and pauses over a faint noise floor."""
    random = np.random.default_rng(seed)
    audio = random.normal(0, 2e-4, round(seconds * rate_hz))
    at = 0
    while (size := min(int(rate_hz * random.uniform(0.1, 0.35)), len(audio) - at)) > 16:
        if random.random() < 0.25:
            sound = np.diff(random.normal(0, 0.02, size + 1))
        else:
            pitch_hz = random.uniform(100, 220) * np.linspace(1, random.uniform(0.85, 1.15), size)
            hz = pitch_hz[0] * np.arange(1, 3400 // pitch_hz[0])
            formants = random.uniform([300, 1000, 2300], [800, 2000, 3000])
            gains = sum(1 / (1 + ((hz - formant) / 120) ** 2) / (1 + n) for n, formant in enumerate(formants))
            sound = (
                0.08 * np.sin(np.outer(2 * np.pi * np.cumsum(pitch_hz) / rate_hz, hz / pitch_hz[0])) @ gains
            )
        audio[at : at + size] += sound * np.hanning(size) ** 0.5
        at += size + int(rate_hz * random.choice([0, 0, 0.03, 0.3]))
    return audio.astype(np.float32)


def tone(seconds, rate_hz=16_000, hz=440.0, amplitude=0.5):
    return (amplitude * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate_hz)) / rate_hz)).astype(
        np.float32
    )


def snr_db(reference, decoded):
    reference, decoded = np.ravel(reference).astype(float), np.ravel(decoded).astype(float)
    return 10 * np.log10(np.sum(reference**2) / (np.sum((reference - decoded) ** 2) + 1e-30))


def pytest_addoption(parser):
    parser.addoption("--list-skipped", type=Path, help="write the skipped tests to FILE, for `pytest @FILE`")


def pytest_terminal_summary(terminalreporter, config):
    if path := config.getoption("--list-skipped"):
        names = {report.nodeid for report in terminalreporter.stats.get("skipped", [])}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")


def pytest_configure():
    if os.environ.get("MELWIRE_REQUIRE_EXTRAS") == "1":  # a missing package is then a failure
        pytest.importorskip = lambda name, **_: importlib.import_module(name)
    # A shell starts background jobs with SIGINT ignored, and the commands under test would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_timeout_set_timer(item, settings):
    """An event loop logs and swallows what pytest-timeout raises, but lets SystemExit through."""

    def give_up(*_):
        faulthandler.dump_traceback(sys.__stderr__)
        raise SystemExit(f"{item.name} has hung")

    if not hasattr(signal, "SIGALRM"):
        return None
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, settings.timeout, 10)  # again, in case its clean-up hangs too
    return True


def pytest_timeout_cancel_timer():
    if hasattr(signal, "SIGALRM"):
        signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run `async def` tests, with a limit that only ends one that has hung."""
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None

    async def run():
        async with asyncio.timeout(120):
            await test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})

    with asyncio.Runner(loop_factory=pyfuncitem.funcargs.get("either_loop")) as runner:
        runner.run(run())
    return True


@pytest.fixture(params=["asyncio's loop", "the commands' loop"])
def either_loop(request):
    """Run an `async def` test once on each event loop."""
    from melwire.cli.live_options import new_loop

    return None if request.param == "asyncio's loop" else new_loop


@pytest.fixture(autouse=True)
def _private_state(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.fixture(autouse=True)
def _usual_log_level():
    """A command that a test runs in this process lowers it."""
    logging.getLogger("melwire").setLevel(logging.NOTSET)


@pytest.fixture(autouse=True)
def _usual_termination():
    """A command that a test runs in this process may handle SIGTERM, and a later fork would too."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def cache_home(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("caches"))


@pytest.fixture(scope="session")
def signals():
    return SimpleNamespace(voice=voice, tone=tone, snr_db=snr_db)


@pytest.fixture(scope="session")
def model():
    return melwire.load_model()


@pytest.fixture(scope="session")
def pytorch():
    return pytest.importorskip("torch", reason="PyTorch comes with the `train` extra")


@pytest.fixture(scope="session")
def need():
    """Return the path of the first of these programs that is installed, or skip the test."""

    def find(*names):
        if path := next(filter(None, map(find_tool, names)), None):
            return path
        (pytest.fail if os.environ.get("MELWIRE_REQUIRE_TOOLS") == "1" else pytest.skip)(
            f"{names[0]} is not installed"
        )

    return find


@pytest.fixture(scope="session")
def installed_library(need):
    """The prefix under which libmelwire, its tools and its plugin are installed."""
    need("cmake")
    return build_and_install(ROOT / "build" / "tested")


@pytest.fixture
def mosquitto(need, tmp_path):
    need("mosquitto")
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def local():
    from melwire.stream import LocalBroker

    return LocalBroker()


@pytest.fixture
def commands(tmp_path):
    with Commands(tmp_path) as started:
        yield started

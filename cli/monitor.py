"""melwire monitor"""

import argparse
import gc

from ..config.broker import BrokerSettings
from ..config.loading import pick
from ..config.monitor import MonitorSettings
from .flags import add_settings, chosen_model, read_settings
from .live_options import run_until_stopped


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "monitor")


def run(args: argparse.Namespace) -> int:
    from ..monitor.server import Monitor

    values = read_settings("monitor", args)
    settings = pick(MonitorSettings, values)
    model = chosen_model(values)
    model.load()  # so that a bad model or device fails now, and not at the first packet
    is_optional = settings.archive is not None and "broker" not in values
    monitor = Monitor(pick(BrokerSettings, values), settings, model, is_broker_optional=is_optional)
    gc.freeze()  # so that no collection searches the web server's modules
    suffix = "?token=TOKEN" if settings.token or settings.token_file else ""
    run_until_stopped(monitor.run(lambda url: print(f"The monitor is at {url}{suffix}", flush=True)))
    return 0

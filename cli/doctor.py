"""melwire doctor"""

import argparse
import platform
import time
from collections.abc import Callable

import numpy as np

from ..codec.errors import MelwireError
from ..codec.packets import CodecModel, EncoderSettings
from ..codec.timeline import Timeline
from ..config.broker import BrokerSettings
from ..config.loading import pick
from ..config.wording import as_flags
from ..models import ModelChoice
from .flags import add_settings, chosen_model, read_settings

_TRIAL_S = 3
_NAME_COLUMNS = 23


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "doctor")


def _devices(choice: ModelChoice) -> str:
    from ..models.runtime import check_device, core, ov, precision_in_use

    device = choice.device or "CPU"
    check_device(device, choice.precision)
    names = [
        f"{name} ({core().get_property(name, 'FULL_DEVICE_NAME').strip()})"
        for name in core().available_devices
    ]
    used = precision_in_use(device, choice.precision)
    return f"{ov.__version__.split('-')[0]}; {', '.join(names)}; using {device} at {used}"


def _headroom(model: CodecModel, rate_hz: int, channels: int, packet_ms: int) -> str:
    audio = np.random.default_rng(0).normal(0, 0.1, (_TRIAL_S * rate_hz, channels)).astype(np.float32)
    encoder = model.packet_encoder(rate_hz, channels, EncoderSettings(packet_ms=packet_ms))
    timeline = Timeline(model, encoder.info, with_frames=False)
    started_s = time.perf_counter()
    packets = encoder.push(audio) + encoder.flush()
    encoded_s = time.perf_counter()
    for packet in packets:
        list(timeline.push(packet))
    speeds = _TRIAL_S / (encoded_s - started_s), _TRIAL_S / (time.perf_counter() - encoded_s)
    warning = "; too slow to be safe live: use longer packets" if min(speeds) < 2 else ""
    return f"encodes {speeds[0]:.0f} and decodes {speeds[1]:.0f} times real time{warning}"


def _sound_cards() -> str:
    from ..stream.checks import sound_cards

    return f"\n{'':<{_NAME_COLUMNS}}".join(sound_cards()) or "none found"


def _broker(settings: BrokerSettings) -> str:
    from ..stream.checks import describe_broker
    from .live_options import run_in_loop

    return run_in_loop(describe_broker(settings))


def run(args: argparse.Namespace) -> int:
    values = read_settings("doctor", args)
    choice = chosen_model(values)
    model = choice.load

    def describe_model() -> str:
        from ..models.mdct_model import MdctModel

        checked = "files and known answer are" if isinstance(model(), MdctModel) else "files are"
        return f"{model().name} ({model().model_id.hex()}); its {checked} correct"

    checks: dict[str, Callable[[], str]] = {
        "Machine": lambda: f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "OpenVINO": lambda: _devices(choice),
        "Model": describe_model,
        "16 kHz mono, 20 ms": lambda: _headroom(model(), 16_000, 1, 20),
        "48 kHz stereo, 100 ms": lambda: _headroom(model(), 48_000, 2, 100),
        "Sound cards": _sound_cards,
    }
    if "broker" in values or any(vars(args).get(key) for key in BrokerSettings.options()):
        checks["Broker"] = lambda: _broker(pick(BrokerSettings, values))
    failed = False
    for name, check in checks.items():
        try:
            found = check()
        except MelwireError as error:
            found, failed = f"FAILED: {as_flags(str(error))}", True
        print(f"{name:<{_NAME_COLUMNS}}{found}", flush=True)
    return int(failed)

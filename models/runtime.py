"""The only module that imports OpenVINO: it opts out of telemetry first."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from ..codec.errors import ModelError

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

# `import openvino` also loads its model converter, which is slow to import and sends the telemetry.
_hide_converter = "openvino" not in sys.modules and "openvino.tools.ovc" not in sys.modules
if _hide_converter:
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
try:
    import openvino as ov
    import openvino.passes
finally:
    if _hide_converter:
        del sys.modules["openvino.tools.ovc"]


def _convert_model(*args: Any, **options: Any) -> Any:
    from openvino.tools.ovc import convert_model

    return convert_model(*args, **options)


if _hide_converter:
    ov.convert_model = _convert_model

__all__ = [
    "PRECISIONS",
    "check_device",
    "compile_graph",
    "compile_options",
    "core",
    "ov",
    "precision_in_use",
    "read_graph",
    "reason",
]

PRECISIONS = ("f32", "f16", "bf16")


@cache
def core() -> Any:
    return ov.Core()


def reason(error: Exception) -> str:
    """Return the last line of an OpenVINO error; those before it trace its source files."""
    return next((line for line in reversed(str(error).splitlines()) if line.strip()), "no reason given")


def check_device(device: str, precision: str | None) -> None:
    if precision is not None and precision not in PRECISIONS:
        raise ModelError(f"unknown precision {precision!r}; choose one of {', '.join(PRECISIONS)}")
    if device.startswith("NPU") and precision not in (None, "f16"):
        raise ModelError(f"an NPU cannot run {precision}; leave out `precision=`, or choose f16")
    if device in ("CPU", "AUTO"):
        return  # always there, and asking loads every other plugin
    present = core().available_devices
    if device not in {*present, *(name.split(".")[0] for name in present)}:
        raise ModelError(f"device {device} is not present; choose one of {', '.join([*present, 'AUTO'])}")


def precision_in_use(device: str, precision: str | None) -> str:
    """Ask a compiled graph, since a device falls back from a precision that it lacks."""
    x = ov.opset13.parameter([1, 1], ov.Type.f32)
    compiled = compile_graph(ov.Model([ov.opset13.relu(x)], [x]), device, precision)
    if "INFERENCE_PRECISION_HINT" not in compiled.get_property("SUPPORTED_PROPERTIES"):
        return "the precision of the device that it picks"
    return str(compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name())


def read_graph(xml: Path) -> Any:
    for path in xml, xml.with_suffix(".bin"):
        if not path.is_file():
            raise ModelError(f"{path} is missing; a graph needs its .xml and its .bin side by side")
    try:
        # Mapped weights would change with their file, and Windows could not move or delete it.
        return core().read_model(xml, config={"ENABLE_MMAP": False})
    except RuntimeError as error:
        raise ModelError(f"OpenVINO cannot read {xml}: {reason(error)}") from error


def compile_options(device: str, precision: str | None) -> dict[str, Any]:
    """One thread a stream. Without `precision`, a CPU runs f32 and other devices their own."""
    options: dict[str, Any] = {"PERFORMANCE_HINT": "LATENCY"}
    if device == "AUTO":  # it passes on only the settings that are addressed to a device
        options["DEVICE_PROPERTIES"] = {"CPU": compile_options("CPU", precision) | {"NUM_STREAMS": 1}}
    if device == "CPU":
        # With no streams the caller's thread does the work. A forked child would wait at exit for others.
        options |= {"NUM_STREAMS": 0, "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        precision = precision or "f32"
    if precision:
        options["INFERENCE_PRECISION_HINT"] = precision
    return options


def compile_graph(graph: Any, device: str = "CPU", precision: str | None = None) -> Any:
    try:
        return core().compile_model(graph, device, compile_options(device, precision))
    except RuntimeError as error:
        raise ModelError(
            f"OpenVINO cannot run {graph.get_friendly_name()} on {device}: {reason(error)}; "
            "try another `device=` or `precision=`"
        ) from error

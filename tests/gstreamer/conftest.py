"""The installed plugin, in gst-launch-1.0 and in a program that drives a pipeline."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

LIMIT_S = 120
SYSTEM_PYTHON = "/usr/bin/python3"  # GStreamer's bindings come from the system's packages


class GStreamer:
    def __init__(self, environment, folder):
        self.environment, self.folder = environment, folder

    def run(self, *command, stdin=b""):
        done = subprocess.run(
            list(map(str, command)),
            input=stdin,
            capture_output=True,
            env=self.environment,
            cwd=self.folder,
            timeout=LIMIT_S,
        )
        said = (done.stdout + done.stderr).decode()
        assert done.returncode == 0, said
        return said

    def launch(self, pipeline, **options):
        return self.run("gst-launch-1.0", "-v", "-t", *pipeline.split(), **options)

    def listen(self, pipeline, is_live=False, **options):
        """Return the audio that a pipeline ends in, its rate, and all that was printed."""
        said = self.launch(f"{pipeline} ! filesink name=out async={not is_live} location=out.raw", **options)
        caps = re.findall("out.GstPad:sink: caps = (.*)", said)[-1]
        rate_hz, channels = (int(re.search(rf"{key}=\(int\)(\d+)", caps)[1]) for key in ("rate", "channels"))
        return np.fromfile(self.folder / "out.raw", np.float32).reshape(-1, channels), rate_hz, said

    def drive(self, task, *arguments, **options):
        """Run a function of driver.py, and return its result."""
        self.run(SYSTEM_PYTHON, Path(__file__).with_name("driver.py"), task, json.dumps(arguments), **options)
        return json.loads((self.folder / "result.json").read_text())


@pytest.fixture(scope="session")
def gstreamer_environment(need, installed_library, tmp_path_factory):
    need("gst-launch-1.0")
    plugins = list(installed_library.glob("lib*/**/gstreamer-1.0/libgstmelwire.*"))
    bindings = [need(SYSTEM_PYTHON), "-c", "import gi; gi.require_version('Gst', '1.0')"]
    if not plugins or subprocess.run(bindings, capture_output=True, timeout=LIMIT_S).returncode:
        give_up = pytest.fail if os.environ.get("MELWIRE_REQUIRE_TOOLS") == "1" else pytest.skip
        give_up("GStreamer's headers or python3-gi are not installed")
    return {
        "PATH": os.environ["PATH"],
        "LC_ALL": "C.UTF-8",
        "HOME": str(tmp_path_factory.mktemp("home")),
        "GST_PLUGIN_PATH": str(plugins[0].parent),
        "G_DEBUG": "fatal-warnings",
    }


@pytest.fixture
def gst(gstreamer_environment, tmp_path):
    return GStreamer(gstreamer_environment, tmp_path)

import subprocess

import pytest


@pytest.fixture
def tool(installed_library, tmp_path):
    def call(name, *arguments, **options):
        command = [installed_library / "bin" / name, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(command, cwd=tmp_path, timeout=60, **options)

    return call

"""The map from folders to packages, and the compiled kernel; everything else is in pyproject.toml."""

import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup

NAMES = (
    "audio",
    "cli",
    "codec",
    "config",
    "detect",
    "files",
    "models",
    "monitor",
    "storage",
    "stream",
    "training",
)
FOLDERS = {f"melwire.{name}": name for name in NAMES}
NATIVE = Path("codec/mdct/native")
# Loops vectorise only without errno, traps, and the wrapping integers that Python's own flags ask for.
FLAGS = ["-O3", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden"]

setup(
    package_dir={"melwire": "api", **FOLDERS},
    packages=[
        "melwire",
        *FOLDERS,
        *(f"{package}.{inner}" for package, folder in FOLDERS.items() for inner in find_packages(folder)),
    ],
    ext_modules=[
        Extension(
            "melwire.codec.mdct._kernel",
            sources=sorted(path.as_posix() for path in NATIVE.glob("*.c")),
            depends=sorted(path.as_posix() for path in NATIVE.glob("*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            extra_compile_args=["/std:c11"] if sys.platform == "win32" else FLAGS,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)

"""The map from folders to packages, and libmelwire with its binding. All else is in pyproject.toml."""

import shutil
import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.editable_wheel import editable_wheel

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
JS_FOLDER = "libmelwire/js/src"
C_FOLDERS = Path("codec/mdct/binding"), Path("libmelwire/src"), Path("libmelwire/include")
# Loops vectorise only without errno, traps, and the wrapping integers that Python's own flags ask for.
FLAGS = ["-O3", "-fno-wrapv", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden"]


def c_files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for folder in C_FOLDERS for path in folder.glob(pattern))


class LinkedEditableWheel(editable_wheel):
    """Puts `.editable/melwire`, a folder of links, on the path.

    Type checkers and editors cannot follow the import hook that setuptools would use for this layout.
    Whole folders are linked, so only a new file in `api/` or a new top-level folder needs a reinstall.
    """

    def finalize_options(self) -> None:
        package = Path(".editable/melwire")
        shutil.rmtree(package, ignore_errors=True)
        package.mkdir(parents=True)
        for path in (*Path("api").glob("*.py"), Path("api/py.typed"), *map(Path, NAMES)):
            (package / path.name).symlink_to("../.." / path)
        (package / "js").symlink_to(f"../../{JS_FOLDER}")
        self.distribution.package_dir = {"": package.parent.name}
        super().finalize_options()


setup(
    # Windows allows links only to administrators, so it keeps the hook.
    cmdclass={} if sys.platform == "win32" else {"editable_wheel": LinkedEditableWheel},
    package_dir={"melwire": "api", "melwire.js": JS_FOLDER, **FOLDERS},
    packages=[
        "melwire",
        "melwire.js",
        *FOLDERS,
        *(f"{package}.{inner}" for package, folder in FOLDERS.items() for inner in find_packages(folder)),
    ],
    ext_modules=[
        Extension(
            "melwire.codec.mdct._kernel",
            sources=c_files("*.c"),
            depends=c_files("*.h"),
            include_dirs=[folder.as_posix() for folder in C_FOLDERS],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            extra_compile_args=["/std:c11"] if sys.platform == "win32" else FLAGS,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)

"""libmelwire, built by the manual's commands."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD_TIMEOUT_S = 280


def run(*command, **options):
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, timeout=BUILD_TIMEOUT_S, **options
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-4000:]
    return done.stdout


def build_and_install(folder):
    """Return the prefix. Processes that share `folder` take turns, and the later ones have nothing to do."""
    import fcntl

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("cmake", "-S", ROOT / "libmelwire", "-B", folder / "build")
        run("cmake", "--build", folder / "build", "--parallel", 2)
        run("cmake", "--install", folder / "build", "--prefix", folder / "prefix")
    return folder / "prefix"

"""Feed the targets from libFuzzer, with the sanitised kernel in place of the installed one. See run.sh."""

import importlib.util
import os
import sys
import types
from pathlib import Path

import atheris

FOLDER = Path(os.environ["MELWIRE_FUZZ_DIR"])
PARSERS = [
    "melwire.codec.container",
    *(f"melwire.codec.{name}" for name in ("file_decoder", "timeline", "mdct.streams")),
    *(f"melwire.audio.{name}" for name in ("wav", "id3", "xiph")),
]


def load_kernel():
    spec = importlib.util.spec_from_file_location("melwire.codec.mdct._kernel", FOLDER / "_kernel.so")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


def main():
    kernel = load_kernel()
    with atheris.instrument_imports(include=PARSERS):
        from melwire.audio import wav, xiph  # noqa: F401
        from melwire.codec import file_decoder  # noqa: F401
        from melwire.codec.container import fields, writer  # noqa: F401
        from melwire.codec.mdct import streams
    import targets

    if streams._kernel is not kernel:
        sys.exit("the installed kernel was loaded first, so nothing would be sanitised")
    # No mutation would pass a real checksum. With this one and zero_crc.c, only zero bytes pass.
    fields.zlib = types.SimpleNamespace(crc32=lambda *_: 0)
    arguments = sys.argv
    if all(argument.startswith("-") for argument in arguments[1:]):
        for number, seed in enumerate(targets.seeds()):
            (FOLDER / "corpus" / f"seed-{number}").write_bytes(seed)
        arguments = [*arguments, str(FOLDER / "corpus")]
    atheris.Setup(arguments, targets.run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()

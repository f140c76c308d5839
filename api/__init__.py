"""Melwire: a streaming neural audio codec.

data = melwire.encode(audio, 48000, bitrate=24)
audio, sample_rate = melwire.decode(data)
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .codec.errors import BitstreamError, DamageWarning, InputError, MelwireError, ModelError
    from .detect.stable_latents import stable_latents
    from .files.mlw_file import open as open
    from .mlw_decoder import Decoder, decode, decode_frames, decode_latents
    from .mlw_encoder import Encoder, encode
    from .models import load_model
    from .raw_packets import PacketDecoder, PacketEncoder

__all__ = [
    "BitstreamError",
    "DamageWarning",
    "Decoder",
    "Encoder",
    "InputError",
    "MelwireError",
    "ModelError",
    "PacketDecoder",
    "PacketEncoder",
    "decode",
    "decode_frames",
    "decode_latents",
    "encode",
    "load_model",
    "stable_latents",
]

_HOMES = {
    ".codec.errors": ("BitstreamError", "DamageWarning", "InputError", "MelwireError", "ModelError"),
    ".detect.stable_latents": ("stable_latents",),
    ".mlw_decoder": ("Decoder", "decode", "decode_frames", "decode_latents"),
    ".mlw_encoder": ("Encoder", "encode"),
    ".files.mlw_file": ("open",),  # not in __all__, or a star import would hide the built-in
    ".models": ("load_model",),
    ".raw_packets": ("PacketDecoder", "PacketEncoder"),
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `melwire --help` does not wait for numpy."""
    if name in ("config", "detect", "models", "stream"):
        return importlib.import_module(f".{name}", __name__)
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(home, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [name for names in _HOMES.values() for name in names]

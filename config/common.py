"""The options that several commands share, each defined once."""

from dataclasses import dataclass
from pathlib import Path

from ..codec.errors import InputError
from .options import Option, Settings, setting

NODE_NAME = (
    r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}",
    "1 to 64 of A-Z, a-z, 0-9, '-' and '_', starting with a letter or digit",
)
SAMPLE_FORMATS = ("u8", "s16", "s24", "s32", "f32", "f64", "ulaw", "alaw")


def split_raw(text: str) -> dict[str, str]:
    """Read FORMAT or RATE[:CHANNELS[:FORMAT]] as the settings `raw`, `rate` and `channels`."""
    parts = text.split(":", 2)
    if parts[0].isdecimal():
        found = {"raw": "s16"} | dict(zip(("rate", "channels", "raw"), parts, strict=False))
    else:
        found = {"raw": text}
    found["raw"] = found["raw"].lower().removesuffix("le")
    if found["raw"] not in SAMPLE_FORMATS or not found.get("channels", "1").isdecimal():
        raise InputError(
            f"{text!r} does not describe raw audio; give a sample format ({', '.join(SAMPLE_FORMATS)}), "
            "or RATE:CHANNELS:FORMAT, such as 48000:2:s16"
        )
    return found


def _check_packet_ms(packet_ms: int) -> None:
    if packet_ms % 20:
        raise InputError(f"{packet_ms} is not allowed; give a multiple of 20 from 20 to 1000")


def _is_audio_file(place: str, _folder: Path) -> bool:
    return place != "-" and "://" not in place and place.partition(":")[0] not in ("mic", "speaker")


def _is_pack_folder(model: str, folder: Path) -> bool:
    """A bare word is a bundled model's name, unless it is a folder."""
    return Path(model).name != model or model.startswith("~") or (folder / model).is_dir()


NODE = Option(str, "a node's name", "NAME", pattern=NODE_NAME)
BITRATE = Option(float, "over all channels, 2 to 256 a channel", "KBPS", limits=(2, 2048))
PACKET_MS = Option(int, "20 to 1000", "MS", limits=(20, 1000), check=_check_packet_ms)
RAW = Option(str, "headerless PCM: s16le, or with rate and channels, 48000:2:s16", "FORMAT", check=split_raw)
RATE = Option(int, "the sample rate", "HZ", limits=(8_000, 192_000))
CHANNELS = Option(int, "the number of channels", "C", limits=(1, 8))
SOURCE = Option(str, "a file, - for stdin, mic, mic:NAME, or a URL", "SOURCE", names_file=_is_audio_file)
SINK = Option(str, "a file, - for stdout, speaker or speaker:NAME", "OUT", names_file=_is_audio_file)


@dataclass(frozen=True)
class ModelName(Settings):
    model: str | None = setting(
        None,
        str,
        "a model pack's folder, or a bundled model's name; several can decode",
        "M",
        names_file=_is_pack_folder,
    )


@dataclass(frozen=True)
class ModelSettings(ModelName):
    device: str | None = setting(None, str, "CPU (the default), GPU, NPU or AUTO", "D")
    precision: str | None = setting(None, str, "f32, f16 or bf16", "P", choices=("f32", "f16", "bf16"))

"""`melwire encode`."""

import argparse
from pathlib import Path

from ..audio.pcm import RawFormat
from ..codec.attachments import VALUE_SEPARATOR
from ..codec.errors import InputError
from ..codec.packets import EncoderSettings
from ..config.files import EncodeSettings
from ..config.loading import pick
from ..files.dating import Dating
from ..files.encode_file import Encoding
from ..files.recognising import MEDIA_SUFFIXES
from .conversion import add_extras_argument, add_path_arguments, convert
from .flags import add_settings, chosen_model, read_settings


def _tag(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.lower(), value


def _tag_values(pairs: list[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    values: dict[str, tuple[str, ...]] = {}
    for name, value in pairs:
        values[name] = (*values.get(name, ()), value) if value else ()
    return values


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(parser, "audio or video files, folders, or - for stdin", "a .mlw file, a folder, or -")
    parser.add_argument(
        "--tag",
        type=_tag,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set a tag; repeat it for several values",
    )
    parser.add_argument(
        "--no-tags", action="store_true", help="do not copy the input's tags, pictures or chapters"
    )
    add_extras_argument(parser, "further audio tracks, subtitles, attached files, and a folder's other files")
    add_settings(parser, "encode")
    parser.set_defaults(usage_error=parser.error)


def _raw_format(settings: EncodeSettings) -> RawFormat | None:
    if settings.raw is None:
        if settings.rate or settings.channels:
            raise InputError("--rate and --channels describe raw PCM; add --raw, or leave them out")
        return None
    if settings.rate is None:
        raise InputError("raw PCM needs its rate; add --rate, or write --raw 48000:2:s16")
    return RawFormat(settings.rate, settings.channels or 1, settings.raw)


def run(args: argparse.Namespace) -> int:
    # Or `melwire encode --force *.wav` would write over the last of them.
    if Path(args.output).suffix.lower() in MEDIA_SUFFIXES and not Path(args.output).is_dir():
        raise InputError(
            f"the last name is the output, and {args.output} names audio; end with a .mlw file or a folder"
        )
    if args.bitrate and args.quality:
        args.usage_error("argument --quality: not allowed with argument --bitrate")
    values = read_settings("encode", args)
    chosen = pick(EncodeSettings, values)
    # A flag for one beats a variable or a file that gives the other.
    bitrate, quality = None if args.quality else chosen.bitrate, None if args.bitrate else chosen.quality
    settings = EncoderSettings(
        bitrate, quality, chosen.packet_ms, chosen.independent, full_band=bool(chosen.full_band)
    )
    tags = _tag_values(args.tag)
    encoding = Encoding(
        settings,
        chosen_model(values),
        _raw_format(chosen),
        {name: VALUE_SEPARATOR.join(texts) for name, texts in tags.items()},
        not args.no_tags,
        Dating.from_settings(chosen.timezone, chosen.name_pattern),
        repeated_tags=tags,
        finds_ultrasound=chosen.full_band is None,
        keeps_extras=not args.no_extras,
    )
    return convert(args, encoding, lambda _: True)

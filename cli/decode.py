"""`melwire decode`."""

import argparse
from pathlib import Path

from ..audio.output_formats import format_of
from ..audio.pcm import WRITABLE_FORMATS
from ..codec.errors import InputError
from ..config.files import DecodeSettings
from ..config.loading import pick
from ..files.decode_file import FORMATS, Decoding
from .conversion import add_extras_argument, add_path_arguments, convert, is_archive, is_companion, seconds
from .flags import add_settings, chosen_model, read_settings
from .progress import draw_spectrograms

_FORMATS = (*FORMATS, "html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(
        parser, ".mlw files, folders, or - for stdin", f"a file (.{', .'.join(_FORMATS)}), a folder, or -"
    )
    parser.add_argument(
        "--format", type=str.lower, choices=_FORMATS, help="default: by OUT's extension, else wav"
    )
    parser.add_argument(
        "--sample-format", choices=WRITABLE_FORMATS, help="default: the source's; s16 in raw and pipes"
    )
    parser.add_argument("--start", type=seconds, default=0.0, metavar="TIME", help="90, 1:30 or 1m30s")
    parser.add_argument("--duration", type=seconds, metavar="TIME", help="default: to the end")
    add_extras_argument(parser)
    add_settings(parser, "decode")


def run(args: argparse.Namespace) -> int:
    # Or `melwire decode --force --format wav *.mlw` would write over the last of them.
    if args.output.lower().endswith(".mlw") and not Path(args.output).is_dir():
        raise InputError(
            f"the last name is the output, which cannot be {args.output}; end with an audio file or a folder"
        )
    values = read_settings("decode", args)
    chosen = pick(DecodeSettings, values)
    if chosen.raw and (args.format not in (None, "raw") or args.sample_format not in (None, chosen.raw)):
        raise InputError("--raw chooses both formats; leave out --format and --sample-format")
    file_format = "raw" if chosen.raw else args.format
    file_format = file_format or ("wav" if is_archive(args) else format_of(args.output, _FORMATS))
    model = chosen_model(values, strict=args.model is not None)
    if file_format == "html":
        from ..files.share.sharing import Sharing  # Pillow is slow to load
        from .charts import strip_jpeg

        if any((args.sample_format, chosen.rate, chosen.channels, chosen.bitrate)):
            raise InputError(
                "a page holds the audio as it is, with no sample format, rates or mix; leave those out"
            )
        return convert(args, Sharing(strip_jpeg, model, args.start, args.duration))
    decoding = Decoding(
        file_format,
        model,
        chosen.raw or args.sample_format,
        chosen.rate,
        args.start,
        args.duration,
        draw_spectrograms,
        chosen.channels,
        chosen.max_peak,
        bitrate=chosen.bitrate,
    )
    # A cue sheet or a transcript would not fit a part.
    return convert(args, decoding, None if args.start or args.duration else is_companion)

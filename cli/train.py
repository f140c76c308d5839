"""melwire train"""

import argparse
from pathlib import Path

from ..codec.errors import InputError
from .flags import add_settings, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio_dir", type=Path, metavar="AUDIO_DIR", help="searched with its subfolders")
    parser.add_argument("pack_dir", type=Path, metavar="PACK_DIR", help="a rerun resumes from its checkpoint")
    parser.add_argument("--minutes", type=float, default=15, help="of training in all (default: 15)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--from", dest="start", metavar="M", help="the model to start from (default: the bundled one)"
    )
    start.add_argument("--scratch", action="store_true", help="start from nothing")
    parser.add_argument("--device", type=str.lower, help="cpu, cuda or cuda:N (default: cuda if present)")
    parser.add_argument("--threads", type=int, help="of the CPU (default: all)")
    add_settings(parser, "train")


def run(args: argparse.Namespace) -> int:
    try:
        from ..training.mdct.recipe import train_pack
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "zimtohrli"):
            raise
        raise InputError(
            "training needs PyTorch and Zimtohrli; in Melwire's checkout, run: pip install '.[train]'"
        ) from error
    train_pack(
        args.audio_dir,
        args.pack_dir,
        minutes=args.minutes,
        start=args.start or read_settings("train", args).get("model"),
        scratch=args.scratch,
        device=args.device,
        threads=args.threads,
        report=lambda line: print(line, flush=True),
    )
    return 0

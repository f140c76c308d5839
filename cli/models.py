"""melwire models: list the bundled packs and the plugins, inspect or export one, import a VAE."""

import argparse
import sys
from pathlib import Path

from ..codec.errors import ModelError
from ..config.wording import as_flags
from ..models import find_pack
from ..models.flat import flat_weights
from ..models.graphs import Graph, open_graph, shape_text
from ..models.packs import Pack, bundled_packs, read_pack
from ..models.plugins import DecoderPlugin, SourceNeededError, open_plugin, plugin_names
from ..models.vae import VaeModel
from ..storage.atomic import create_file

_FRONT_END_FLAGS = {
    "sample_rate": (int, "HZ", "of the mel front end (default 16000, or the model's)"),
    "fft_samples": (int, "N", "its window (default 1024)"),
    "hop_samples": (int, "N", "its hop (default 160, or the model's)"),
    "bands": (int, "N", "its mel bands (default 64, or the model's)"),
    "low_hz": (float, "HZ", "its lowest edge (default 0)"),
    "high_hz": (float, "HZ", "its highest edge (default: half the sample rate)"),
    "floor": (float, "X", "the least magnitude before the logarithm (default 1e-5)"),
}


def integers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


_CONVENTION_FLAGS = {
    "channel_map": (integers, "A,B,..", "the audio channel of each image channel, such as 0,0,0 or 0,1,0"),
    "image_centre": (float, "X", "the VAE sees (log-mel - centre) / spread"),
    "image_spread": (float, "X", "by default 0 and 1 for 1 or 2 channels; pictures span -1 to 1"),
    "latent_mean": (numbers, "X,..", "latents are scaled as (latent - mean) / std"),
    "latent_std": (numbers, "X,..", "one value, or one for each channel or feature"),
    "step": (float, "X", "the quantiser's step on scaled latents (default: a quarter of their deviation)"),
    "plugin": (str, "NAME", "an installed decoder plugin to use in place of `graph`"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(act=_list)
    actions = parser.add_subparsers(metavar="ACTION")
    actions.add_parser("list", help="list the bundled models and the decoder plugins")

    inspect = actions.add_parser("inspect", help="print a graph's contract, and whether it can stream")
    inspect.add_argument(
        "source", type=Path, metavar="GRAPH.xml", help="an OpenVINO graph, or a pack's folder"
    )
    inspect.add_argument("--window-rows", type=int, metavar="N", help="of a windowed graph or a transformer")
    inspect.set_defaults(act=_inspect)

    exporting = actions.add_parser("export", help="write a pack's flat weights, for libmelwire and its tools")
    exporting.add_argument("pack", metavar="MODEL", help="a pack's folder, or a bundled model's name")
    exporting.add_argument("target", type=Path, metavar="FILE", help="the file to make")
    exporting.add_argument("--force", action="store_true", help="replace FILE if it exists")
    exporting.set_defaults(act=_export)

    importing = actions.add_parser("import", help="make a pack from a spectrogram VAE")
    importing.add_argument(
        "source",
        metavar="SOURCE",
        help="a folder of IR files, an encoder's .xml, a diffusers folder or a hub name",
    )
    importing.add_argument("pack", type=Path, metavar="PACK_DIR", help="the folder to make")
    importing.add_argument("--name", help="the pack's name (default: its folder's)")
    importing.add_argument("--decoder", type=Path, metavar="XML", help="the decoder, if SOURCE is an encoder")
    vocoder = importing.add_mutually_exclusive_group()
    vocoder.add_argument(
        "--vocoder", type=Path, metavar="PATH", help="an .xml or a diffusers folder (default: SOURCE's own)"
    )
    vocoder.add_argument(
        "--no-vocoder",
        dest="vocoder",
        action="store_const",
        const=False,
        help="leave SOURCE's vocoder out, and use Griffin-Lim",
    )
    importing.add_argument("--subfolder", metavar="NAME", help="the VAE's folder in a diffusers pipeline")
    importing.add_argument(
        "--calibrate", type=Path, metavar="AUDIO_DIR", help="audio to fit the entropy coder to"
    )
    for name, (kind, metavar, summary) in (_FRONT_END_FLAGS | _CONVENTION_FLAGS).items():
        importing.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=summary)
    importing.set_defaults(act=_import)


def run(args: argparse.Namespace) -> int:
    args.act(args)
    return 0


def _print_table(rows: list[tuple[str, ...]]) -> None:
    """A row's last cell is free text, and does not widen its column."""
    widths = [
        max(len(row[column]) for row in rows if column < len(row) - 1) for column in range(len(rows[0]) - 1)
    ]
    for *cells, last in rows:
        print("  ".join([*(cell.ljust(width) for cell, width in zip(cells, widths, strict=False)), last]))


def _pack_row(pack: Pack) -> tuple[str, ...]:
    size_mb = sum(path.stat().st_size for path in pack.folder.iterdir()) / 1e6
    return pack.name, pack.kind, pack.model_id.hex(), f"{size_mb:.1f} MB"


def _plugin_row(name: str) -> tuple[str, ...]:
    try:
        contract = open_plugin(name).contract
    except SourceNeededError as error:
        return name, str(error)
    except ModelError as error:
        return name, f"broken: {error}"
    figures = contract.stride, contract.context_rows, contract.lookahead_rows, contract.length
    return name, contract.layout, *map(str, figures), "yes" if contract.exact else "no"


def _list(args: argparse.Namespace) -> None:
    _print_table(
        [("MODEL", "KIND", "ID", "SIZE"), *(_pack_row(read_pack(folder)) for folder in bundled_packs())]
    )
    print()
    heads = ("PLUGIN", "LAYOUT", "STRIDE", "CONTEXT", "LOOK-AHEAD", "LENGTH", "EXACT")
    _print_table([heads, *map(_plugin_row, plugin_names())])


def _export(args: argparse.Namespace) -> None:
    flat = flat_weights(read_pack(find_pack(args.pack)))
    with create_file(args.target, force=args.force) as file:
        file.write(flat)


def _contract_rows(plugin: DecoderPlugin) -> list[tuple[str, ...]]:
    contract = plugin.contract
    rows: list[tuple[str, ...]] = [
        ("layout", contract.layout),
        ("time stride", f"{contract.stride} (input rows for each output row)"),
        ("context", f"{contract.context_rows} rows"),
        ("look-ahead", f"{contract.lookahead_rows} rows"),
        ("output length", str(contract.length)),
        ("streams", "yes, exactly" if contract.exact else "yes, but not exactly"),
    ]
    if not isinstance(plugin, Graph):
        return rows
    return [
        ("family", plugin.family.value),
        ("input", shape_text(plugin.input_shape, contract.layout)),
        *rows,
        *(("because", reason) for reason in plugin.reasons),
        *(("note", note) for note in plugin.notes),
    ]


def _describe_pack(folder: Path) -> None:
    pack = read_pack(folder)
    rows = [*zip(("pack", "kind", "id", "size"), _pack_row(pack), strict=True)]
    if pack.kind != "vae":
        _print_table([*rows, *_contract_rows(open_plugin("mdct-frames", folder))])
        return
    model = VaeModel(pack, "CPU", None)
    front_end, latents = model.spec.front_end, model.spec.latents
    rows_per_s = model.spec.latent_rows_per_s
    rows += [
        (
            "front end",
            f"{front_end.bands} mel bands, {front_end.sample_rate} Hz, hop {front_end.hop_samples}",
        ),
        ("channel map", ",".join(map(str, model.spec.image.channel_map))),
        ("latents", f"{latents.channels} x {latents.columns}, {rows_per_s:g} rows a second"),
    ]
    parts: dict[str, DecoderPlugin] = {"encoder": model.encoder_graph, "decoder": model.decoder_plugin}
    audio = "Griffin-Lim"
    if vocoder := model.vocoder:
        parts["vocoder"] = vocoder.graph
        channels = f"{vocoder.input_channels} in and {vocoder.output_channels} out"
        audio = f"the pack's vocoder, {vocoder.rate_hz} Hz, channels {channels}"
    _print_table([*rows, ("audio", audio)])
    for part, plugin in parts.items():
        print(f"\n{part}")
        _print_table([(f"  {key}", value) for key, value in _contract_rows(plugin)])


def _inspect(args: argparse.Namespace) -> None:
    source = args.source if args.source.suffix or args.source.exists() else find_pack(str(args.source))
    if source.is_dir() and not source.suffix.startswith(".ml"):
        _describe_pack(source)
    else:
        _print_table(_contract_rows(open_graph(source, window_rows=args.window_rows)))


def _warn(message: str) -> None:
    print(f"melwire: {as_flags(message)}", file=sys.stderr)


def _import(args: argparse.Namespace) -> None:
    from ..training.vae.importing import ImportOptions, import_model

    front_end, conventions = (
        {name: value for name in flags if (value := getattr(args, name)) is not None}
        for flags in (_FRONT_END_FLAGS, _CONVENTION_FLAGS)
    )
    options = ImportOptions(
        args.name, args.decoder, args.vocoder, args.subfolder, args.calibrate, front_end, conventions
    )
    import_model(args.source, args.pack, options, _warn)
    _describe_pack(args.pack)

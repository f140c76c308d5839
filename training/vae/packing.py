"""Make a VAE pack from an encoder graph and a decoder: measure them, calibrate, and write the manifest."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from ...codec.errors import InputError, ModelError
from ...codec.types import Floats
from ...models.graphs import Graph, open_graph
from ...models.packs import write_manifest
from ...models.plugins import open_plugin
from ...models.vae.fitting import check_decoder, row_shape
from ...models.vae.mel import FrontEnd
from ...models.vae.model import ENCODER_FILE, ENTROPY_FILE
from ...models.vae.spec import Fields, Image, Latents, Spec, VaeDecoding
from ...models.vae.synthesis import Vocoder, griffin_lim_margin_rows
from .calibration import fit_coder
from .plugin_trial import trial_rows, try_plugin

DECODER_FILE, VOCODER_FILE = "decoder.xml", "vocoder.xml"
STEPS_PER_DEVIATION = 4
LOUDEST_LOG_MEL = 2.0  # about that of a full-scale tone
SILENT_ROWS = 320


@dataclass(frozen=True)
class Conventions:
    """What a VAE was trained with, which its graphs do not say. None leaves the choice to `write_pack`."""

    front_end: FrontEnd
    channel_map: tuple[int, ...] | None = None
    image_centre: float | None = None
    image_spread: float | None = None
    latent_mean: tuple[float, ...] = (0.0,)  # one value, or one for each channel or feature
    latent_std: tuple[float, ...] = (1.0,)
    step: float | None = None
    finest_step: int = 0
    plugin: str = "graph"


@contextmanager
def new_pack_folder(folder: Path) -> Iterator[Path]:
    """Yield a folder to fill. It becomes `folder` only if all goes well."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder; remove it or choose another")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".melwire-", dir=folder.parent) as scratch:
        (draft := Path(scratch, folder.resolve().name)).mkdir()
        yield draft
        folder.mkdir(exist_ok=True)
        for path in sorted(draft.iterdir(), key=lambda path: path.name == "manifest.json"):
            path.rename(folder / path.name)


def copy_graph(source: Path, target: Path) -> None:
    for suffix in ".xml", ".bin":
        shutil.copyfile(source.with_suffix(suffix), target.with_suffix(suffix))


def _image(conventions: Conventions, channels: int) -> Image:
    """Audio VAEs take log-mel as it is. Picture VAEs take it in grey, from -1 to 1."""
    image = Image(tuple(range(channels)))
    if channels > 2:
        low = float(np.log(conventions.front_end.floor))
        image = Image((0,) * channels, (LOUDEST_LOG_MEL + low) / 2, (LOUDEST_LOG_MEL - low) / 2)
    given = conventions.channel_map, conventions.image_centre, conventions.image_spread
    chosen = {key: value for key, value in zip(asdict(image), given, strict=True) if value is not None}
    return Image.read(Fields(asdict(image) | chosen, "the import's settings"))


def write_pack(folder: Path, name: str, conventions: Conventions, calibration: Iterable[Floats]) -> Spec:
    """Complete `folder`, which holds the graphs. `calibration` is mono audio at the front end's rate."""
    front_end = conventions.front_end
    encoder = open_graph(folder / ENCODER_FILE, moments=False)
    if encoder.contract.stride.denominator > 1:
        raise ModelError("the encoder lengthens its input; are the encoder and the decoder swapped?")
    # A plugin may take any kind of file.
    source = next(chain(folder.glob(DECODER_FILE), folder.glob("decoder*")), None)
    decoder = open_plugin(conventions.plugin, source)
    image = _image(conventions, encoder.input_shape[1] or 1)
    channels, columns = row_shape("encoder", encoder, len(image.channel_map), front_end.bands)
    if isinstance(decoder, Graph) and decoder.input_shape[1] == channels / 2:
        channels //= 2  # the rest is a log-variance

    def per_feature(values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(np.repeat(values, columns).tolist()) if len(values) == channels > 1 else values

    mean, std = per_feature(conventions.latent_mean), per_feature(conventions.latent_std)
    step = 1.0 if conventions.step is None else conventions.step
    latents = Latents(channels, columns, int(encoder.contract.stride), mean, std, step)
    vocoder = VOCODER_FILE if (folder / VOCODER_FILE).exists() else ""
    margin_rows = (
        Vocoder(open_graph(folder / vocoder), front_end).margin_rows
        if vocoder
        else griffin_lim_margin_rows(front_end)
    )
    decoding = VaeDecoding(
        conventions.plugin,
        source.name if source else "",
        vocoder,
        decoder.contract.lookahead_rows,
        margin_rows,
    )
    spec = Spec.read(Spec(front_end, image, latents, decoding).fields(), "the import's settings")
    check_decoder(decoder, spec)

    steps = np.concatenate([_encode(encoder, spec, audio) for audio in calibration])
    silent = _encode(encoder, spec, np.zeros(SILENT_ROWS * front_end.hop_samples, np.float32))
    if len(steps) < 2 or not np.isfinite(steps).all() or not (deviation := steps.var(0).mean() ** 0.5) > 0:
        raise ModelError(
            "the encoder's latents for the calibration audio are too few, constant or not finite"
        )
    if conventions.step is None:
        step = float(deviation / STEPS_PER_DEVIATION)
        steps, silent = steps / step, silent / step
        spec = replace(spec, latents=replace(latents, step=step))
    if conventions.plugin != "graph":  # whose streams are the graph's own
        whole = open_graph(source) if source and source.suffix == ".xml" else None
        try_plugin(conventions.plugin, decoder, whole, trial_rows(encoder, spec, decoder.contract))
    coder = fit_coder(steps, np.nan_to_num(silent[len(silent) // 2]), conventions.finest_step)
    (folder / ENTROPY_FILE).write_text(json.dumps(coder.document(), separators=(",", ":")) + "\n")
    files = sorted(path.name for path in folder.iterdir())
    # The id leaves the encoder out, so that a better one orphans no file.
    decoding_files = [file for file in files if Path(file).stem != Path(ENCODER_FILE).stem]
    write_manifest(folder, name, "vae", spec.fields() | {"decoding_files": decoding_files}, files)
    return spec


def _encode(encoder: Graph, spec: Spec, audio: Floats) -> Floats:
    stream = encoder.stream()
    latents = [stream.push(spec.image.from_mel(spec.front_end.transform(audio[None]))), stream.flush()]
    return spec.latents.to_steps(np.concatenate(latents, axis=2))[:, 0]

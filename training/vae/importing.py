"""Make a pack from OpenVINO IR files, or, with PyTorch, from a diffusers folder or hub name."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ...codec.errors import InputError, ModelError
from ...models.graphs import Graph, open_graph
from ...models.vae.mel import FrontEnd
from ...models.vae.model import ENCODER_FILE
from ...models.vae.spec import Fields, Spec, read_front_end
from .packing import DECODER_FILE, VOCODER_FILE, Conventions, copy_graph, new_pack_folder, write_pack
from .samples import recorded_samples, rendered_samples

if TYPE_CHECKING:
    from .components import Component

CALIBRATION_S = 60
MAX_GRAPHS = 3
VOCODER_FOLDER = "vocoder"  # of a diffusers pipeline
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_OTHER_FORMATS = (
    ".mil",
    ".mlmodel",
    ".mlmodelc",
    ".mlpackage",
    ".onnx",
    ".pt",
    ".pth",
    ".ckpt",
    ".bin",
    ".safetensors",
)


@dataclass(frozen=True)
class ImportOptions:
    name: str | None = None
    decoder: Path | None = None  # when the source is an encoder's .xml
    # An .xml or a diffusers folder. None takes the source's own, and False leaves that out.
    vocoder: Path | Literal[False] | None = None
    subfolder: str | None = None  # of a diffusers pipeline
    calibration: Path | None = None
    front_end: Mapping[str, Any] = field(default_factory=dict)  # fields of FrontEnd to override
    conventions: Mapping[str, Any] = field(default_factory=dict)  # and of Conventions


def import_model(
    source: str, folder: Path, options: ImportOptions, report: Callable[[str], None] = print
) -> Spec:
    """`report` is given a sentence for each thing that is left out."""
    path = Path(source)
    if options.calibration and not options.calibration.is_dir():
        raise InputError(f"{options.calibration} is not a folder; give a folder of audio to calibrate on")
    with new_pack_folder(folder) as draft:
        if options.vocoder and not options.vocoder.is_dir():
            _copy_checked(options.vocoder, draft / VOCODER_FILE)
        conventions, vocoder = Conventions(FrontEnd()), None
        if path.suffix == ".xml":
            _copy_pair(path, options, draft)
        elif path.suffix in _OTHER_FORMATS:
            raise ModelError(
                f"{path} is in a format that is not loaded; give OpenVINO IR, or a diffusers folder"
            )
        elif options.decoder:
            raise InputError("`decoder=` goes with an encoder's .xml; give that as the source")
        elif path.is_dir() and not any(path.rglob("*.safetensors")) and any(path.rglob("*.xml")):
            _copy_folder(path, draft, with_vocoder=options.vocoder is None)
        elif path.is_dir() or (not path.exists() and _HUB_NAME.fullmatch(source)):
            conventions, vocoder = _export_vae(source, options, draft, report)
        else:
            raise InputError(f"{source} is not a folder, an .xml file or a hub name such as owner/model")
        front_end = replace(conventions.front_end, **options.front_end)
        if "high_hz" not in options.front_end:
            front_end = replace(front_end, high_hz=front_end.sample_rate / 2)
        conventions = replace(conventions, front_end=front_end, **options.conventions)
        rate_hz = read_front_end(Fields(asdict(front_end), "the import's settings")).sample_rate
        if options.vocoder and options.vocoder.is_dir():
            vocoder = _vocoder_in(options.vocoder)
        if vocoder:
            _export_vocoder(vocoder, front_end, draft)
        audio = options.calibration and recorded_samples(options.calibration, rate_hz, CALIBRATION_S, report)
        return write_pack(draft, options.name or draft.name, conventions, audio or rendered_samples(rate_hz))


def _copy_checked(source: Path, target: Path) -> None:
    open_graph(source)  # so that any error names the user's file
    copy_graph(source, target)


def _copy_pair(encoder: Path, options: ImportOptions, draft: Path) -> None:
    _copy_checked(encoder, draft / ENCODER_FILE)
    if options.decoder is None:
        if "plugin" not in options.conventions:
            raise InputError(f"{encoder} is one graph, and a pack needs two; add `decoder=DECODER.xml`")
    elif options.decoder.suffix == ".xml" or "plugin" not in options.conventions:
        _copy_checked(options.decoder, draft / DECODER_FILE)
    else:
        shutil.copyfile(options.decoder, (draft / DECODER_FILE).with_suffix(options.decoder.suffix))


def _role(graph: Graph) -> str:
    if len(graph.output_shape) == 3:
        return VOCODER_FILE
    return ENCODER_FILE if graph.contract.stride > 1 else DECODER_FILE


def _copy_folder(source: Path, draft: Path, with_vocoder: bool) -> None:
    paths = sorted(source.rglob("*.xml"))
    roles = {_role(open_graph(path)): path for path in paths} if len(paths) <= MAX_GRAPHS else {}
    if len(roles) < len(paths) or not {ENCODER_FILE, DECODER_FILE} <= roles.keys():
        raise ModelError(
            f"{source} must hold one graph that shortens time, one that lengthens it, and at most a vocoder; "
            "otherwise give ENCODER.xml as the source, with `decoder=DECODER.xml`"
        )
    for name, path in roles.items():
        if with_vocoder or name != VOCODER_FILE:
            copy_graph(path, draft / name)


@contextmanager
def _needing_diffusers() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ModelError(
            f"importing a diffusers model needs {error.name}; "
            "in Melwire's checkout, run: pip install '.[import]'"
        ) from error


def _export_vae(
    source: str, options: ImportOptions, draft: Path, report: Callable[[str], None]
) -> tuple[Conventions, "Component | None"]:
    """Also return the pipeline's vocoder, if it is to be imported."""
    with _needing_diffusers():
        from .from_diffusers import LTX, export_vae, find_vae
    vae, class_name = find_vae(source, options.subfolder)
    conventions = export_vae(vae, class_name, draft)
    if options.vocoder is not None:
        return conventions, None
    vocoder = vae.sibling(VOCODER_FOLDER)
    if class_name == LTX and not vocoder:
        report(f"no vocoder was found with {vae}, so audio comes from Griffin-Lim; add `vocoder=FOLDER`")
    elif class_name != LTX and vocoder:
        report(
            f"{vocoder} is left out, since only an LTX-2 pipeline's vocoder is imported, so audio comes from "
            "Griffin-Lim; export it to OpenVINO, and add `vocoder=VOCODER.xml`"
        )
        vocoder = None
    return conventions, vocoder


def _vocoder_in(folder: Path) -> "Component":
    """`folder` is the vocoder's own, or its pipeline's."""
    with _needing_diffusers():
        from .components import Component
    return Component(str(folder), VOCODER_FOLDER if (folder / VOCODER_FOLDER).is_dir() else None)


def _export_vocoder(vocoder: "Component", front_end: FrontEnd, draft: Path) -> None:
    with _needing_diffusers():
        from .diffusers_vocoder import export_vocoder
    try:
        export_vocoder(vocoder, front_end, draft / VOCODER_FILE)
    except ModelError as error:
        raise ModelError(
            f"the vocoder is refused: {str(error).rstrip('.')}. "
            "Give another as `vocoder=FOLDER`, or use Griffin-Lim with `vocoder=False`"
        ) from error

"""A pack as the flat weights that libmelwire reads. docs/format.md specifies them."""

import math
import struct
import zlib
from dataclasses import asdict, astuple
from itertools import accumulate

from ..codec.errors import ModelError
from ..codec.mdct.sizes import Sizes
from .packs import Pack

INTEGER_FILES = {"weights.bin": "i1", "steps.bin": "<i4", "biases.bin": "<i4", "tables.bin": "<u4"}
CONCEALMENT_GRAPH = "gaps.xml"  # without it, a gap repeats the last spectrum and fades evenly
_VERSION = 1
# Tracing loses the names of some of that graph's tensors, but each has a shape of its own.
_CONCEALER_SHAPES = (
    (1, 96),
    (543, 32),
    (512, 96),
    (96, 32),
    (32, 32),
    (128, 32),
    (32, 64),
    (370, 32),
    (1, 370),
)

_Tensor = tuple[str, int, int, int]  # its file, its offset there, and its rows and columns


def read_sizes(pack: Pack) -> Sizes:
    stated = pack.manifest.get("sizes", {})
    kinds = {name: type(value) for name, value in asdict(Sizes()).items()}
    if not isinstance(stated, dict) or any(
        type(value) is not kinds.get(name) for name, value in stated.items()
    ):
        raise ModelError(f"{pack.folder} has sizes or tools that this Melwire does not know; upgrade Melwire")
    return Sizes(**stated)


def _half_tensors(pack: Pack, graph: str) -> dict[str, _Tensor]:
    from xml.etree import ElementTree

    found = {}
    for layer in ElementTree.parse(pack.path(f"{graph}.xml")).iterfind(
        "layers/layer/data[@element_type='f16']/.."
    ):
        data = layer[0].attrib
        *rows, columns = map(int, (data["shape"] or "1").split(","))
        found[layer.attrib["name"]] = f"{graph}.bin", int(data["offset"]), math.prod(rows), columns
    return found


def _network_fields(pack: Pack, graph: str) -> list[int | _Tensor]:
    tensors = _half_tensors(pack, graph)
    blocks = sum(name.startswith("mix.") for name in tensors) // 2
    layers = "entry", *(f"{kind}.{block}" for block in range(blocks) for kind in ("mix", "out")), "head"
    return [blocks, *(tensors[f"{layer}.{part}"] for layer in layers for part in ("weight", "bias"))]


def _index_fields(pack: Pack, sizes_bytes: dict[str, int]) -> list[int | _Tensor]:
    width, prior_width, *tools = astuple(read_sizes(pack))
    fields: list[int | _Tensor] = [width, prior_width, sum(tool << at for at, tool in enumerate(tools))]
    fields += ((name, 0, 1, sizes_bytes[name] // int(kind[-1])) for name, kind in INTEGER_FILES.items())
    fields += _network_fields(pack, "encoder") + _network_fields(pack, "decoder")
    if "gaps.bin" not in sizes_bytes:
        return [*fields, 0]
    by_shape = {tensor[2:]: tensor for tensor in _half_tensors(pack, "gaps").values()}
    return [*fields, 1, *(by_shape[shape] for shape in _CONCEALER_SHAPES)]


def flat_weights(pack: Pack, *, can_encode: bool = True) -> bytes:
    """Without `can_encode`, the encoder's weights are zeros, which compress to nothing."""
    if pack.kind != "mdct":
        raise ModelError(
            f"{pack.name} is a {pack.kind} model, which only Python can run; give one of kind mdct"
        )
    graphs = ["encoder", "decoder", *["gaps"] * (CONCEALMENT_GRAPH in pack.manifest["files"])]
    files = {name: pack.path(name).read_bytes() for name in (*INTEGER_FILES, *(f"{g}.bin" for g in graphs))}
    if not can_encode:
        files["encoder.bin"] = bytes(len(files["encoder.bin"]))
    elif pack.is_bundled and "gaps" in graphs:  # reading them would take a twentieth of a command's start
        return b"".join([pack.folder.resolve().with_suffix(".index").read_bytes(), *files.values()])
    try:
        fields = _index_fields(pack, {name: len(data) for name, data in files.items()})
        index_bytes = 12 + len(pack.model_id) + sum(4 if isinstance(one, int) else 12 for one in fields)
        starts = dict(zip(files, accumulate(map(len, files.values()), initial=index_bytes), strict=False))
        index = (
            struct.pack("<I", one)
            if isinstance(one, int)
            else struct.pack("<3I", starts[one[0]] + one[1], *one[2:])
            for one in fields
        )
        body = b"".join([pack.model_id, *index, *files.values()])
    except (SyntaxError, LookupError, ValueError, struct.error) as error:
        raise ModelError(
            f"{pack.folder} has a graph that is not of this codec ({error}); make the pack again"
        ) from error
    return struct.pack("<4sII", b"MLWM", _VERSION, zlib.adler32(body)) + body

"""The OpenVINO runtime, model packs and decoder plugins, and the one way to find a model."""

import copyreg
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

from ..codec.errors import BitstreamError, InputError, ModelError
from ..codec.packets import CodecModel, StreamInfo, check_model
from .packs import bundled_packs, read_manifest, read_pack

if TYPE_CHECKING:
    from .graphs import open_graph

__all__ = ["load_model", "model_for", "open_graph"]

DEFAULT_MODEL = "melwire-2"
MODEL_VARIABLE = "MELWIRE_MODEL"

NameOrFolder = str | os.PathLike[str]
AnyModel = CodecModel | NameOrFolder | None

# How each loaded model can be loaded again, which is all that its pickle holds.
_origins: WeakKeyDictionary[CodecModel, tuple[str, str | None, str | None]] = WeakKeyDictionary()


def __getattr__(name: str) -> Any:
    if name == "open_graph":
        from .graphs import open_graph

        return open_graph
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@dataclass(frozen=True)
class ModelChoice:
    """A bundled model's name, a pack's folder, a loaded model, or None for MELWIRE_MODEL or the default.

    It loads on first use, and can be pickled for another process.
    """

    model: AnyModel = None
    device: str | None = None
    precision: str | None = None
    strict: bool = True  # a stream of another model is refused, though that model is bundled
    others: tuple[AnyModel, ...] = ()  # that also decode their own streams
    # By the id that a stream asks for. Looking a model up again would add a tenth to a short clip's cost.
    _found: dict[bytes | None, CodecModel] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        for model in (self.model, *self.others):
            if not (isinstance(model, str | os.PathLike | None) or hasattr(model, "model_id")):
                raise InputError(
                    f"model is {model!r}; give a bundled model's name, a pack's folder or a loaded model"
                )

    @classmethod
    def for_any_stream(cls, models: AnyModel | Sequence[AnyModel]) -> Self:
        """Decode each stream with whichever of one model or several made it, or else with a bundled one."""
        if isinstance(models, Sequence) and not isinstance(models, str):
            return cls(strict=False, others=tuple(models))
        return cls(models, strict=False)

    def load_others(self) -> list[CodecModel]:
        return [replace(self, model=model, others=()).load() for model in self.others]

    @property
    def is_named(self) -> bool:
        """Whether the caller asked for this model. MELWIRE_MODEL is only a preference."""
        return self.model is not None and self.model != os.environ.get(MODEL_VARIABLE)

    def load(self) -> CodecModel:
        """Return the model to encode with."""
        if None not in self._found:
            model = self.model
            if model is None or isinstance(model, str | os.PathLike):
                model = load_model(model, device=self.device, precision=self.precision)
            self._found[None] = model
        return self._found[None]

    def for_stream(self, info: StreamInfo) -> CodecModel:
        """Return the model that decodes a stream: the chosen one, or else the bundled one that it needs."""
        if info.model_id not in self._found:
            self._found[info.model_id] = self._find(info)
        return self._found[info.model_id]

    __call__ = for_stream

    def _find(self, info: StreamInfo) -> CodecModel:
        for other in self.load_others():
            if other.model_id.startswith(info.model_id):
                return other
        if self.model is not None or os.environ.get(MODEL_VARIABLE):
            chosen = self.load()
            if self.strict and self.is_named:
                check_model(info, chosen)
            if chosen.model_id.startswith(info.model_id):
                return chosen
        for folder in bundled_packs():
            if read_manifest(folder).model_id.startswith(info.model_id):
                return load_model(folder.name, device=self.device, precision=self.precision)
        raise BitstreamError(
            f"the stream needs model {info.model_id.hex()}, which is not bundled with this Melwire; "
            "give the pack that it was encoded with as `model=PACK_DIR`, or upgrade Melwire"
        )

    def from_anywhere(self) -> Self:
        """Return the same choice for a worker that has another working folder and environment."""
        model = os.environ.get(MODEL_VARIABLE) or None if self.model is None else self.model
        others = tuple(map(_from_anywhere, self.others))
        return replace(self, model=_from_anywhere(model), strict=self.strict and self.is_named, others=others)

    def __reduce__(
        self,
    ) -> tuple[type[Self], tuple[AnyModel, str | None, str | None, bool, tuple[AnyModel, ...]]]:
        return type(self), (self.model, self.device, self.precision, self.strict, self.others)


def _from_anywhere(model: AnyModel) -> AnyModel:
    if isinstance(model, str | os.PathLike) and model not in _bundled() and Path(model).is_dir():
        return str(Path(model).absolute())
    return model


def _bundled() -> dict[str, Path]:
    return {folder.name: folder for folder in bundled_packs()}


def find_pack(name_or_folder: NameOrFolder | None) -> Path:
    bundled = _bundled()
    wanted = DEFAULT_MODEL if name_or_folder is None else name_or_folder
    if not isinstance(wanted, str | os.PathLike):
        raise InputError(f"a model cannot be found by {wanted!r}; give its name or its pack's folder")
    if isinstance(wanted, str) and wanted in bundled:
        return bundled[wanted]
    if not Path(wanted).is_dir():
        raise ModelError(f"there is no model {wanted}; give a pack's folder, or one of {', '.join(bundled)}")
    return Path(wanted)


def load_model(
    name_or_folder: NameOrFolder | None = None, *, device: str | None = None, precision: str | None = None
) -> CodecModel:
    """Load a bundled model or a pack. Loading the same one again returns the same object."""
    if not isinstance(device, str | None) or not isinstance(precision, str | None):
        raise InputError(f"device is {device!r} and precision {precision!r}; give names, such as CPU and f32")
    if name_or_folder is None and (name_or_folder := os.environ.get(MODEL_VARIABLE) or None):
        try:
            find_pack(name_or_folder)
        except ModelError as error:
            raise ModelError(f"{MODEL_VARIABLE} is set, but {error}") from None
    folder = find_pack(name_or_folder)
    return _load(folder.resolve(), read_manifest(folder).digest, device and device.upper(), precision)


def pack_folder(model: CodecModel) -> Path | None:
    """Return the folder that `load_model` loaded it from."""
    return find_pack(_origins[model][0]) if model in _origins else None


def model_for(
    info: StreamInfo,
    name_or_folder: AnyModel = None,
    *,
    device: str | None = None,
    precision: str | None = None,
) -> CodecModel:
    return ModelChoice(name_or_folder, device, precision).for_stream(info)


@lru_cache(maxsize=8)
def _load(folder: Path, _digest: str, device: str | None, precision: str | None) -> CodecModel:
    pack = read_pack(folder)
    model: CodecModel
    if pack.kind == "mdct":
        from .mdct_model import MdctModel

        model = MdctModel(pack, device, precision)
    elif pack.kind == "vae":
        from .vae import load

        model = load(pack, device or "CPU", precision)
    else:
        raise ModelError(
            f"{folder} holds a model of kind {pack.kind!r}, which this Melwire cannot run; upgrade Melwire"
        )
    _origins[model] = folder.name if pack.is_bundled else str(folder), device, precision
    copyreg.pickle(type(model), _pickled)
    return model


def _pickled(model: CodecModel) -> tuple[Any, ...]:
    return _unpickled, _origins[model]


def _unpickled(name_or_folder: str, device: str | None, precision: str | None) -> CodecModel:
    return load_model(name_or_folder, device=device, precision=precision)

"""The settings that decide what a conversion makes, in a form that is the same in every process.

Defaults are left out, so that a new option or a new default model does not outdate every output.
"""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from ...models import MODEL_VARIABLE, ModelChoice, find_pack
from ...models.packs import read_manifest

_WITHOUT_EFFECT = ("model", "threads", "draw")  # a stream decides which model decodes it


def chosen_values(settings: Any) -> dict[str, object]:
    """Return the fields of a dataclass that differ from their defaults."""
    chosen: dict[str, object] = {}
    for field in dataclasses.fields(settings):
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        if field.name in _WITHOUT_EFFECT or (value := getattr(settings, field.name)) == default:
            continue
        if dataclasses.is_dataclass(value):
            value = sorted(chosen_values(value).items())
        chosen[field.name] = sorted(value.items()) if isinstance(value, Mapping) else value
    return chosen


def chosen_model_id(choice: ModelChoice) -> str:
    """Return nothing for the default model. It loads none, so that workers can still be forked."""
    model = os.environ.get(MODEL_VARIABLE) or None if choice.model is None else choice.model
    if model is None:
        return ""
    model_id = (read_manifest(find_pack(model)) if isinstance(model, str | os.PathLike) else model).model_id
    return "" if model_id == read_manifest(find_pack(None)).model_id else model_id.hex()

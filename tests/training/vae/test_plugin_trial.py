from dataclasses import replace

import numpy as np
import pytest

from melwire import ModelError
from melwire.models import find_pack, open_graph
from melwire.training.vae import packing
from melwire.training.vae.importing import ImportOptions, import_model

PACK = find_pack("mel-vae")


class Wrapped:
    """The bundled decoder as another package might offer it, with a fault."""

    def __init__(self, fault):
        self.graph, self.fault = open_graph(PACK / "decoder.xml"), fault
        self.contract = (
            replace(self.graph.contract, context_rows=1) if fault == "context" else self.graph.contract
        )

    def stream(self):
        if self.fault == "shared":
            Wrapped.inner = self.graph.stream()
        return WrappedStream(self.graph, self.fault)


class WrappedStream:
    def __init__(self, graph, fault):
        self.graph, self.fault, self.held = graph, fault, None
        if fault != "shared":
            self.inner = graph.stream()

    def _inner(self):
        return Wrapped.inner if self.fault == "shared" else self.inner

    def push(self, rows):
        if self.fault == "crash" and rows.shape[2] == 7:
            raise KeyError("seven")
        out = self._inner().push(rows)
        if self.fault == "late":
            out, self.held = (out[:, :, :0] if self.held is None else self.held), out
        if self.fault == "seams":
            out = self.graph.run(np.concatenate([rows[:, :, :1], rows], axis=2))[:, :, -out.shape[2] :]
        return out + 0.5 * (self.fault == "offset")

    def flush(self):
        return self.held if self.fault == "late" else self._inner().flush()


def import_with(fault, folder, monkeypatch):
    monkeypatch.setattr(packing, "open_plugin", lambda name, source: Wrapped(fault))
    options = ImportOptions(decoder=PACK / "decoder.xml", conventions={"plugin": "acme"})
    return import_model(str(PACK / "encoder.xml"), folder, options)


def test_a_faithful_plugin_is_imported(tmp_path, monkeypatch):
    assert import_with(None, tmp_path / "pack", monkeypatch).decoding.plugin == "acme"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("offset", "differs from the whole graph"),
        ("seams", "differs from the whole graph"),
        ("shared", "differs from the whole graph"),
        ("late", "looks further ahead"),
        ("context", "remembers more"),
        ("crash", "KeyError"),
    ],
)
def test_a_faulty_plugin_makes_no_pack(tmp_path, monkeypatch, fault, message):
    with pytest.raises(ModelError, match=f"the plugin acme .*{message}"):
        import_with(fault, tmp_path / "pack", monkeypatch)
    assert not (tmp_path / "pack").exists()

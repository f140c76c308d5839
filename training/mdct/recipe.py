"""From a folder of audio to a model pack."""

import math
import pickle
import shlex
from collections.abc import Callable
from pathlib import Path

import torch

from ...codec.errors import InputError
from ...models import find_pack, load_model
from ...models.packs import MANIFEST, read_pack
from .comparison import compare, cut_excerpts, no_verdict, score
from .corpus import Clip, load_corpus
from .listener import Listener, find_weights
from .trainer import Trainer
from .write_pack import export_pack, import_pack

CHECKPOINT = "training.checkpoint"
_SAMPLE_BATCHES_PER_MINUTE, _MAX_SAMPLE_BATCHES = 4, 500


def _choose_device(device: str | None) -> str:
    present = ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    chosen = {None: present[:2][-1], "cuda": "cuda:0"}.get(device, device)
    if chosen not in present:
        raise InputError(f"device {device} is not present; choose one of {', '.join(present)}")
    return str(chosen)


def _load_listener(report: Callable[[str], None]) -> Listener | None:
    if weights := find_weights():
        return Listener(weights)
    report("speech will sound less natural without the listener's loss: pip install --no-deps distillmos")
    return None


def _report_verdict(old: Path, new: Path, held_out: list[Clip], report: Callable[[str], None]) -> None:
    old_name, new_name = old.resolve().name, new.resolve().name
    if old_name == new_name:
        old_name, new_name = str(old), str(new)
    excerpts = cut_excerpts(held_out)
    if not excerpts:
        report(no_verdict(old_name))
        return
    before, after = (score(load_model(pack), excerpts) for pack in (old, new))
    for line in compare(before, after, [excerpt.file for excerpt in excerpts], old_name, new_name):
        report(line)


def train_pack(
    audio_dir: Path,
    pack_dir: Path,
    *,
    minutes: float,
    start: str | None,
    scratch: bool,
    device: str | None,
    threads: int | None,
    report: Callable[[str], None],
) -> None:
    if not 0 < minutes < math.inf or (threads is not None and threads < 1):
        raise InputError("`minutes=` and `threads=` must be above 0")
    device, checkpoint = _choose_device(device), pack_dir / CHECKPOINT
    if (pack_dir / MANIFEST).exists():
        # Files made with that pack decode with nothing else, so it is never overwritten.
        raise InputError(
            f"{pack_dir} already holds a model; to go on from it, give a new folder and --from {pack_dir}"
        )
    if threads:
        torch.set_num_threads(threads)
    start_dir = find_pack(None if scratch else start)
    networks = None if scratch else import_pack(read_pack(start_dir))
    corpus = load_corpus(audio_dir, report)
    report(f"{corpus.files} files, {corpus.seconds / 60:.1f} min of audio; training on {device}")
    pack_dir.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(corpus, device, networks, _load_listener(report))
    if checkpoint.exists():
        try:
            trainer.resume(checkpoint)
        except (RuntimeError, KeyError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(
                f"{checkpoint} is damaged or from another version; delete it to start again"
            ) from error
        report(f"resuming after {trainer.trained_s / 60:.1f} min")
    held_s = sum(clip.seconds for clip in trainer.held_out)
    report(f"holding out {held_s:.1f} s from {len(trainer.held_out)} of the files, to judge the result by")
    torch.set_flush_denormal(True)
    try:
        trainer.run(minutes, checkpoint, report)
    except KeyboardInterrupt:
        trainer.save(checkpoint)
        report("stopped; run the same command to resume")
        raise
    finally:
        torch.set_flush_denormal(False)
    batches = min(_MAX_SAMPLE_BATCHES, math.ceil(minutes * _SAMPLE_BATCHES_PER_MINUTE))
    notes = {"steps": trainer.optimiser.steps, "minutes": round(trainer.trained_s / 60, 1)}
    export_pack(trainer.networks, trainer.sample(batches), pack_dir, notes)
    checkpoint.unlink(missing_ok=True)
    report(f"Wrote {pack_dir}, which any command takes as: --model {shlex.quote(str(pack_dir))}")
    _report_verdict(start_dir, pack_dir, trainer.held_out, report)

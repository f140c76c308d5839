"""The training loop: a fixed budget of minutes, with checkpoints to resume from."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...codec.mdct import geometry as g
from ...storage.atomic import create_file
from .batches import CALL, NARROW, VOICE, WIDE
from .corpus import Corpus
from .discriminator import Adversary
from .listener import Listener
from .networks import Networks
from .optimiser import Soap
from .task import Task
from .write_pack import Sample

# Of speech at 16 kHz, speech at 40 kHz, music and other sound, and speech in 10 ms frames.
TASK_ORDER = (0, 2, 1, 0, 3, 0, 2, 0, 1, 0, 2)
WARM_UP_STEPS = 60
DECAY_FROM = 0.35  # of the budget; the learning rate then falls in a line to nothing
MAX_TABLE_BATCHES = 60
REPORT_EVERY_S = 60


class Trainer:
    def __init__(
        self, corpus: Corpus, device: str, start: Networks | None, listener: Listener | None = None
    ) -> None:
        self.networks = start or Networks()
        self.learning_rate = 3e-4 if start else 1.2e-3
        random = np.random.default_rng()
        self.adversary = Adversary()
        self.tasks = [
            Task(self.networks, corpus, kind, random, listener, self.adversary) for kind in (NARROW, VOICE)
        ]
        self.tasks += [Task(self.networks, corpus, kind, random) for kind in (WIDE, CALL)]
        if start is None:
            self.networks.start_as_transform_coder(self._sample_features())
        for task in self.tasks:
            task.to(device)
        self.device = device
        self.optimiser = Soap(self.networks.parameters())
        self.trained_s = 0.0
        self.held_out = corpus.held_out

    def _sample_features(self) -> Tensor:
        found = []
        for task in self.tasks * 8:
            seen = task.simulation.analyse(torch.from_numpy(task.batches.draw().audio), task.kind.sides)
            found.append(seen.features[seen.levels[..., 0] > 0])
        return torch.cat(found)

    @torch.no_grad()
    def sample(self, batches: int) -> Sample:
        bins, histories, band_powers = [], [], []
        tasks = [
            task for task in self.tasks if task.kind.split == 1
        ]  # the concealer's rows are of one length
        for number, task in enumerate(tasks * batches):
            _, coded = task()
            if number < len(tasks) * MAX_TABLE_BATCHES:
                bins.append(torch.stack([coded.magnitudes, coded.scales])[:, coded.scales > 0].cpu())
            histories.append(coded.history.cpu())
            band_powers.append((coded.bins**2 @ task.spectra.from_step.T).cpu())
        magnitudes, scales = torch.cat(bins, 1).numpy()
        return Sample(magnitudes, scales, torch.cat(histories), torch.cat(band_powers))

    def save(self, checkpoint: Path) -> None:
        state = {
            "networks": self.networks.state_dict(),
            "optimiser": self.optimiser.states,
            "adversary": self.adversary.state_dict(),
            "steps": self.optimiser.steps,
            "trained_s": self.trained_s,
            "learning_rate": self.learning_rate,
            "held_out": [clip.digest for clip in self.held_out],
        }
        with create_file(checkpoint, force=True) as file:
            torch.save(state, file)

    def resume(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, map_location=self.device, weights_only=True)
        self.networks.load_state_dict(state["networks"])
        self.optimiser.states, self.optimiser.steps = state["optimiser"], state["steps"]
        self.adversary.load_state_dict(state["adversary"])
        self.trained_s, self.learning_rate = state["trained_s"], state["learning_rate"]
        # If the folder has changed, the earlier run may have trained on what is held out now.
        self.held_out = [clip for clip in self.held_out if clip.digest in state["held_out"]]

    def run(self, minutes: float, checkpoint: Path, report: Callable[[str], None]) -> None:
        """Train until `minutes` have been spent in all, earlier runs included."""
        recent: list[tuple[float, ...]] = []
        reported_s = self.trained_s
        while (progress := self.trained_s / (60 * minutes)) < 1:
            started = time.monotonic()
            recent += self._step(progress)
            self.trained_s += time.monotonic() - started
            if recent and (self.trained_s - reported_s > REPORT_EVERY_S or self.trained_s >= 60 * minutes):
                loss, base, detail, frame_error = np.mean(recent, axis=0)
                report(
                    f"{self.trained_s / 60:.1f} of {minutes:g} min, step {self.optimiser.steps}: "
                    f"loss {loss:.3f}, base {base:.1f} kbps, detail {detail:.1f} kbps, "
                    f"frame error {frame_error:.3f}"
                )
                self.save(checkpoint)
                recent, reported_s = [], self.trained_s

    def _step(self, progress: float) -> list[tuple[float, ...]]:
        """Take one step; return its figures, or none if a gradient was not finite."""
        task = self.tasks[TASK_ORDER[self.optimiser.steps % len(TASK_ORDER)]]
        loss, coded = task()
        loss.backward()
        if not nn.utils.clip_grad_norm_(self.networks.parameters(), 1.0).isfinite():
            self.networks.zero_grad()
            return []
        warm = min(1, (self.optimiser.steps + 1) / WARM_UP_STEPS)
        self.optimiser.step(self.learning_rate * warm * min(1, (1.005 - progress) / (1 - DECAY_FROM)))
        frames_per_s = g.FRAMES_PER_S * task.kind.split
        kbps = (bits.mean().item() * frames_per_s / 1000 for bits in (coded.base_bits, coded.detail_bits))
        return [(loss.item(), *kbps, coded.frame_error.item())]

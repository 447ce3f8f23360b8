"""All that an unfinished run needs to go on, saved between epochs."""

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from thinc.api import Optimizer

from ..config.recipes import Schedule
from ..model import ParsingModel
from ..model.packing import pack, unpack
from ..system.errors import DepProbeError, logger
from ..system.files import atomic_file

#: Seconds of training that may be lost; more where saving is slow.
SAVE_INTERVAL = 10.0


@dataclass
class RunState:
    model: ParsingModel
    optimizer: Optimizer
    path: Path
    schedule: Schedule
    epoch: int = 0
    best: dict[str, Any] = field(default_factory=dict)
    _last_saved: float = field(default_factory=time.monotonic)
    _seconds_to_save: float = 0.0

    def remember_best(self) -> None:
        self.best = {name: weight.copy() for (_, name), weight in self._weights().items()}

    def return_to_best(self) -> None:
        for (_, name), weight in self._weights().items() if self.best else ():
            weight[...] = self.best[name]

    def save_if_due(self) -> None:
        started = time.monotonic()
        interval = max(
            SAVE_INTERVAL * (12 if self.model.fine_tunes else 1), 20 * self._seconds_to_save
        )
        if started - self._last_saved < interval:
            return
        groups = {
            "weights": {name: value for (_, name), value in self._weights().items()},
            "mean": {name: value for (_, name), value in self.optimizer.mom1.items()},
            "variance": {name: value for (_, name), value in self.optimizer.mom2.items()},
            "best": self.best,
        }
        to_numpy = self.model.head.ops.to_numpy
        arrays = {
            f"{g}/{name}": to_numpy(x) for g, group in groups.items() for name, x in group.items()
        }
        updates = {name: count for (_, name), count in self.optimizer.nr_update.items()}
        header = {"epoch": self.epoch, "schedule": asdict(self.schedule), "updates": updates}
        with atomic_file(self.path) as partial:
            partial.write_bytes(pack(arrays, header))
        self._last_saved = time.monotonic()
        self._seconds_to_save = self._last_saved - started

    def resume(self) -> None:
        try:
            arrays, header = unpack(self.path.read_bytes(), self.path)
        except FileNotFoundError:
            return
        except DepProbeError as error:
            logger.warning("%s; training starts again.", error)
            return
        on_device = {name: self.model.head.ops.asarray(x.copy()) for name, x in arrays.items()}
        for key, weight in self._weights().items():
            name = key[1]
            weight[...] = on_device[f"weights/{name}"]
            if name in header["updates"]:
                self.optimizer.nr_update[key] = header["updates"][name]
                self.optimizer.mom2[key] = on_device[f"variance/{name}"]
            if f"mean/{name}" in on_device:
                self.optimizer.mom1[key] = on_device[f"mean/{name}"]
            if f"best/{name}" in on_device:
                self.best[name] = on_device[f"best/{name}"]
        self.epoch, self.schedule = header["epoch"], Schedule(**header["schedule"])
        logger.info("Resuming after epoch %d.", self.epoch)

    def _weights(self) -> dict[tuple[int, str], Any]:
        """The arrays being trained, themselves, under the optimizer's keys."""
        holder = self.model.head.holder
        weights = {(holder.id, name): holder.get_param(name) for name in holder.param_names}
        if self.model.fine_tunes:
            weights |= self.model.encoder.trainable_weights(self.model.layers)
        return weights

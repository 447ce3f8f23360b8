"""What every study is told, and running its tasks here or on a Dask cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, TypeVar

from ..analysis.schema import Row, Scores
from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.registry import MBERT
from ..config.settings import Settings
from ..system.cluster import connect, on_worker
from ..system.device import use_device
from ..system.errors import DepProbeError
from ..system.progress import progress_bar

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, kw_only=True)
class Plan:
    settings: Settings = field(default_factory=Settings)
    #: None is the parser's own recipe.
    recipe: Recipe | None = None
    seeds: Sequence[int] = (DEFAULT_SEED,)
    #: Train on a fixed random sample of this many sentences from each treebank.
    max_sentences: int | None = None
    gpu_id: int = -1
    #: A Dask scheduler's address. Its workers must see the same files and DEPPROBE_CACHE.
    scheduler: str | None = None
    #: The command line, for the result's provenance.
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.seeds or len(set(self.seeds)) < len(self.seeds) or min(self.seeds) < 0:
            raise DepProbeError(f"seeds must be distinct and not negative, not {list(self.seeds)}")

    @property
    def training_recipe(self) -> Recipe:
        return self.recipe or self.settings.kind.recipe

    @property
    def encoder(self) -> str:
        return self.settings.encoder or MBERT

    def with_settings(self, **changes: Any) -> "Plan":
        return replace(self, settings=replace(self.settings, **changes))

    def with_parser(self, parser: str) -> "Plan":
        """Another parser, with its own defaults and recipe, on the same encoder."""
        if parser == self.settings.parser:
            return self
        own = self.with_settings(parser=parser, layers=None, mix=None, options={})
        return replace(own, recipe=None)

    def for_encoders(self, names: Sequence[str], revisions: Sequence[str] = ()) -> list["Plan"]:
        """A plan for each encoder, or for each revision of one."""
        names = list(dict.fromkeys(names or [self.encoder]))
        if revisions and len(names) > 1:
            raise DepProbeError("A revision belongs to one encoder, and several are given")
        return [
            self.with_settings(encoder=name, revision=revision)
            for name in names
            for revision in dict.fromkeys(revisions)
            or [self.settings.revision if name == self.encoder else None]
        ]

    def run_groups(
        self, title: str, task: Callable[[Any], Outcome], groups: Sequence[Sequence[Any]]
    ) -> list[list[Outcome]]:
        """``task(item)`` for each item of each group, all at once."""
        outcomes = iter(self.run(title, task, [(item,) for group in groups for item in group]))
        return [[next(outcomes) for _ in group] for group in groups]

    def run(
        self, title: str, task: Callable[..., Outcome], calls: Sequence[tuple[Any, ...]]
    ) -> list[Outcome]:
        """``task(*call)`` for each call. Tasks keep their work in the cache, so may be repeated."""
        with progress_bar(title, total=len(calls), unit=" tasks") as bar:
            if self.scheduler is not None:
                return self._run_on_cluster(self.scheduler, task, calls, bar.update)
            use_device(self.gpu_id)
            outcomes = []
            for call in calls:
                outcomes.append(task(*call))
                bar.update()
            return outcomes

    def _run_on_cluster(
        self,
        scheduler: str,
        task: Callable[..., Outcome],
        calls: Sequence[tuple[Any, ...]],
        done: Callable[[], Any],
    ) -> list[Outcome]:
        with connect(scheduler) as client:
            from distributed import as_completed

            # Bound in a partial, so that Dask does not look for tasks among the arguments.
            bound = (partial(on_worker, task, call, self.gpu_id, Path.cwd()) for call in calls)
            futures = [client.submit(call, pure=False) for call in bound]
            for future in as_completed(futures, loop=client.loop):
                future.result()
                done()
            return list(client.gather(futures))


def summarise(by_seed: Sequence[Scores]) -> tuple[Scores, Scores]:
    """Each score's mean over seeds, and its sample standard deviation (0 for one seed)."""
    columns = {
        name: [scores[name] for scores in by_seed]
        for name in by_seed[0]
        if all(name in scores for scores in by_seed)
    }
    return (
        {name: fmean(values) for name, values in columns.items()},
        {name: stdev(values) if len(values) > 1 else 0.0 for name, values in columns.items()},
    )


def mean_of_groups(groups: Sequence[Sequence[Scores]]) -> Row:
    """Each group has scores by seed. Their mean, with that mean's ``spread`` over seeds."""
    mean, spread = summarise([summarise(seed)[0] for seed in zip(*groups, strict=True)])
    return {**mean, "spread": spread}

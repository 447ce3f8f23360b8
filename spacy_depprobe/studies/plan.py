"""What every study is told, and running its tasks here or on a Dask cluster."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from ..analysis.schema import METRICS, Metric
from ..config.files import DEFAULT_SEED
from ..config.recipes import Recipe
from ..config.registry import MBERT
from ..config.settings import Settings
from ..system.cluster import connect, on_worker
from ..system.device import use_device
from ..system.errors import DepProbeError
from ..system.progress import progress_bar
from ..treebank import Treebank, find_treebanks, open_treebank

Item = TypeVar("Item")
Done = TypeVar("Done")
Arguments = TypeVarTuple("Arguments")


def flat(groups: Iterable[Iterable[Item]]) -> list[Item]:
    return [item for group in groups for item in group]


def grouped_like(groups: Iterable[Iterable[object]], items: Iterable[Item]) -> list[list[Item]]:
    """Undoes :func:`flat`."""
    remaining = iter(items)
    return [[next(remaining) for _ in group] for group in groups]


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
    def metric(self) -> Metric:
        """The score that models are compared by."""
        for metric in METRICS:
            if metric == self.settings.kind.main_metric:
                return metric
        raise DepProbeError(f"Studies compare parsers, and {self.settings.parser} is not one")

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

    def open_treebank(self, path: str | Path) -> Treebank:
        return open_treebank(path, max_words=self.settings.max_sentence_words)

    def find_treebanks(self, root: str | Path, *, including: Sequence[str]) -> list[Treebank]:
        found = find_treebanks(root, max_words=self.settings.max_sentence_words)
        if unknown := sorted(set(including) - {treebank.name for treebank in found}):
            raise DepProbeError(f"No treebank folder is named {unknown[0]}")
        return found

    def run_groups(
        self, title: str, task: Callable[[Item], Done], groups: Sequence[Sequence[Item]]
    ) -> list[list[Done]]:
        """``task(item)`` for each item of each group, all at once."""
        return grouped_like(groups, self.run(title, task, [(item,) for item in flat(groups)]))

    def run(
        self, title: str, task: Callable[[*Arguments], Done], calls: Sequence[tuple[*Arguments]]
    ) -> list[Done]:
        """``task(*call)`` for each call. Tasks keep their work in the cache, so may be repeated."""
        done = []
        with progress_bar(title, total=len(calls), unit=" tasks") as bar:
            if self.scheduler is None:
                use_device(self.gpu_id)
                for call in calls:
                    done.append(task(*call))
                    bar.update()
                return done
            with connect(self.scheduler) as client:
                from distributed import as_completed

                # Bound in a partial, so that Dask does not look for tasks among the arguments.
                bound = (partial(on_worker, task, call, self.gpu_id, Path.cwd()) for call in calls)
                futures = [client.submit(call, pure=False) for call in bound]
                for future in as_completed(futures, loop=client.loop):
                    future.result()
                    bar.update()
                return list(client.gather(futures))

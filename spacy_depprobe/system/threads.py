"""How many threads compute. ONNX Runtime is given as many as torch has."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from .limits import usable_cores

_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


@cache
def manage_threads() -> None:
    """Use no more threads than cores, and one in a forked child. Call this before computing.

    A child has none of its parent's threads, and would wait for them for ever.
    """
    import torch

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))
    # The libraries count the machine's cores, whatever share of them a container allows.
    if "OMP_NUM_THREADS" not in os.environ and torch.get_num_threads() > (cores := usable_cores()):
        from threadpoolctl import ThreadpoolController

        torch.set_num_threads(cores)
        for library in ThreadpoolController().select(user_api="blas").lib_controllers:
            library.set_num_threads(min(cores, library.num_threads))


@contextmanager
def children_on_one_thread() -> Iterator[None]:
    """Each library reads its limit from the environment when it is imported."""
    before = {name: os.environ[name] for name in _LIMITS if name in os.environ}
    os.environ.update(dict.fromkeys(_LIMITS, "1"))
    try:
        yield
    finally:
        for name in _LIMITS:
            del os.environ[name]
        os.environ.update(before)

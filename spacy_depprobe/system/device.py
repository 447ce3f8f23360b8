"""Choosing the CPU or a GPU."""

from typing import TYPE_CHECKING

from .errors import DepProbeError, logger

if TYPE_CHECKING:
    import torch


def torch_device() -> "torch.device":
    """The torch device that matches thinc's current arrays.

    Both are settings of one thread, so an object asks when it is made, and keeps the answer.
    """
    import torch
    from thinc.api import get_current_ops, get_torch_default_device

    # `ops.device_id` stays 0 whichever GPU is chosen. On a Mac, thinc's arrays are on the CPU.
    on_gpu = get_current_ops().device_type == "gpu"
    return get_torch_default_device() if on_gpu else torch.device("cpu")


def use_device(gpu_id: int) -> None:
    """Put everything made from now on on GPU ``gpu_id``. -1 leaves things as they are."""
    if gpu_id < 0:
        return
    from thinc.api import require_gpu, set_gpu_allocator

    try:
        require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:
        raise DepProbeError(
            f"Cannot use GPU {gpu_id}: {str(error).splitlines()[0]}. A GPU needs a CUDA build of "
            "torch and the cuda12 or cuda13 extra."
        ) from None
    if torch_device().type == "cpu":
        logger.warning("Only CUDA GPUs are used, so this runs on the CPU.")
    # One memory pool, or each library would hold memory that the other needs.
    set_gpu_allocator("pytorch")

"""Which treebank, which encoder, which layer? Each study is a set of independent tasks."""

from .encoders import rank_encoders
from .layers import sweep_layers
from .plan import Plan
from .ranking import rank_sources
from .schemes import compare_schemes
from .transfer import transfer

__all__ = ["Plan", "compare_schemes", "rank_encoders", "rank_sources", "sweep_layers", "transfer"]

"""The vendor's host call aclnnInplaceFillDiagonal, on NumPy arrays. docs/aclnn.md is its guide."""

from npusim.aclnn.fill_diagonal import (
    Executor,
    Prepared,
    Timing,
    inplace_fill_diagonal,
    inplace_fill_diagonal_execute,
    inplace_fill_diagonal_get_workspace_size,
)
from npusim.aclnn.status import AclnnError, Status

__all__ = [
    "AclnnError",
    "Executor",
    "Prepared",
    "Status",
    "Timing",
    "inplace_fill_diagonal",
    "inplace_fill_diagonal_execute",
    "inplace_fill_diagonal_get_workspace_size",
]

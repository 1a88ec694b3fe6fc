"""aclnnInplaceFillDiagonal: the checks of the first phase, and FillDiagonalV2 run on the array's data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from npusim.aclnn.copies import copies_us
from npusim.aclnn.status import AclnnError, Status
from npusim.api.result import Result
from npusim.dtypes import Array
from npusim.errors import InputError
from npusim.frontends.plan import Call
from npusim.kernels.fill_diagonal_v2 import OPERATOR, tiling
from npusim.kernels.fill_diagonal_v2.value import fill_value
from npusim.launch.launch import Launch, prepare
from npusim.launch.on_data import execute, seeded_inputs
from npusim.platforms import PlatformLike, load_platform
from npusim.program.memory import TENSOR_ALIGN_BYTES


@dataclass(frozen=True, kw_only=True)
class Timing:
    """`result` is the simulated kernel. `estimated_copies_us` is for a view's two extra copies, else 0."""

    result: Result
    estimated_copies_us: float

    @property
    def duration_us(self) -> float:
        return self.result.duration_us + self.estimated_copies_us


class Executor:
    """aclOpExecutor: an accepted call, good for one execution. After that it has its `timing`."""

    def __init__(self, array: Array, launch: Launch) -> None:
        self.timing: Timing | None = None
        self._array, self._launch = array, launch
        self._is_view = not array.flags.c_contiguous
        self._workspace_size = -(-array.nbytes // TENSOR_ALIGN_BYTES) * TENSOR_ALIGN_BYTES * self._is_view

    def _run(self) -> Timing:
        launch, hardware = self._launch, self._launch.platform.hardware
        result = Result(launch, launch.sound_program(), False, False)
        inputs = seeded_inputs(launch.plan, given={"x": self._array})
        filled = execute(launch.program, launch.plan, hardware, inputs)["x"]
        bits = f"u{filled.itemsize}"
        changed = filled.view(bits) != inputs["x"].view(bits)  # elements of a view may share their bytes
        if filled.size:
            np.copyto(self._array, filled, where=changed)
        extra_us = copies_us(self._array, hardware) if self._is_view else 0.0
        self.timing = Timing(result=result, estimated_copies_us=extra_us)
        return self.timing


@dataclass(frozen=True, kw_only=True)
class Prepared:
    """What the first phase gives; it unpacks as `status, workspace_size, executor`."""

    status: Status
    workspace_size: int = 0
    executor: Executor | None = None
    reason: str = ""  # why the call is refused

    def __iter__(self) -> Iterator[Any]:
        return iter((self.status, self.workspace_size, self.executor))


def inplace_fill_diagonal(
    array: Array, value: object, wrap: bool = False, *, platform: PlatformLike = "a2", kernel: str = "auto"
) -> Timing:
    """Fill an array's diagonal in place by running FillDiagonalV2 on it, and predict the chip's time.

    Args:
        array: A NumPy array of rank 2 to 8, which may be a view.
        value: The fill value. Its type decides whether it overflows; pass a NumPy scalar to choose that.
        wrap: Start the diagonal again below the square of a tall matrix.
        platform: A short name, an SoC name or a YAML file.
        kernel: A kernel of `fill_diagonal_v2`, or "auto" for the tiling's choice.

    A refused call raises `AclnnError`, which has the `status`, and leaves the array untouched.

    >>> import numpy as np
    >>> from npusim import aclnn
    >>> array = np.zeros((2, 3), np.int32)
    >>> timing = aclnn.inplace_fill_diagonal(array, 7, platform="950")
    >>> array.tolist(), timing.result.kernel
    ([[7, 0, 0], [0, 7, 0]], 'sparse')
    """
    return _accept(array, value, wrap, platform, kernel)._run()


def inplace_fill_diagonal_get_workspace_size(
    array: Array | None,
    value: object,
    wrap: bool = False,
    *,
    platform: PlatformLike = "a2",
    kernel: str = "auto",
) -> Prepared:
    """aclnnInplaceFillDiagonalGetWorkspaceSize, the first phase: check a call, and touch no data.

    Args:
        array: A NumPy array of rank 2 to 8, or None for a null pointer.
        value: The fill value, or None for a null pointer.
        wrap, platform, kernel: As for `inplace_fill_diagonal`.

    What the vendor would refuse raises nothing: it is in the result's `status` and `reason`.

    >>> import numpy as np
    >>> from npusim import aclnn
    >>> prepared = aclnn.inplace_fill_diagonal_get_workspace_size(np.zeros((4, 4), np.int8), 300)
    >>> prepared.status.value, prepared.reason
    (161002, 'the int64 fill value 300 overflows int8')
    """
    try:
        executor = _accept(array, value, wrap, platform, kernel)
    except AclnnError as error:
        return Prepared(status=error.status, reason=error.reason)
    return Prepared(status=Status.ACLNN_SUCCESS, workspace_size=executor._workspace_size, executor=executor)


def inplace_fill_diagonal_execute(
    workspace: Array | bytearray | None, workspace_size: int, executor: Executor | None
) -> Status:
    """aclnnInplaceFillDiagonal, the second phase: fill the array, and set `executor.timing`.

    Args:
        workspace: A buffer of `workspace_size` bytes or more. It may be None where that is 0.
        workspace_size: The size that the first phase gave.
        executor: The first phase's executor, which is good for one execution.

    >>> import numpy as np
    >>> from npusim import aclnn
    >>> view = np.zeros((3, 2), np.int32).T
    >>> status, size, executor = aclnn.inplace_fill_diagonal_get_workspace_size(view, 7)
    >>> aclnn.inplace_fill_diagonal_execute(bytearray(size), size, executor).name, view.tolist()
    ('ACLNN_SUCCESS', [[7, 0, 0], [0, 7, 0]])
    """
    if not isinstance(executor, Executor):
        return Status.ACLNN_ERR_PARAM_NULLPTR if executor is None else Status.ACLNN_ERR_PARAM_INVALID
    if workspace is None and executor._workspace_size:
        return Status.ACLNN_ERR_PARAM_NULLPTR
    if executor.timing is not None or _is_read_only(executor._array):
        return Status.ACLNN_ERR_PARAM_INVALID
    if not isinstance(workspace_size, int | np.integer):
        return Status.ACLNN_ERR_PARAM_INVALID
    if min(workspace_size, np.asarray(workspace).nbytes) < executor._workspace_size:
        return Status.ACLNN_ERR_PARAM_INVALID
    executor._run()
    return Status.ACLNN_SUCCESS


def _is_read_only(array: Array) -> bool:
    return array.size > 0 and not array.flags.writeable


def _accept(array: Array | None, value: object, wrap: bool, platform: PlatformLike, kernel: str) -> Executor:
    """The vendor's checks, in the vendor's order."""
    chip = load_platform(platform)
    if array is None or value is None:
        raise AclnnError(
            f"the {'tensor' if array is None else 'fill value'} is None", Status.ACLNN_ERR_PARAM_NULLPTR
        )
    if not isinstance(array, np.ndarray):
        raise AclnnError(f"the tensor must be a NumPy array, not {type(array).__name__}")
    try:
        tiling.check(Call((array.shape,), array.dtype, {}, chip.hardware))
        fill = fill_value(value, np.dtype(array.dtype.type))
    except InputError as error:
        raise AclnnError(str(error)) from None
    if _is_read_only(array):
        raise AclnnError("the tensor is read-only")
    number = fill.item() if fill.dtype.kind in "biu" else float(fill[0])
    launch = prepare(OPERATOR, chip, [array.shape], array.dtype.name, kernel, {"wrap": wrap, "value": number})
    return Executor(np.asarray(array), launch)

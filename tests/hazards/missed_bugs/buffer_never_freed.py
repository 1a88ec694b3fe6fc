"""Doubles all rows but the last, which is skipped. The faulty kernel skips it without freeing its buffer.

That leaks one of two buffers, so this launch ends. After a second leak, the next allocation would never
return.
"""

from npusim.lang import GlobalTensor, Kernel, Operator, Plan


def plan(call):
    ((rows, columns),) = call.shapes
    tensors = {
        "x": GlobalTensor((rows, columns), call.dtype),
        "y": GlobalTensor((rows - 1, columns), call.dtype, "output"),
    }
    return Plan(1, tensors, {"rows": rows, "columns": columns, **call.attrs})


def kernel(core, tiling, x, y):
    rows, columns = tiling["rows"], tiling["columns"]
    inbound = core.queue("vecin", x.dtype, columns, buffers=2)
    outbound = core.queue("vecout", x.dtype, columns, buffers=2)
    for row in range(rows):
        result = outbound.alloc_tensor()
        if row == rows - 1:
            if tiling["fixed"]:
                outbound.free_tensor(result)
            continue
        source = inbound.alloc_tensor()
        core.data_copy(source, x[row * columns :], columns)
        inbound.enque(source)
        source = inbound.deque()
        core.muls(result, source, 2.0, columns)
        inbound.free_tensor(source)
        outbound.enque(result)
        result = outbound.deque()
        core.data_copy(y[row * columns :], result, columns)
        outbound.free_tensor(result)


OPERATOR = Operator("buffer_never_freed", plan, {"main": Kernel(kernel)}, attributes={"fixed": False})

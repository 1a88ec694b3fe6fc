"""Scalar atomics, and the mode that makes copies to GM atomic."""

from functools import partial

from npusim.frontends.python.c_api.invocation import Invocation
from npusim.frontends.python.c_api.rows import A950, C_TYPES, Row, Section
from npusim.frontends.python.portable.copies import AtomicOp
from npusim.frontends.python.recording.value import Value
from npusim.program.instructions import Atomic

_UNSIGNED = ("uint32", "uint64")
_INTEGERS = ("int32", "int64", *_UNSIGNED)
_NUMBERS = (*_INTEGERS, "float32")
_OPERATIONS = {
    "add": (_NUMBERS, "old + val"),
    "sub": (_NUMBERS, "old - val"),
    "max": (_NUMBERS, "max(old, val)"),
    "min": (_NUMBERS, "min(old, val)"),
    "exch": (_NUMBERS, "val"),
    "cas": (_NUMBERS, "val if old == compare else old"),
    "and": (_INTEGERS, "old & val"),
    "or": (_INTEGERS, "old | val"),
    "xor": (_INTEGERS, "old ^ val"),
    "inc": (_UNSIGNED, "0 if old >= val else old + 1"),
    "dec": (_UNSIGNED, "val if old == 0 or old > val else old - 1"),
}
_COPY_OPERATIONS: tuple[AtomicOp, ...] = ("add", "max", "min")
_COPY_TYPES = ("int8", "int16", "int", "bfloat", "float16", "float")


def _atomic(call: Invocation, op: str) -> Value:
    address, recorder = call.gm("address", 0), call.recorder
    dtype = call.dtype(address)
    args = tuple(call.scalar(dtype, name) for name in ("compare", "val") if name in call.args)
    region, allocate = address._region(dtype.itemsize), call.core._scalar_store_allocates
    old = Value(recorder, 1, dtype, None)
    return old._loaded_by(Atomic(recorder.line(), region, dtype, False, allocate, op, args, old._slot))


def _set_mode(call: Invocation, mode: tuple[AtomicOp, str] | None) -> None:
    call.state.atomic, call.state.atomic_line = mode, call.recorder.line()
    call.scalar_ops()


SECTION = Section(
    "Atomics",
    """
A scalar atomic returns the old value and skips the DCache. No cost is published: it is charged as a load that
skips the DCache, and cores that contend for one address do not slow each other.
""",
    [
        *(
            Row(
                f"asc_atomic_{op}",
                ("address, compare, val" if op == "cas" else "address, val",),
                partial(_atomic, op=op),
                f"Stores `{meaning}`.",
                archs=A950,
                pipe="S",
                dtypes=dtypes,
            )
            for op, (dtypes, meaning) in _OPERATIONS.items()
        ),
        *(
            Row(
                f"asc_set_atomic_{op}_{name}",
                ("",),
                partial(_set_mode, mode=(op, C_TYPES.get(name, name))),
                f"Later copies to GM, `data_copy` too, store the {op.replace('add', 'sum')} in that type.",
                pipe="S",
                family=op,
            )
            for op in _COPY_OPERATIONS
            for name in _COPY_TYPES
        ),
        Row("asc_set_atomic_none", ("",), partial(_set_mode, mode=None), "Ends that mode.", pipe="S"),
    ],
)

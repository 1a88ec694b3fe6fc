"""Queues, the compiler's syncs, opaque values and the errors of the kernel API."""

import numpy as np
import pytest
from building import program, run

import npusim
from npusim.launch.launch import prepare
from npusim.program.instructions import Copy, Flag, SetFlag, Store
from npusim.program.program import unroll


def spelt(body):
    words = []
    for each, _ in unroll(body):
        if isinstance(each, Flag):
            verb = "set" if isinstance(each, SetFlag) else "wait"
            words.append(f"{verb} {each.src.name}>{each.dst.name}{'*' * (each.issuer == 'compiler')}")
        else:
            words.append(each.pipe.name if isinstance(each, Copy) else type(each).__name__.lower())
    return words


def test_the_dense_kernel_has_the_flags_of_the_real_one():
    body = (
        prepare("fill_diagonal_v2", "kirin", (512, 96), "float32", "dense", {"wrap": True})
        .program.cores[0]
        .body
    )
    tile = [
        *("MTE2", "set MTE2>V", "wait MTE2>V", "set MTE2>S*", "wait MTE2>S*", "store", "arithmetic"),
        *("set V>MTE3", "wait V>MTE3", "set S>MTE3*", "wait S>MTE3*", "MTE3", "set MTE3>MTE2"),
    ]
    wait = "wait MTE3>MTE2"
    assert spelt(body) == ["fetchtiling", "load", *tile, *tile, wait, *tile, wait, wait]


def test_automatic_syncs_can_be_switched_off():
    def kernel(core, x, y):
        ub = core.local_tensor("float32", 64)
        core.data_copy(ub, x, 256)
        core.get_value(ub[0])
        core.adds(ub, ub, 1)
        core.muls(ub, ub, 2)

    synced = [
        "MTE2",
        "set MTE2>S*",
        "wait MTE2>S*",
        "load",
        "set S>V*",
        "wait S>V*",
        "vector",
        "barrier",
        "vector",
    ]
    assert spelt(program(kernel).cores[0].body) == synced
    assert spelt(program(kernel, "950").cores[0].body) == [word for word in synced if word != "barrier"]
    assert spelt(program(kernel, auto_sync=False).cores[0].body) == ["MTE2", "load", "vector", "vector"]


def test_a_write_to_another_part_does_not_hide_a_scalar_store():
    def kernel(core, x, y):
        ub = core.local_tensor("uint8", 128)
        core.set_value(ub[96], 1)
        core.data_copy(ub, x, 32)
        core.data_copy(y, ub[96:], 32)

    assert spelt(program(kernel).cores[0].body)[-3:] == ["set S>MTE3*", "wait S>MTE3*", "MTE3"]


def test_a_loaded_value_is_opaque_unless_the_plan_gives_it():
    def kernel(core, x, y):
        count = core.get_value(x[1]) + 1
        core.set_value(y[:count], count)

    with pytest.raises(npusim.KernelError, match=r"test_recording.py:\d+: a loaded value is unknown"):
        run(kernel)
    (store,) = (
        each for each in program(kernel, values=np.array([0, 6])).cores[0].body if isinstance(each, Store)
    )
    assert store.region.bytes == 7


def _two_allocations(core, x, y):
    queue = core.queue("vecin", "uint8", 32)
    queue.alloc_tensor()
    queue.alloc_tensor()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda core, x, y: core.local_tensor("uint8", 196_609), "UB overflow.* 196,640 B of the 196,608 B"),
        (lambda core, x, y: core.data_copy(core.local_tensor("uint8", 64)[4:], x, 32), "multiple of 32"),
        (lambda core, x, y: core.data_copy(y, x, 32), "both operands are in GM"),
        (lambda core, x, y: core.data_copy(core.local_tensor("uint8", 64), x.rows(4096, 32, 32)), "12-bit"),
        (lambda core, x, y: core.queue("vecin", "uint8", 32).deque(), "empty queue"),
        (lambda core, x, y: core.data_copy(core.local_tensor("uint8", 64), x.rows(2, 32, 40)), "gap of 8 B"),
        (_two_allocations, "all 1 buffers"),
        (lambda core, x, y: core.queue("left", "uint8", 32), "choose from vecin"),
        (lambda core, x, y: x[::-1], "step must be positive"),
        (lambda core, x, y: 1 // core.block_idx, "ZeroDivisionError"),
    ],
)
def test_a_mistake_is_reported_with_its_line(kernel, message):
    with pytest.raises(npusim.KernelError, match=rf"^test_recording.py:\d+: .*{message}"):
        run(kernel)


def test_the_310p_has_no_byte_exact_copy():
    with pytest.raises(npusim.KernelError, match="no data_copy_pad"):
        run(lambda core, x, y: core.data_copy_pad(core.local_tensor("uint8", 32), x, 5), "310p")

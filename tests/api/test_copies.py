import numpy as np
import pytest
from api.harness import faults_of, in_gm, instructions_of, program_of

from npusim.errors import KernelError

X = np.arange(1, 257, dtype=np.int16)


def copied_in(platform, copy):
    """256 elements of UB, which were -1, after `copy(core, ub, gm)`."""

    def body(core, x, y):
        ub = core.local_tensor("int16", 256)
        core.duplicate(ub, -1)
        core.pipe_barrier()
        copy(core, ub, x)
        core.pipe_barrier()
        core.data_copy(y, ub)

    return in_gm(body, platform, x=X, y=X * 0)["y"].tolist()


def copied_out(platform, copy):
    def body(core, x, y):
        ub = core.local_tensor("int16", 256)
        core.asc_copy_gm2ub_sync(ub, x, 512)
        copy(core, y, ub)

    return in_gm(body, platform, x=X, y=X * 0 - 1)["y"].tolist()


def rest(*parts):
    values = [int(value) for part in parts for value in part]
    return values + [-1] * (256 - len(values))


@pytest.mark.parametrize(
    ("run", "name", "platform", "args"),
    [
        (copied_in, "gm2ub", "a2", (2, 1, 2, 1)),
        (copied_in, "gm2ub", "950", (2, 32, 96, 64)),
        (copied_in, "gm2ub_align", "a2", (2, 32, 0, 0, 64, 1)),
        (copied_in, "gm2ub_align", "950", (2, 32, 0, 0, False, 0, 96, 64)),
        (copied_out, "ub2gm", "a2", (2, 1, 2, 1)),
        (copied_out, "ub2gm", "950", (2, 32, 64, 96)),
        (copied_out, "ub2gm_align", "a2", (2, 32, 0, 0, 2, 32)),
        (copied_out, "ub2gm_align", "950", (2, 32, 0, 64, 96)),
    ],
)
def test_one_copy_in_each_architecture_s_units(run, name, platform, args):
    found = run(platform, lambda core, dst, src: getattr(core, f"asc_copy_{name}")(dst, src, *args))
    assert found == rest(X[:16], [-1] * 16, X[48:64])


@pytest.mark.parametrize("platform", ["a2", "950"])
def test_ub_to_ub(platform):
    def copy(core, ub, gm):
        other = core.local_tensor("int16", 256)
        core.asc_copy_gm2ub_sync(other, gm, 512)
        core.asc_copy_ub2ub(ub, other, 2, 1, 2, 1)
        core.asc_copy_ub2ub_sync(ub[48:], other[16:], 32)

    assert copied_in(platform, copy) == rest(X[:16], [-1] * 16, X[48:64], X[16:32])


def test_padding():
    def constant(core, ub, gm):
        core.asc_set_copy_pad_val(np.int16(-7))
        core.asc_copy_gm2ub_align(ub, gm, 2, 6, 2, 1, 2, 0)

    assert copied_in("a2", constant) == rest([-7, -7, 1, 2, 3], [-7] * 11, [-7, -7, 5, 6, 7], [-7] * 11)
    found = copied_in(
        "950", lambda core, ub, gm: core.asc_copy_gm2ub_align(ub, gm, 2, 6, 1, 0, False, 0, 8, 32)
    )
    assert found == rest([1, 1, 2, 3], [1] * 12, [5, 5, 6, 7], [5] * 12)
    found = copied_in(
        "950", lambda core, ub, gm: core.asc_copy_gm2ub_align(ub, gm, 2, 6, 0, 0, True, 0, 8, 6)
    )
    assert found == rest([1, 2, 3, 5, 6, 7], [0] * 10)
    assert copied_out("a2", lambda core, gm, ub: core.asc_copy_ub2gm_align(gm[1:], ub, 6)) == rest(
        [-1, 1, 2, 3]
    )


def test_a2_rounds_a_size_down_with_a_warning_and_the_950_refuses_it():
    assert copied_in("a2", lambda core, ub, gm: core.asc_copy_gm2ub(ub, gm, 62)) == rest(X[:16])
    (warning,) = program_of(lambda core, gm, a, b, c: core.asc_copy_gm2ub(a, gm, 62), cores=3).warnings
    assert "rounded down" in warning
    assert faults_of(lambda core, gm, a, b, c: core.asc_copy_gm2ub(a, gm, 62), "950") == ["misaligned"]


@pytest.mark.parametrize(
    ("body", "platform", "kind"),
    [
        (lambda core, gm, a: core.asc_copy_gm2ub(a, gm, 4096, 1, 0, 0), "a2", "field_overflow"),
        (lambda core, gm, a: core.asc_copy_gm2ub(a, gm, 2, 32, 65536, 32), "950", "field_overflow"),
        (lambda core, gm, a: core.asc_copy_gm2ub(a, gm, 2, 32, 64, 40), "950", "misaligned"),
        (lambda core, gm, a: core.asc_copy_gm2ub(a[1:], gm, 32), "a2", "misaligned"),
        (lambda core, gm, a: core.asc_copy_gm2ub_align(a, gm, 1, 4, 9, 0, 0, 0), "a2", "field_overflow"),
        (lambda core, gm, a: core.asc_copy_ub2ub(a[8:], a, 256), "a2", "operand_overlap"),
    ],
)
def test_faults(body, platform, kind):
    assert faults_of(lambda core, gm, a, b, c: body(core, gm, a), platform) == [kind]


@pytest.mark.parametrize("seed", range(12))
def test_the_n_dimensional_copy_against_a_loop(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, rng.integers(1, 6))
    dense = np.array([sizes[level + 1 :].prod() for level in range(len(sizes))])
    strides = dense * rng.integers(0, 2, len(sizes))
    found = copied_in(
        "950", lambda core, ub, gm: core.data_copy_nd(ub, gm, *map(list, (sizes, strides, dense)))
    )
    assert found == rest([X[np.dot(index, strides)] for index in np.ndindex(*sizes)])


def test_l2_modes_decide_allocation():
    def body(core, gm, a, b, c):
        for mode in (core.asc_load_l2_cache_mode.NORMAL_LAST_VICTIM, "NOTALLOC_KEEP", 5):
            core.asc_copy_gm2ub_align(a, gm, 1, 32, 0, 0, False, mode, 0, 0)
        core.asc_copy_ub2gm_align(gm, a, 1, 32, core.asc_store_l2_cache_mode.NOTALLOC_CLEAN, 0, 0)

    assert [copy.allocate for copy in instructions_of(body, "950")] == [True, False, False, False]
    with pytest.raises(KernelError, match="asc_store_l2_cache_mode"):
        program_of(
            lambda core, gm, a, b, c: core.asc_copy_ub2gm_align(
                gm, a, 1, 32, core.asc_load_l2_cache_mode.NOTALLOC_KEEP, 0, 0
            ),
            "950",
        )


@pytest.mark.parametrize(("op", "expected"), [("add", 1 + 0 + 1 + 2), ("max", 2), ("min", 0)])
def test_the_atomic_mode_lasts_until_it_is_ended(op, expected):
    def body(core, y):
        ub = core.local_tensor("float32", 8)
        core.duplicate(ub, core.block_idx)
        core.pipe_barrier()
        getattr(core, f"asc_set_atomic_{op}_float")()
        core.asc_copy_ub2gm(y, ub, 32)
        core.data_copy(y[8:], ub, 8)
        core.asc_set_atomic_none()
        core.asc_copy_ub2gm(y[16 + 8 * core.block_idx :], ub, 32)

    assert in_gm(body, cores=3, y=np.ones(40, np.float32))["y"][::8].tolist() == [expected, expected, 0, 1, 2]


def test_a_float_pad_value_needs_its_type():
    with pytest.raises(KernelError, match=r"numpy\.float16"):
        program_of(lambda core, gm, a, b, c: core.asc_set_copy_pad_val(1.5))


def test_an_n_dimensional_copy_of_more_than_ub_holds_is_a_fault():
    def body(core, gm, a, b, c):
        core.asc_ndim_copy_gm2ub(a, gm, [10**6, 10**6, 4], [0, 0, 1], [0, 0, 1])

    assert faults_of(body, "950") == ["out_of_bounds"]

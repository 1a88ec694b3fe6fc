import csv
import pickle

import ml_dtypes
import numpy as np
import pytest

import npusim
from npusim import InputError, aclnn
from npusim.aclnn import AclnnError, Status
from npusim.dtypes import parse_dtype

first_phase = aclnn.inplace_fill_diagonal_get_workspace_size
second_phase = aclnn.inplace_fill_diagonal_execute


def filled(array, value, wrap=False):
    expected = array.copy()
    np.fill_diagonal(expected, value, wrap)
    return expected


def test_the_vendors_api_cases(shared):
    with (shared / "operators/fill_diagonal_api_cases.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 40
    for row in rows:
        for platform in ("a2", "310p"):
            array = value = None
            if row["shape"] != "nullptr":
                shape = () if row["shape"] == "rank0" else tuple(map(int, row["shape"].split("x")))
                dtype = "U1" if row["dtype"] == "string" else parse_dtype(row["dtype"])
                array = np.zeros(shape[::-1], dtype).T if row["strides"] else np.zeros(shape, dtype)
            if row["fill_value"] != "nullptr":
                value = np.dtype(row["fill_dtype"]).type(row["fill_value"])
            expected = 0 if (row["dtype"], platform) == ("bfloat16", "a2") else int(row["expected_code"])
            status = first_phase(array, value, row["wrap"] == "true", platform=platform).status
            assert status == expected, row["name"]
            assert not expected or status.name == row["expected_status"]


def test_one_step_fills_in_place_and_times_the_kernel():
    array = np.arange(35, dtype=np.float32).reshape(7, 5)
    expected = filled(array, 11.1, wrap=True)
    timing = npusim.aclnn.inplace_fill_diagonal(array, 11.1, wrap=True, platform="950")
    assert array.tobytes() == expected.tobytes()
    alone = npusim.simulate("fill_diagonal_v2", platform="950", shape=(7, 5), dtype="float32", wrap=True)
    assert (timing.duration_us, timing.estimated_copies_us) == (alone.duration_us, 0)


def test_two_phases():
    array = np.zeros((3, 4), np.int16)
    status, size, executor = first_phase(array, 5)
    assert (status, size, executor.timing, array.any()) == (0, 0, None, False)
    array[0, 1] = 9  # the data is read in the second phase
    assert second_phase(None, size, executor) == Status.ACLNN_SUCCESS
    assert array.tolist() == [[5, 9, 0, 0], [0, 5, 0, 0], [0, 0, 5, 0]]
    assert executor.timing.duration_us > 0
    assert second_phase(None, size, executor) == 161002
    assert second_phase(None, 0, None) == 161001


def test_a_view_needs_its_workspace():
    array = np.zeros((40, 30), np.float32).T
    _, size, executor = first_phase(array, 1)
    assert size >= array.nbytes
    assert second_phase(None, size, executor) == 161001
    assert second_phase(bytearray(size), size - 1, executor) == 161002
    assert second_phase(bytearray(size - 1), size, executor) == 161002
    assert not array.any()
    assert second_phase(bytearray(size), size, executor) == 0
    assert array.sum() == 30


@pytest.mark.parametrize("kernel", ["sparse", "dense"])
@pytest.mark.parametrize("view", [np.transpose, lambda a: a[1::2, 2:9:2], lambda a: a[::-1, 3:6]])
def test_views_are_filled_in_place_and_nothing_else_changes(view, kernel):
    base = np.arange(24 * 10, dtype=np.int32).reshape(24, 10)
    expected = base.copy()
    np.fill_diagonal(view(expected), -7, wrap=True)
    timing = aclnn.inplace_fill_diagonal(view(base), -7, wrap=True, kernel=kernel)
    assert np.array_equal(base, expected)
    assert timing.duration_us == timing.result.duration_us + timing.estimated_copies_us
    assert timing.estimated_copies_us > 0


def test_the_copies_of_a_scattered_view_take_longer():
    base = np.zeros((512, 2048), np.float32)
    views = (base[:, :32], base[:, ::64])
    packed, scattered = (aclnn.inplace_fill_diagonal(view, 1).estimated_copies_us for view in views)
    assert scattered > packed


def test_the_other_byte_order_and_an_empty_tensor():
    array = np.arange(6).astype(">f4").reshape(2, 3)
    aclnn.inplace_fill_diagonal(array, 2.5)
    assert array.tolist() == [[2.5, 1, 2], [3, 2.5, 5]]
    assert aclnn.inplace_fill_diagonal(np.zeros((7, 0)), 1).duration_us == 0


@pytest.mark.parametrize(
    ("dtype", "value", "stored"),
    [
        ("int64", 2**62 + 1, 2**62 + 1),
        ("float64", 0.1, 0.1),
        ("uint8", -1, 255),
        ("uint8", -255, 1),
        ("uint8", -0.0, 0),
        ("int8", 3.7, 3),
        ("int8", -128.0, -128),
        ("float16", 1e-60, 0),
        ("float16", 65504, 65504),
        ("float16", -np.inf, -np.inf),
        ("float32", 2**63, 2.0**63),
        ("int32", np.float32(2**31), 2**31 - 1),
        ("int64", 2.0**63, 2**63 - 1),
        ("int64", np.uint64(2**63 + 1024), -(2**63) + 1024),
        ("int8", True, 1),
        ("int16", ml_dtypes.bfloat16(300), 300),
        ("bool", 1e300, True),
        ("bfloat16", 1e300, np.inf),
        ("int8", np.array(4), 4),
    ],
)
def test_accepted_fill_values(dtype, value, stored):
    array = np.zeros((1, 1), parse_dtype(dtype))
    aclnn.inplace_fill_diagonal(array, value, platform="950")
    assert array.item() == stored


def test_nan_and_negative_zero_are_kept():
    array = np.ones((2, 2), np.float16)
    aclnn.inplace_fill_diagonal(array, np.nan)
    assert np.isnan(array[1, 1])
    aclnn.inplace_fill_diagonal(array, -0.0)
    assert np.signbit(array[1, 1])


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        *(("uint8", value) for value in (256, -256, 255.5, -0.5, -1.0)),
        *(("int8", value) for value in (128, -129, 127.5, np.nan, np.inf)),
        *(("float16", value) for value in (65505, -65505, 65505.0, ml_dtypes.bfloat16(1e5))),
        ("float32", 1e39),
        ("int32", 2.0**31),
        ("int64", np.uint64(2**63 + 1025)),
        ("float32", ml_dtypes.float8_e4m3fn(1)),
        ("float32", ml_dtypes.float8_e5m2(1)),
        ("float64", 10**30),
    ],
)
def test_overflow_is_refused_and_leaves_the_array(dtype, value):
    array = np.ones((2, 2), dtype)
    with pytest.raises(AclnnError, match=r"161002.*overflows") as caught:
        aclnn.inplace_fill_diagonal(array, value)
    assert caught.value.status == 161002
    assert (array == 1).all()


@pytest.mark.parametrize(
    ("array", "value", "status", "reason"),
    [
        (np.zeros(3, complex), None, 161001, "fill value is None"),
        (None, 1j, 161001, "tensor is None"),
        (np.zeros((1,) * 9, np.uint16), 1j, 161002, "does not take uint16"),
        (np.zeros((1,) * 8 + (2,), np.int8), 1j, 161002, "not 9"),
        (np.zeros(3, np.int8), 1j, 161002, "not 1"),
        (np.zeros((2, 2, 3), np.int8), 1j, 161002, "equal"),
        (np.zeros((2, 2), np.int8), 999j, 161002, "real number"),
        (np.zeros((2, 0), np.int8), 999, 161002, "overflows"),
        (np.zeros((2, 2)), "1", 161002, "one number"),
        (np.zeros((2, 2)), np.ones(2), 161002, "one number"),
        ([[0, 0], [0, 0]], 1, 161002, "NumPy array"),
        (np.broadcast_to(0.0, (2, 2)), 1, 161002, "read-only"),
    ],
)
def test_the_first_check_that_fails_decides(array, value, status, reason):
    prepared = first_phase(array, value)
    assert tuple(prepared) == (status, 0, None)
    assert reason in prepared.reason


@pytest.mark.parametrize("options", [{"platform": "a9"}, {"kernel": "fast"}, {"wrap": "perhaps"}])
def test_a_wrong_option_is_no_status_code(options):
    with pytest.raises(InputError) as caught:
        first_phase(np.zeros((2, 2)), 1, **options)
    assert not isinstance(caught.value, AclnnError)


def test_the_error_crosses_processes():
    error = AclnnError("why", Status.ACLNN_ERR_PARAM_NULLPTR)
    assert str(pickle.loads(pickle.dumps(error))) == "ACLNN_ERR_PARAM_NULLPTR (161001): why"


def test_a_view_whose_rows_share_their_bytes():
    row = np.zeros(4)
    aclnn.inplace_fill_diagonal(np.lib.stride_tricks.as_strided(row, (3, 4), (0, 8)), 1)
    assert row.tolist() == [1, 1, 1, 0]


def test_an_empty_tensor_may_be_read_only():
    assert aclnn.inplace_fill_diagonal(np.broadcast_to(np.zeros(3), (0, 3)), 1).duration_us == 0


def test_the_second_phase_answers_bad_arguments_with_a_status():
    array = np.zeros((3, 3))
    _, size, executor = first_phase(array, 1)
    assert second_phase(None, size, "executor") == second_phase(None, None, executor) == 161002
    array.flags.writeable = False
    assert (second_phase(None, size, executor), array.any()) == (161002, False)


@pytest.mark.parametrize(
    ("dtype", "value"), [("int8", "300"), ("uint8", "-0.5"), ("int32", "nan"), ("half", "7e4")]
)
def test_the_operator_refuses_a_value_by_the_same_rule(cli, dtype, value):
    run = f"run fill_diagonal_v2 --platform a2 --shape 4x4 --dtype {dtype} --attr value="
    cli(run + value).refused("overflows")
    assert cli(run + "-128").status == 0

"""The bundled matmul and the mixed example: no hazard, and the product on data."""

import numpy as np
import pytest

import npusim
from npusim.errors import InputError
from npusim.kernels.matmul import OPERATOR
from npusim.lang import Call
from npusim.launch.launch import prepare
from npusim.platforms import load_platform


def assert_right(platform, m, k, n, dtype, **attrs):
    report = npusim.check("matmul", platform=platform, shape=f"{m}x{k};{k}x{n}", dtype=dtype, **attrs)
    assert [finding.message for finding in report.findings if finding.kind != "false_sharing"] == []
    assert report.matches_reference


@pytest.mark.parametrize("platform", ["a2", "a3", "950"])
@pytest.mark.parametrize(("m", "k", "n"), [(200, 333, 77), (1, 1, 1), (1, 700, 40), (17, 5, 600)])
def test_the_defaults(platform, m, k, n):
    assert_right(platform, m, k, n, "float16")


@pytest.mark.parametrize(("dtype", "trans_b"), [("mxfp8", False), ("mxfp4", False), ("mxfp4", True)])
def test_the_mx_types_are_padded(dtype, trans_b):
    assert_right("950", 20, 133, 77, dtype, trans_b=trans_b)


@pytest.mark.parametrize(("m", "n"), [(200, 77), (300, 260), (256, 512)])
def test_the_950_s_defaults_share_no_line(m, n):
    assert npusim.check("matmul", platform="950", shape=f"{m}x16;16x{n}", dtype="float16").findings == ()


@pytest.mark.parametrize(
    ("m", "k", "n", "dtype", "attrs"),
    [
        (5, 0, 5, "float16", {}),
        (5, 0, 64, "mxfp8", {}),
        (0, 64, 64, "mxfp4", {}),
        (16, 9000, 16, "mxfp4", {"trans_b": True}),
        (64, 64, 64, "float16", {"base_k": 512}),
    ],
)
def test_the_defaults_suit_the_ends_of_k_and_what_is_given(m, k, n, dtype, attrs):
    report = npusim.check("matmul", platform="950", shape=f"{m}x{k};{k}x{n}", dtype=dtype, **attrs)
    assert (report.findings, report.matches_reference) == ((), True)


def test_a_sweep_takes_the_mx_types(cli, tmp_path):
    (cases := tmp_path / "cases.csv").write_text("shape,dtype\n16x64;64x64,mxfp4\n")
    words = "sweep matmul --platform 950 --shape 16x64;64x64 --dtype mxfp8 --cases"
    assert cli(words, cases, "--out", out := tmp_path / "s.csv").err == ""
    assert {line.split(",")[3] for line in out.read_text().splitlines()[1:]} == {"mxfp4", "mxfp8"}


def test_large_mx_operands_hold_ordinary_numbers_too():
    plan = prepare("matmul", "950", "8192x8192;8192x8192", "mxfp8").plan
    assert np.isfinite((plan.tensors["a"].values[::99].astype(np.uint16) << 8).view(np.float16)).all()


def test_rows_too_long_for_a2_s_pitch():
    assert_right("a2", 2, 1, 65_600, "float16", cores=1)


@pytest.mark.parametrize("seed", range(12))
def test_random_shapes_and_attributes(seed):
    rng = np.random.default_rng(seed)
    dtype = ("float16", "bfloat16", "float32", "mxfp8", "mxfp4", "float16")[seed % 6]
    m, k, n = rng.integers(1, 130, 3).tolist()
    attrs = {
        name: int(rng.integers(1, 4)) for name in ("cores", "step_ka", "step_kb", "l1_buffers", "l2_split")
    }
    attrs |= {name: 16 * int(rng.integers(1, 5)) for name in ("base_m", "base_n", "base_k")}
    attrs |= {name: bool(rng.integers(2)) for name in ("unit_flag", "trans_b", "rotate", "l2_bypass")}
    attrs |= {name: str(rng.choice(["m", "n"])) for name in ("block_order", "tile_order")}
    attrs |= {
        "core_m": int(rng.integers(20, 130)),
        "core_n": int(rng.integers(20, 130)),
        "l0_buffers": 1 + seed % 2,
    }
    if "mx" in dtype:
        k, attrs["base_k"], attrs["scale_step"] = 64 * (1 + k % 7), 64 * (1 + m % 2), 1 + n % 3
        if not attrs["trans_b"]:
            n, attrs["base_n"], attrs["core_n"] = 192, 64, 128
    assert_right("950" if "mx" in dtype or seed % 4 < 2 else "a2", m, k, n, dtype, **attrs)


@pytest.mark.parametrize("platform", ["a2", "950"])
def test_the_defaults_give_a_large_product_every_core_and_the_whole_of_l0c(platform):
    hardware = load_platform(platform).hardware
    t = OPERATOR.plan(Call(((6144, 6144),) * 2, np.dtype("float16"), OPERATOR.attributes, hardware)).tiling
    assert (t.cores, t.base_m, t.base_n, t.base_k) == (
        hardware.cores // 2,
        128 if platform == "a2" else 256,
        256,
        64,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": "4x5;6x7"}, "share K"),
        ({"dtype": "mxfp8"}, "float32 on this chip, not mxfp8"),
        ({"platform": "310p"}, "only on A2/A3 and the 950"),
        ({"base_m": 24}, "multiple of 16"),
        ({"base_m": 256, "base_n": 256}, "262,144 B of L0C"),
        ({"cores": 25}, "at most 24"),
        ({"tile_order": "k"}, "one of m, n"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        npusim.check("matmul", **{"platform": "a2", "shape": "64x64;64x64", "dtype": "float16", **options})


@pytest.mark.parametrize("platform", ["a2", "950"])
def test_the_mixed_example(platform):
    path = npusim.kernels.__path__[0] + "/examples/matmul_exp.py"
    report = npusim.check(path, platform=platform, shape="192x48;48x32", dtype="float16")
    assert (report.findings, report.matches_reference) == ((), True)

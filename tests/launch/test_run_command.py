import subprocess
import sys

import pytest

FILL = "run fill_diagonal_v2 --platform a2 --dtype float32"


def test_the_main_job(cli):
    data = cli(f"{FILL} --shape 100000x100 --wrap --json").json
    assert (data["format_version"], data["operator"], data["platform"]) == (1, "fill_diagonal_v2", "a2")
    assert (data["kernel"], data["tiling"]["key"], data["warnings"]) == ("dense", 1, [])
    assert data["bottleneck"] in ("l2", "hbm")  # the two are within a tenth of each other here
    assert list(data["pipes"]) == ["scalar", "vector", "mte2", "mte3"]
    assert data["pipes"]["vector"] == 0 < data["pipes"]["mte3"] < data["pipes"]["mte2"] < data["duration_us"]
    assert data["traffic"]["copied_in_bytes"] == 40_000_000 + 48 * 64
    text = cli(f"{FILL} --shape 100000x100 --wrap").out
    for word in (
        "dense",
        "block_length 208333",
        "simulated",
        "mte2",
        "38.15 MiB",
        "L2 hit rate",
        data["bottleneck"],
        "Confidence",
        "Interval",
    ):
        assert word in text


@pytest.mark.parametrize("dtype", ["float32", "fp32", "FLOAT", "DT_FLOAT", "torch.float32"])
@pytest.mark.parametrize("shape", ["30x20", "30,20", "[30, 20]", " 30 X 20 "])
def test_spellings(cli, dtype, shape):
    data = cli("run FillDiagonalV2 --platform KIRIN --json --shape", shape, "--dtype", dtype).json
    assert (data["shape"], data["dtype"]) == ("30x20", "float32")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--shape 7", ["rank", "not 1"]),
        ("--shape 2x2x2x2x2x2x2x2x2", ["rank", "not 9"]),
        ("--shape 3x4x5", ["equal", "3x4x5"]),
        ("--shape 4x-4", ["negative", "-4"]),
        ("--shape -4x4", ["negative"]),
        ("--shape 64x4,32x4", ["two shapes"]),
        ("--shape 100,000", ["thousands"]),
        ("--shape 4x4.5", ["4.5"]),
        ("--shape 4x1:9", ["sweep"]),
        ("--shape 4x4;4x4", ["one shape"]),
        ("--shape 200000x200000", ["device memory"]),
        (f"--shape {'9' * 24}x{'9' * 24}", ["device memory"]),
        ("--shape 4x4 --dtype bf16 --platform 310p", ["bfloat16", "choose from"]),
        ("--shape 4x4 --dtype bf16 --platform kirin", ["bfloat16"]),
        ("--shape 4x4 --dtype complex64", ["complex64"]),
        ("--shape 4x4 --dtype float33", ["float33", "float32"]),
        ("--shape 4x4 --platform Ascend310B", ["Ascend310B", "a2"]),
        ("--shape 4x4 --kernel fast", ["fast", "sparse"]),
        ("--shape 4x4 --l2 hot", ["hot", "warm"]),
        ("--shape 4x4 --attr tile=3", ["tile", "wrap"]),
        ("--shape 4x4 --attr wrap=maybe", ["true or false"]),
        ("--shape 4x4 --attr value=abc", ["number"]),
        ("--shape 4x4 --plot missing/a.png", ["does not exist"]),
        ("--shape 4x4 --plot a.doc", [".png"]),
        ("--shape 4x4 --frobnicate", ["--frobnicate"]),
        ("", ["--shape"]),
    ],
)
def test_bad_input(cli, options, words):
    cli(f"{FILL} {options}").refused(*words)


def test_unknown_names(cli):
    cli("run fill_diagonal --platform a2 --shape 4x4 --dtype int8").refused("did you mean fill_diagonal_v2")
    cli("walk").refused("walk", "run")


@pytest.mark.parametrize(
    ("attrs", "words"),
    [("tile=7", ["multiple of 16"]), ("buffers=0", ["1 to 4"]), ("tile=65536", ["UB overflow"])],
)
def test_bad_attributes_of_add(cli, attrs, words):
    cli("run add --platform a2 --shape 4096x4096 --dtype half --attr", attrs).refused(*words)


def test_an_empty_tensor_succeeds(cli):
    data = cli(f"{FILL} --shape 7x0 --json").json
    assert (data["duration_us"], data["tiling"]["cores"]) == (0, 0)
    assert "nothing is launched" in cli(f"{FILL} --shape 0x0x0").out


def test_check_adds_its_fields_and_a_fault_is_exit_status_1(cli):
    good = cli(f"{FILL} --shape 300x100 --wrap --check --json")
    assert (good.status, good.json["matches_reference"], good.json["duration_us"] > 0) == (0, True, True)
    bad = cli("run add --platform a2 --shape 512x512 --dtype half --attr tile=65536 --check --json")
    assert (bad.status, bad.json["duration_us"], bad.json["findings"][0]["kind"]) == (1, None, "ub_overflow")


def test_a_plain_run_imports_no_heavy_library():
    words = [sys.executable, "-X", "importtime", "-m", "npusim", *f"{FILL} --shape 9x9".split()]
    imported = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "simpy" in imported
    assert not any(name in imported for name in ("pandas", "matplotlib", "scipy", "ml_dtypes"))

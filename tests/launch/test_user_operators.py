"""Slips in a user's operator file."""

import pytest

TEMPLATE = """
import sys
from npusim.lang import GlobalTensor, Kernel, Operator, Plan

def kernel({parameters}):
    ub = core.local_tensor("float32", 64)
    {body}

OPERATOR = Operator("mine", lambda call: {plan}, {kernels})
"""
GOOD = {
    "parameters": "core, tiling, x",
    "body": "core.data_copy(ub, x, 64)",
    "plan": 'Plan(2, {"x": GlobalTensor(call.shapes[0], call.dtype)})',
    "kernels": '{"only": Kernel(kernel)}',
}


@pytest.fixture
def run(cli, tmp_path):
    def with_changes(**changes):
        (tmp_path / "mine.py").write_text(TEMPLATE.format(**GOOD | changes))
        return cli("run --platform a2 --shape 640 --dtype fp32 --json", tmp_path / "mine.py")

    return with_changes


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"kernels": '{"only": kernel}'}, ["Kernel(function)"]),
        ({"kernels": "{}"}, ["Kernel(function)"]),
        ({"plan": "None"}, ["must return a Plan"]),
        ({"plan": 'Plan(1, {"x": 3})'}, ["GlobalTensor"]),
        ({"plan": 'Plan(1, {"x": GlobalTensor(64, "fp32", "out")})'}, ["role of x", "input, output"]),
        ({"plan": 'Plan(99999, {"x": GlobalTensor(64, "fp32")})'}, ["99,999 blocks"]),
        ({"parameters": "core, x"}, ["(core, tiling, x)"]),
        ({"body": "yield"}, ["yield"]),
        ({"body": "sys.exit(0)"}, ["mine.py:7", "SystemExit"]),
        ({"body": "core.data_copy(ub, x, -8)"}, ["mine.py:7", "negative"]),
    ],
)
def test_a_slip_is_one_line(run, changes, words):
    run(**changes).refused(*words)


def test_what_a_kernel_prints_stays_out_of_the_json(run):
    outcome = run(body='print("hello")')
    assert (outcome.json["operator"], outcome.err) == ("mine", "hello\nhello\n")


def test_a_plain_run_warns_of_an_access_out_of_bounds(run):
    loop = "for i in core.loop({}): core.data_copy(ub, x[i * 64 :], 64)"
    assert run(body=loop.format(10)).json["warnings"] == []
    (warning,) = run(body=loop.format(11)).json["warnings"]
    assert warning.startswith("mine.py:7: an access lies outside x")


def test_a_tiling_field_cannot_hide_the_cores_launched(run):
    data = run(plan='Plan(2, {"x": GlobalTensor(64, "fp32")}, {"cores": 9, "n": 1}, warnings="careful")').json
    assert (data["tiling"], data["warnings"]) == ({"key": 0, "cores": 2, "n": 1}, ["careful"])

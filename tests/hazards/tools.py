"""Checking a kernel that a test has just written."""

import inspect
import linecache
from dataclasses import replace

import numpy as np

import npusim
from npusim.lang import GlobalTensor, Kernel, Operator, Plan


def operator_of(kernel, *, cores=1, size=256, dtype="float32", auto_sync=True, reference=None):
    """The kernel's arguments after `core` are its tensors: `x` is an input, `y` an output, `w` workspace, and
    any other is in place."""
    roles = {"x": "input", "y": "output", "w": "workspace"}
    names = list(inspect.signature(kernel).parameters)[1:]
    tensors = {name: GlobalTensor((size,), np.dtype(dtype), roles.get(name, "inout")) for name in names}
    run = Kernel(lambda core, tiling, **given: kernel(core, **given), auto_sync=auto_sync)
    expected = reference and (lambda call, **arrays: reference(**arrays))
    return Operator(
        "test", lambda call: Plan(cores, tensors, schedule_mode=1), {"only": run}, reference=expected
    )


def check(kernel, platform="a2", whole=False, **options):
    """Unless `whole` is set, `y` is just a place to write to, and the kernel need not fill it."""
    report = npusim.check(operator_of(kernel, **options), platform=platform, shape=1, dtype="float32")
    return replace(
        report, findings=tuple(each for each in report.findings if whole or each.kind != "unwritten_output")
    )


def kinds(findings):
    return sorted({finding.kind for finding in findings})


def only_error(report, kind, *words):
    """The one error of a kind, which holds each of the words. A mismatch may come with it."""
    assert {finding.kind for finding in report.errors} - {"mismatch"} == {kind} - {"mismatch"}, report
    finding = next(finding for finding in report.errors if finding.kind == kind)
    for word in words:
        assert word in f"{finding.message} {finding.fix}", report
    return finding


def source(line):
    return linecache.getline(line.file, line.number).strip()


def sync(core, src, dst, event=0):
    core.set_flag(src, dst, event)
    core.wait_flag(src, dst, event)


def publish(core, lines=None):
    core.data_cache_clean_and_invalid(lines)
    core.data_sync_barrier()

"""The summary that `npusim run` prints."""

from npusim.launch.result import Result
from npusim.views.text import size, table

_CONFIDENCE = {
    "calibrated": "fitted to published runs of this chip",
    "extrapolated": "no published run backs this chip",
    "uncalibrated": "no timing of this chip is public",
}


def run_summary(result: Result) -> str:
    attrs = "".join(f", {name}={value}" for name, value in result.attrs.items())
    chip = result.platform if result.platform == result.soc else f"{result.platform} ({result.soc})"
    title = f"{result.operator} on {chip}: {result.dtype} {result.shape}{attrs}, {result.l2} L2"
    if not result.tiling["cores"]:
        return f"{title}\nThe tensor is empty, so nothing is launched."
    forced = (
        ""
        if result.kernel == result.selected_kernel
        else f", forced; the tiling picks {result.selected_kernel}"
    )
    fields = ", ".join(f"{name} {value}" for name, value in result.tiling.items() if name != "key")
    traffic, hit_rate = result.traffic, result.l2_hit_rate
    why = _CONFIDENCE[result.confidence]
    if result.confidence == "extrapolated" and result.borrowed:
        why = f"leans on {', '.join(result.borrowed)}"
    rows = [
        ("Kernel", f"{result.kernel} (tiling key {result.tiling['key']}{forced})"),
        ("Tiling", fields),
        ("Duration", f"{result.duration_us:,.2f} us, simulated"),
        (
            "Busy",
            ", ".join(f"{pipe} {busy:,.2f} us" for pipe, busy in result.pipes.items())
            + " (mean of the cores)",
        ),
        ("Copied", f"{size(traffic['copied_in_bytes'])} in, {size(traffic['copied_out_bytes'])} out"),
        ("Memory", f"{size(traffic['hbm_read_bytes'])} read, {size(traffic['hbm_written_bytes'])} written"),
        (
            "L2 hit rate",
            "no L2 traffic" if hit_rate is None else f"{hit_rate:.1%} of {traffic['l2_lines']:,} lines",
        ),
        ("Bottleneck", result.bottleneck),
        ("Confidence", f"{result.confidence}: {why}"),
        *(("Warning", warning) for warning in result.warnings),
    ]
    return f"{title}\n\n{table(('', ''), rows)}"

"""An operator whose crossover is known: `multiply` takes 10 operations a step, and `divide` 500 divisions.

At 1 and 16 cycles each, they cross at a step of 800.
"""

from dataclasses import replace

from npusim.lang import GlobalTensor, InputError, Kernel, Operator, Plan, Study

CHIP = """
extends: a2
cores: 1
launch: {{start_ns: 0, per_core_ns: 0, finish_ns: 0, fetch_ns: 0, cold_ns: 0, first_ns: 0}}
sync.flag_cycles: 0
scalar:
  dispatch_cycles: 0.001
  op_cycles: 1
  divide_cycles: {{value: 16, range: [{low}, {high}], borrowed: true}}
"""


def write_chip(folder, low=14, high=20):
    path = folder / "chip.yaml"
    path.write_text(CHIP.format(low=low, high=high))
    return str(path)


def toy(threshold=800, operations=lambda step: 10 * step, planned=None, fits=10**9, **study):
    def plan(call):
        step = call.shapes[0][-1]
        if call.kernel == "never":
            raise InputError("it never runs")
        if call.kernel == "multiply" and step >= fits:
            raise InputError("the row does not fit")
        rule = planned or (lambda call: "multiply" if step < threshold else "divide")
        tensors = {"x": GlobalTensor(call.shapes[0], call.dtype)}
        return Plan(1, tensors, {"step": step}, kernel=rule(call))

    kernels = {
        "multiply": Kernel(lambda core, tiling, x: core.scalar_ops(operations(tiling["step"]))),
        "divide": Kernel(lambda core, tiling, x: core.scalar_ops(500, divide=True), key=7),
        "quick": Kernel(lambda core, tiling, x: core.scalar_ops(4000), candidate=True),
        "never": Kernel(lambda core, tiling, x: None, candidate=True),
    }
    statement = Study(
        below="multiply",
        above="divide",
        threshold=lambda dtype: threshold,
        step=lambda call, plan: plan.tiling["step"],
        shapes=lambda step, elements: [(elements // step, step), (step,)],
        axis="width",
        size_bytes=4_000_000,
        grid_bytes=(200_000,),
    )
    return Operator("toy", plan, kernels, study=replace(statement, **study))


OPERATOR = toy(200)

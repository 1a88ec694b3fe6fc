"""Simulating one distinct launch of a profile."""

from collections.abc import Mapping
from dataclasses import dataclass

from npusim.analysis.simulation import Simulation
from npusim.errors import NpusimError
from npusim.formats.msprof_op import simulated_cores
from npusim.formats.tensors import Inputs
from npusim.launch.launch import prepare
from npusim.launch.operators import OperatorLike, load_operator
from npusim.platforms import Platform
from npusim.records.comparison import Prediction


@dataclass(frozen=True)
class Predictor:
    """Called with an operator's name and inputs, it returns a prediction or why there is none."""

    sources: Mapping[str, OperatorLike]
    platform: Platform
    kernel: str
    attrs: Mapping[str, object]
    warm: bool
    mode: str
    exact: bool

    def __call__(self, launch: tuple[str, Inputs]) -> Prediction | str:
        name, inputs = launch
        operator = load_operator(self.sources[name])
        attrs = {
            key: value for key, value in (*inputs.attrs, *self.attrs.items()) if key in operator.attributes
        }
        kernel = self.kernel if self.kernel in map(str.lower, operator.kernels) else "auto"
        try:
            ready = prepare(operator, self.platform, inputs.shapes, inputs.dtype, kernel, attrs)
            result = Simulation(ready, ready.sound_program(), self.warm, self.exact, self.mode)
        except NpusimError as error:
            return " ".join(str(error).partition("; choose from")[0].split())
        if not (cores := simulated_cores(result)):
            return "an empty tensor"
        return Prediction(
            result.kernel,
            ready.selected,
            result.titled_attrs,
            result.duration_us,
            result.interval_us,
            result.confidence,
            cores,
            result.warnings,
            result.timed.program.cube_cores,
        )

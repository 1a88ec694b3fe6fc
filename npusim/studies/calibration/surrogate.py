"""A run that is quick to time again: a fit asks for each some hundred times."""

from npusim.analysis.mix import time_mix
from npusim.errors import DeadlockError
from npusim.platforms import Hardware
from npusim.studies.calibration.replay import Replay
from npusim.timing.parameters_used import parameters_used
from npusim.timing.scale_model import ScaleModel
from npusim.timing.start import on_cores

INSTRUCTIONS = 4000


class Surrogate:
    """The whole run is simulated once. Its figures then change in proportion to those of its miniature."""

    def __init__(self, replay: Replay) -> None:
        self.replay, hardware = replay, replay.launch.platform.hardware
        self.model = ScaleModel(on_cores(replay.program, hardware), INSTRUCTIONS)
        try:
            self.anchor(hardware)
        except DeadlockError:  # the miniature may lack a trip that a wait needs
            self.model = ScaleModel(replay.program, replay.program.instructions)
            self.anchor(hardware)

    def anchor(self, hardware: Hardware) -> None:
        """Make the figures exact on this hardware."""
        replay, timing = self.replay, self.replay.timing(hardware)
        small, whole = self._small(hardware), replay.figures(timing)
        self.mix = time_mix(on_cores(replay.program, hardware), hardware, timing, replay.mode)
        self.scales = {name: whole[name] / time_us for name, time_us in small.items() if time_us}

    def _small(self, hardware: Hardware) -> dict[str, float]:
        return self.replay.time(self.model.hardware(hardware), self.model.program)

    def time(self, hardware: Hardware) -> dict[str, float]:
        small = self._small(hardware)
        return {name: small[name] * scale for name, scale in self.scales.items()}

    def uses(self, keys: list[str]) -> list[str]:
        """Those of `keys` that can change the run's time, and that the run does not set itself."""
        replay, unset = self.replay, [key for key in keys if key not in self.replay.overrides]
        return parameters_used(
            self.model.program, replay.launch.platform.hardware, unset, replay.warm, replay.mode
        )

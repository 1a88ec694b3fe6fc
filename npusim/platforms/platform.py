"""A resolved platform: the hardware numbers, and how far each can be trusted."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec

from npusim.platforms.hardware import Hardware
from npusim.platforms.parameters import Parameter, build_hardware, convert

Confidence = Literal["calibrated", "extrapolated", "uncalibrated"]

_OVERRIDDEN = "set by the user"


@dataclass(frozen=True)
class Platform:
    """One chip. `confidence` is the best that a result on it can have."""

    name: str
    soc: str
    family: str
    description: str
    confidence: Confidence
    parameters: Mapping[str, Parameter] = field(repr=False)
    hardware: Hardware = field(repr=False)
    sources: Mapping[str, str] = field(repr=False)

    def override(self, values: Mapping[str, object]) -> "Platform":
        """A copy with other values for some dotted keys. No run backs them, unless they are fewer cores."""
        changed = {}
        for name, raw in values.items():
            key = str(name).strip().lower()
            value = convert(key, raw, "override")
            if value != self.parameters[key].value:
                smaller_launch = key == "cores" and value < self.hardware.cores
                changed[key] = Parameter(value, "assumed", _OVERRIDDEN, borrowed=not smaller_launch)
        if not changed:
            return self
        parameters = {**self.parameters, **changed}
        return replace(self, parameters=parameters, hardware=build_hardware(parameters, "override"))

    @property
    def overrides(self) -> dict[str, object]:
        """The values that `override` changed."""
        return {key: each.value for key, each in self.parameters.items() if each.source == _OVERRIDDEN}

    @property
    def digest(self) -> str:
        """A short hash of every hardware number."""
        return hashlib.sha256(msgspec.json.encode(self.hardware)).hexdigest()[:16]

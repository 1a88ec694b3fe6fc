"""The state that a launch finds the chip in: what L2 holds, and whether the code has run before."""

from npusim.errors import unknown
from npusim.frontends.operator import Operator
from npusim.launch.launch import is_warm
from npusim.timing.start import LAUNCHES, usual_launch

_SECOND_SPELLINGS = {
    "launch": "launch_mode",
    "auto_sync": "compiler_sync",
    "rtol": "check_rtol",
    "atol": "check_atol",
}


def launch_state(l2: str | None, launch: str | None) -> tuple[bool, str]:
    """Whether L2 is warm, and one of `LAUNCHES`. Each that is None follows the other; by default, cold."""
    name = None if launch is None else str(launch).strip().lower()
    if name is not None and name not in LAUNCHES:
        raise unknown("launch", launch, LAUNCHES)
    warm = name == "repeated" if l2 is None else is_warm(l2)
    return warm, name or usual_launch(warm)


def take_option(operator: Operator, keywords: dict[str, object], name: str) -> object:
    """Remove an option, in either spelling, from keywords. A name that is an attribute stays."""
    given = [
        keywords.pop(each, None)
        for each in (_SECOND_SPELLINGS[name], name)
        if each not in operator.attributes
    ]
    return next((value for value in given if value is not None), None)


def take_launch(operator: Operator, keywords: dict[str, object]) -> str | None:
    launch = take_option(operator, keywords, "launch")
    return None if launch is None else str(launch)

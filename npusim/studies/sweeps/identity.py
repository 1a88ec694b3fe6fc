"""What makes two sweeps the same one, so that a resumed sweep never mixes results."""

import hashlib
import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence

from npusim.launch.imports import imported_sources, own_file
from npusim.studies.sweeps.evaluation import Evaluation
from npusim.studies.sweeps.grid import Point
from npusim.version import __version__


def identify(evaluation: Evaluation, points: Sequence[Point]) -> dict[str, str]:
    """A digest of each part, under the name by which an error calls it."""
    settings = {id(point.setting): point.setting for point in points}.values()
    chips = [(chip.name, chip.soc, chip.digest) for chip in evaluation.platforms]
    return {
        "operator": digest(_code(evaluation)),
        "kernels": digest(evaluation.kernels),
        "platform": digest([*chips, *(setting.overrides for setting in settings)]),
        "grid": digest(point[:-1] for point in points),
        "attributes": digest(
            [evaluation.operator.attributes, *(sorted(each.attrs.items()) for each in settings)]
        ),
        "L2 state": digest(setting.state[0] for setting in settings),
        "kind of launch": digest(setting.state[1] for setting in settings),
        "exactness": digest([evaluation.exact]),
        "npusim version": __version__,
    }


def digest(items: Iterable[object]) -> str:
    """Starts with a letter, so that no spreadsheet takes it for a number."""
    hashed = hashlib.sha256()
    for item in items:
        hashed.update(f"{item!a}\n".encode())
    return f"s{hashed.hexdigest()[:15]}"


def _code(evaluation: Evaluation) -> Iterator[object]:
    operator = evaluation.operator
    yield operator.name
    yield from getattr(operator.plan, "identity", ())  # of Ascend C source, wherever it was loaded
    if files := evaluation.files:
        yield from imported_sources(files)
        return
    functions: list[Callable[..., object]] = [kernel.function for kernel in operator.kernels.values()]
    yield from imported_sources(own_file(getattr(operator.plan, "__module__", "")))
    for function in [operator.plan, *functions]:
        try:
            yield inspect.getsource(function)
        except (OSError, TypeError):  # typed at a prompt, or not a plain function
            yield getattr(function, "__qualname__", "")

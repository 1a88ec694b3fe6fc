"""How many cube cores read the same addresses at the same time, judged from their programs."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple, TypeGuard

from npusim.program.instructions import Cube
from npusim.program.memory import Buffer
from npusim.program.program import Block, CoreProgram, Loop
from npusim.program.units import GM

_SAMPLES = 31  # a prime, so that the samples seldom keep time with a loop


class _Reads(NamedTuple):
    """One copy from a tensor, or a loop's copies from it: those of each body."""

    total: int
    node: Cube | Loop
    bodies: tuple[list["_Reads"], ...] = ()


def reads_gm(work: object) -> TypeGuard[Cube]:
    return isinstance(work, Cube) and bool(work.dst and work.src) and work.src[0].region.buffer.space == GM


def readers_in_step(cores: Mapping[int, CoreProgram], free: int) -> dict[int, dict[Buffer, int]]:
    """By core and tensor, the mean number of cores whose nth read of it is the same, at least `free`."""
    readers: dict[int, dict[Buffer, int]] = {index: {} for index in cores}
    reads = {index: _by_tensor(core.body) for index, core in cores.items()} if len(cores) > free else {}
    for tensor in {tensor for each in reads.values() for tensor in each}:
        own = {index: each[tensor] for index, each in reads.items() if tensor in each}
        most = max(map(_total, own.values()))
        numbers = {most * sample // _SAMPLES for sample in range(_SAMPLES)}
        samples = {
            index: [(number, _start(each, number, ())) for number in numbers if number < _total(each)]
            for index, each in own.items()
        }
        alike = Counter(sample for each in samples.values() for sample in each)
        for index, each in samples.items():
            readers[index][tensor] = round(fmean(max(alike[sample], free) for sample in each))
    return readers


def _total(reads: list[_Reads]) -> int:
    return sum(each.total for each in reads)


def _by_tensor(block: Block) -> dict[Buffer, list[_Reads]]:
    found = defaultdict(list)
    for node in block:
        if isinstance(node, Loop) and node.trips:
            bodies = [_by_tensor(body) for body in node.bodies]
            for tensor in {tensor for body in bodies for tensor in body}:
                own = tuple(body.get(tensor, []) for body in bodies)
                found[tensor].append(_Reads(sum(map(_total, own)) * len(node.trips) // len(own), node, own))
        elif reads_gm(node):
            found[node.src[0].region.buffer].append(_Reads(1, node))
    return found


def _start(reads: list[_Reads], number: int, trips: tuple[int, ...]) -> int:
    """Of the read that has this number, in program order."""
    for total, node, bodies in reads:
        if number >= total:
            number -= total
        elif isinstance(node, Cube):
            return node.src[0].region.at(trips).start
        else:
            rounds, number = divmod(number, total * len(bodies) // len(node.trips))
            for body, trip in zip(bodies, node.trips[rounds * len(bodies) :], strict=False):
                if number < _total(body):
                    return _start(body, number, (*trips, trip))
                number -= _total(body)
    raise IndexError(number)

"""Loop indices that behave as integers and remember what the kernel asked of them.

An `Index` has the value of the trip being recorded and a slope for each loop. Every comparison leaves a
guard that says for how many more trips its answer holds, so that the recorder knows how far it may skip.
"""

import operator
from collections.abc import Callable
from math import gcd, lcm
from numbers import Integral
from typing import Any, SupportsIndex, TypeAlias

from npusim.program.memory import Address, Affine

Terms: TypeAlias = tuple[tuple["Frame", int], ...]
Guard: TypeAlias = tuple[int, Terms]
"""A margin that must stay at or above zero while the terms, outermost loop first, move it."""


class Frame:
    """One loop that is being recorded."""

    __slots__ = ("depth", "guards", "modulus", "open", "skipped", "trip")

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self.trip = 0
        self.skipped = 0
        self.modulus = 1
        self.guards: list[Guard] = []
        self.open = True


def _plain(function: Callable[[Any, Any], Any], swap: bool = False) -> Callable[[Any, Any], Any]:
    """An operator that needs the plain integer."""

    def apply(self: SupportsIndex, other: Any) -> Any:
        other = int(other) if isinstance(other, Symbolic) else other
        return function(other, int(self)) if swap else function(int(self), other)

    return apply


class Symbolic:
    """Stands in for an integer. Whatever a subclass does not follow symbolically uses the plain value."""

    __slots__ = ()
    __array_ufunc__ = None

    def __index__(self) -> int:
        raise NotImplementedError

    def __hash__(self) -> int:
        return hash(int(self))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __format__(self, spec: str) -> str:
        return format(int(self), spec)

    def __repr__(self) -> str:
        return repr(int(self))

    __add__ = __radd__ = _plain(operator.add)
    __mul__ = __rmul__ = _plain(operator.mul)
    __and__ = __rand__ = _plain(operator.and_)
    __or__ = __ror__ = _plain(operator.or_)
    __xor__ = __rxor__ = _plain(operator.xor)
    __sub__, __rsub__ = _plain(operator.sub), _plain(operator.sub, swap=True)
    __mod__, __rmod__ = _plain(operator.mod), _plain(operator.mod, swap=True)
    __pow__, __rpow__ = _plain(operator.pow), _plain(operator.pow, swap=True)
    __divmod__, __rdivmod__ = _plain(divmod), _plain(divmod, swap=True)
    __floordiv__, __rfloordiv__ = _plain(operator.floordiv), _plain(operator.floordiv, swap=True)
    __truediv__, __rtruediv__ = _plain(operator.truediv), _plain(operator.truediv, swap=True)
    __lshift__, __rlshift__ = _plain(operator.lshift), _plain(operator.lshift, swap=True)
    __rshift__, __rrshift__ = _plain(operator.rshift), _plain(operator.rshift, swap=True)
    __eq__, __ne__ = _plain(operator.eq), _plain(operator.ne)
    __lt__, __le__ = _plain(operator.lt), _plain(operator.le)
    __gt__, __ge__ = _plain(operator.gt), _plain(operator.ge)


class Index(Symbolic):
    """An affine function of loop trips. When a loop skips ahead, every live index moves with it."""

    __slots__ = ("base", "terms")
    __hash__ = Symbolic.__hash__

    def __init__(self, base: int, terms: Terms) -> None:
        self.base = base
        self.terms = terms

    def peek(self) -> int:
        """The value on this trip, leaving no guard."""
        value = self.base
        for frame, slope in self.terms:
            value += slope * frame.skipped
        return value

    def address(self) -> Address:
        """The form that an instruction holds."""
        base = self.peek()
        slopes: list[int] = []
        for frame, slope in self.terms:
            if frame.open:
                base -= slope * frame.trip
                slopes += [0] * (frame.depth - len(slopes))
                slopes.append(slope)
        return Affine(base, tuple(slopes)) if slopes else base

    def _guard(self, margin: int, sign: int) -> None:
        terms = tuple([(frame, sign * slope) for frame, slope in self.terms if frame.open])
        if terms:
            terms[-1][0].guards.append((margin, terms))

    def _at_least(self, other: Any, offset: int) -> bool:
        """Whether `self - other >= offset`."""
        if type(other) is not int:
            difference = self - other
            if not isinstance(difference, Index):
                return bool(difference > 0 if offset else difference >= 0)
            return difference._at_least(0, offset)
        margin = self.peek() - other - offset
        if margin >= 0:
            self._guard(margin, 1)
        else:
            self._guard(-margin - 1, -1)
        return margin >= 0

    def __index__(self) -> int:
        self._guard(0, 1)
        self._guard(0, -1)
        return self.peek()

    def __add__(self, other: Any) -> Any:
        if type(other) is int:
            return Index(self.base + other, self.terms)
        if not isinstance(other, Index):
            return self + int(other) if _is_integer(other) else int(self) + other
        slopes = dict(self.terms)
        for frame, slope in other.terms:
            slopes[frame] = slopes.get(frame, 0) + slope
        terms = tuple(sorted([term for term in slopes.items() if term[1]], key=lambda term: term[0].depth))
        return Index(self.base + other.base, terms) if terms else self.base + other.base

    def __mul__(self, other: Any) -> Any:
        if type(other) is not int:
            return self * int(other) if _is_integer(other) else int(self) * other
        if other == 1 or other == 0:
            return self if other else 0
        return Index(self.base * other, tuple([(frame, slope * other) for frame, slope in self.terms]))

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Any) -> Any:
        return self + (int(other) if _is_integer(other) and not isinstance(other, Index) else other) * -1

    def __rsub__(self, other: Any) -> Any:
        return self * -1 + other

    def __mod__(self, other: Any) -> Any:
        return Residue(self, int(other)) if _is_integer(other) and other > 0 else int(self) % other

    def __and__(self, other: Any) -> Any:
        low_bits = type(other) is int and other > 0 and other & (other + 1) == 0
        return self % (other + 1) if low_bits else int(self) & other

    def __floordiv__(self, other: Any) -> Any:
        if type(other) is not int or other <= 0:
            return int(self) // other
        if all(slope % other == 0 for _, slope in self.terms):
            return Index(self.base // other, tuple([(frame, slope // other) for frame, slope in self.terms]))
        quotient, rest = divmod(self.peek(), other)
        self._guard(rest, 1)
        self._guard(other - 1 - rest, -1)
        return quotient

    def __ge__(self, other: Any) -> bool:
        return self._at_least(other, 0)

    def __gt__(self, other: Any) -> bool:
        return self._at_least(other, 1)

    def __lt__(self, other: Any) -> bool:
        return not self._at_least(other, 0)

    def __le__(self, other: Any) -> bool:
        return not self._at_least(other, 1)

    def __eq__(self, other: Any) -> bool:
        if not _is_integer(other):
            return bool(int(self) == other)
        return self._at_least(other, 0) and not self._at_least(other, 1)

    def __ne__(self, other: Any) -> bool:
        return not self == other


class Residue(Symbolic):
    """`index % modulus`. Using its value makes the loops repeat only at multiples of its period."""

    __slots__ = ("index", "modulus")

    def __init__(self, index: Index, modulus: int) -> None:
        self.index = index
        self.modulus = modulus

    def __index__(self) -> int:
        for frame, slope in self.index.terms:
            frame.modulus = lcm(frame.modulus, self.modulus // gcd(slope, self.modulus))
        return self.index.peek() % self.modulus


def _is_integer(value: object) -> bool:
    """Whether a value is an integer already. A loaded value may be opaque, so it is not."""
    return isinstance(value, Symbolic | Integral)


def address_of(value: object) -> Address:
    """An integer or an index, in the form that an instruction holds."""
    return value.address() if isinstance(value, Index) else operator.index(value)  # type: ignore[arg-type]

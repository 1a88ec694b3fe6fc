"""Loop indices that behave as integers and remember what the kernel asked of them.

An `Index` has the value of the trip being recorded and a slope for each loop. Every comparison leaves a
guard that says for how many more trips its answer holds, so that the recorder knows how far it may skip.
"""

import operator
from collections.abc import Callable, Sequence
from math import gcd, lcm
from typing import Any, TypeAlias

import numpy as np

from npusim.program.memory import Address, Affine

Terms: TypeAlias = tuple[tuple["Frame", int], ...]
Guards: TypeAlias = dict[Terms, int]
"""Margins that must stay at or above zero while their terms, outermost loop first, move them."""

MAX_PERIOD = 24
CORE_FRAMES = 5
"""The core's index, and quotients of it."""

_UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    **{np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul},
    **{np.floor_divide: operator.floordiv, np.remainder: operator.mod, np.minimum: min, np.maximum: max},
    **{
        np.less: operator.lt,
        np.less_equal: operator.le,
        np.greater: operator.gt,
        np.greater_equal: operator.ge,
    },
}
_UFUNC_OF = {function: ufunc for ufunc, function in _UFUNCS.items()}


class Frame:
    """One loop that is being recorded or, with `cores`, a number that differs between those."""

    __slots__ = ("cores", "depth", "guards", "modulus", "open", "skipped", "trip")

    def __init__(self, depth: int, cores: "CoreNumbers | None" = None) -> None:
        self.depth = depth
        self.cores = cores
        self.trip = 0
        self.skipped = 0
        self.modulus = 1
        self.guards: Guards = {}
        self.open = True

    def guard(self, terms: Terms, margin: int) -> None:
        self.guards[terms] = min(margin, self.guards.get(terms, margin))


class CoreNumbers:
    """The outermost frames. Each has a value for each core that may share the first one's recording."""

    def __init__(self, cores: Sequence[int]) -> None:
        self.frames = [Frame(depth, self) for depth in range(CORE_FRAMES)]
        self.columns: list[Sequence[int]] = [cores]
        self.frames[0].trip = cores[0]
        self.index = Index(cores[0], ((self.frames[0], 1),))
        self._quotients: dict[tuple[int, Terms, int], Any] = {}

    def values(self, first: int, terms: Terms) -> list[int]:
        """On each core, a number that is `first` on the first."""
        values = [first] * len(self.columns[0])
        for frame, slope in terms:
            for column in self.columns[frame.depth : frame.depth + 1]:
                values = [a + slope * (b - frame.trip) for a, b in zip(values, column, strict=True)]
        return values

    def quotient(self, first: int, terms: Terms, divisor: int) -> Any:
        """It takes a frame of its own; None if none is left."""
        if (key := (first, terms, divisor)) not in self._quotients and len(self.columns) < CORE_FRAMES:
            column = [value // divisor for value in self.values(first, terms)]
            self._quotients[key] = column[0]
            if len(set(column)) > 1:
                frame = self.frames[len(self.columns)]
                frame.trip, self._quotients[key] = column[0], Index(column[0], ((frame, 1),))
                self.columns.append(column)
        return self._quotients.get(key)


def plain(value: Any) -> Any:
    """The number that `range` would have given, which pins a symbolic one to this trip."""
    return value.kind(operator.index(value)) if isinstance(value, Symbolic) else value


def _plain(function: Callable[..., Any], swap: bool = False) -> Callable[..., Any]:
    """An operator that needs the plain integer."""

    def apply(*operands: Any) -> Any:
        return function(*map(plain, operands[::-1] if swap else operands))

    return apply


class Symbolic:
    """Stands in for an integer. Whatever a subclass does not follow symbolically uses the plain value."""

    __slots__ = ()
    kind: Any = int

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """So that `isinstance(i, int)` holds."""
        return self.kind

    def __getattr__(self, name: str) -> Any:
        """A method of the integer, such as `bit_length`."""
        if name.startswith("_") or not hasattr(self.kind, name):
            raise AttributeError(f"{self.kind.__name__!r} object has no attribute {name!r}")
        return getattr(plain(self), name)

    def __array__(self, dtype: Any = None, copy: object = None) -> Any:
        return np.array(plain(self), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options and ufunc in _UFUNCS and all(map(_is_integer, inputs)):
            return _in_numpy(ufunc, *inputs)
        return getattr(ufunc, method)(*map(plain, inputs), **options)

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.kind, (int(self),)

    def __index__(self) -> int:
        raise NotImplementedError

    def __hash__(self) -> int:
        return hash(int(self))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __neg__(self) -> Any:
        return self * -1 if self.kind is int else -plain(self)

    def __pos__(self) -> Any:
        return self

    def __invert__(self) -> Any:
        return -1 - self if self.kind is int else ~plain(self)

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __format__(self, spec: str) -> str:
        return format(plain(self), spec)

    def __repr__(self) -> str:
        return repr(plain(self))

    __str__, __round__, __trunc__ = _plain(str), _plain(round), _plain(int)
    __floor__ = __ceil__ = __trunc__
    __add__, __radd__ = _plain(operator.add), _plain(operator.add, swap=True)
    __mul__, __rmul__ = _plain(operator.mul), _plain(operator.mul, swap=True)
    __and__ = __rand__ = _plain(operator.and_)
    __or__ = __ror__ = _plain(operator.or_)
    __xor__ = __rxor__ = _plain(operator.xor)
    __sub__, __rsub__ = _plain(operator.sub), _plain(operator.sub, swap=True)
    __mod__, __rmod__ = _plain(operator.mod), _plain(operator.mod, swap=True)
    __pow__, __rpow__ = _plain(pow), _plain(pow, swap=True)
    __divmod__, __rdivmod__ = _plain(divmod), _plain(divmod, swap=True)
    __floordiv__, __rfloordiv__ = _plain(operator.floordiv), _plain(operator.floordiv, swap=True)
    __truediv__, __rtruediv__ = _plain(operator.truediv), _plain(operator.truediv, swap=True)
    __lshift__, __rlshift__ = _plain(operator.lshift), _plain(operator.lshift, swap=True)
    __rshift__, __rrshift__ = _plain(operator.rshift), _plain(operator.rshift, swap=True)
    __eq__, __ne__ = _plain(operator.eq), _plain(operator.ne)
    __lt__, __le__ = _plain(operator.lt), _plain(operator.le)
    __gt__, __ge__ = _plain(operator.gt), _plain(operator.ge)


def _followed(function: Callable[..., Any], rule: Callable[[Any, Any], Any], swap: bool = False) -> Any:
    """An operator that `rule` works out for Python's integers and for indices."""

    def apply(self: "Index", other: Any) -> Any:
        if self.kind is int and (type(other) is int or type(other) is Index):
            return rule(self, other)
        operands = (other, self) if swap else (self, other)
        if not _is_integer(other):
            return NotImplemented if _defers(other) else function(*map(plain, operands))
        if self.kind is int and isinstance(other, int):
            return rule(self, int(other))
        return (
            _in_numpy(_UFUNC_OF[function], *operands)
            if function in _UFUNC_OF
            else function(*map(plain, operands))
        )

    return apply


def _compared(function: Callable[..., Any], rule: Callable[[Any, Any], bool]) -> Any:
    def apply(self: "Index", other: Any) -> Any:
        if self.kind is int and isinstance(other, int):
            return rule(self, other)
        if _is_integer(other):
            return np.bool_(rule(self, other))
        return NotImplemented if _defers(other) else function(plain(self), other)

    return apply


def _defers(operand: object) -> bool:
    """A loaded value takes the index as it is."""
    return getattr(operand, "__array_ufunc__", True) is None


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

    def detach(self, frame: Frame) -> None:
        """Stop following a loop."""
        self.base += dict(self.terms).get(frame, 0) * frame.skipped
        self.terms = tuple(term for term in self.terms if term[0] is not frame)

    def _guard(self, margin: int, sign: int) -> None:
        terms = tuple([(frame, sign * slope) for frame, slope in self.terms if frame.open])
        if terms:
            terms[-1][0].guard(terms, margin)

    def _at_least(self, other: Any, offset: int) -> bool:
        """Whether `self - other >= offset`."""
        if type(other) is not int:
            difference = untyped(self) - untyped(other)
            return (
                difference._at_least(0, offset)
                if isinstance(difference, Index)
                else bool(difference >= offset)
            )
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

    def _add(self, other: Any) -> Any:
        if type(other) is int:
            return Index(self.base + other, self.terms)
        slopes = dict(self.terms)
        for frame, slope in other.terms:
            slopes[frame] = slopes.get(frame, 0) + slope
        terms = tuple(sorted([term for term in slopes.items() if term[1]], key=lambda term: term[0].depth))
        return Index(self.base + other.base, terms) if terms else self.base + other.base

    def _multiply(self, other: Any) -> Any:
        if (factor := int(other)) in (0, 1):
            return self if factor else 0
        return Index(self.base * factor, tuple([(frame, slope * factor) for frame, slope in self.terms]))

    def _floor_divide(self, other: Any) -> Any:
        if (divisor := int(other)) <= 0:
            return int(self) // divisor
        if all(slope % divisor == 0 for _, slope in self.terms):
            return Index(
                self.base // divisor, tuple([(frame, slope // divisor) for frame, slope in self.terms])
            )
        terms = tuple(term for term in self.terms if term[0].open)
        if terms and (cores := terms[-1][0].cores):
            quotient = cores.quotient(self.peek(), terms, divisor)
            if quotient is not None:
                return quotient
        return self.quotient(divisor)

    def quotient(self, divisor: int) -> int:
        """By a positive divisor. The guards end where it changes."""
        quotient, rest = divmod(self.peek(), divisor)
        self._guard(rest, 1)
        self._guard(divisor - 1 - rest, -1)
        return quotient

    def _modulo(self, other: Any) -> Any:
        return Residue(self, int(other)) if other > 0 else int(self) % int(other)

    def _mask(self, other: Any) -> Any:
        bits = int(other)
        return Residue(self, bits + 1) if bits > 0 and bits & (bits + 1) == 0 else int(self) & bits

    __add__, __radd__ = _followed(operator.add, _add), _followed(operator.add, _add, swap=True)
    __mul__, __rmul__ = _followed(operator.mul, _multiply), _followed(operator.mul, _multiply, swap=True)
    __sub__ = _followed(operator.sub, lambda self, other: self._add(-other))
    __rsub__ = _followed(operator.sub, lambda self, other: self * -1 + other, swap=True)
    __floordiv__, __mod__ = _followed(operator.floordiv, _floor_divide), _followed(operator.mod, _modulo)
    __divmod__ = _followed(divmod, lambda self, other: (self // other, self % other))
    __and__ = _followed(operator.and_, _mask)
    __lshift__ = _followed(operator.lshift, lambda self, other: self * (1 << int(other)))
    __rshift__ = _followed(operator.rshift, lambda self, other: self // (1 << int(other)))
    __ge__ = _compared(operator.ge, lambda self, other: self._at_least(other, 0))
    __gt__ = _compared(operator.gt, lambda self, other: self._at_least(other, 1))
    __lt__ = _compared(operator.lt, lambda self, other: not self._at_least(other, 0))
    __le__ = _compared(operator.le, lambda self, other: not self._at_least(other, 1))
    __eq__ = _compared(
        operator.eq, lambda self, other: self._at_least(other, 0) and not self._at_least(other, 1)
    )
    __ne__ = _compared(
        operator.ne, lambda self, other: not self._at_least(other, 0) or self._at_least(other, 1)
    )


class _NumpyIndex(Index):
    """An index that has met a NumPy integer, and so has its type."""

    __slots__ = ("kind",)


def _peeked(value: Any) -> Any:
    return value.kind(value.peek()) if isinstance(value, Index) else plain(value)


def _in_numpy(ufunc: Any, *operands: Any) -> Any:
    """NumPy's integer arithmetic, which is Python's between one wrap and the next. Guards mark each."""
    kinds = [each.kind if isinstance(each, Symbolic) else type(each) for each in operands]
    dtype = np.result_type(*[kind for kind in kinds if kind is not int and kind is not bool] or [np.int64])
    if dtype.kind in "iu":
        numbers, low, high = list(map(untyped, operands)), int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        divides_by_zero = ufunc in (np.floor_divide, np.remainder) and numbers[1] == 0
        if all(low <= each <= high for each in numbers) and not divides_by_zero:
            result = _UFUNCS[ufunc](*numbers)
            if type(result) is bool:
                return np.bool_(result)
            if type(result) is Index:
                if not low <= result <= high:
                    _UFUNCS[ufunc](*map(_peeked, operands))  # for its warning
                    result -= (result - low).quotient(high - low + 1) * (high - low + 1)
                typed = _NumpyIndex(result.base, result.terms)
                typed.kind = dtype.type
                return typed
            if low <= result <= high:
                return dtype.type(int(result))
    exact = (
        ufunc if ufunc in (np.minimum, np.maximum) or all(kind is int for kind in kinds) else _UFUNCS[ufunc]
    )
    return exact(*map(plain, operands))  # an operator warns of an overflow, as it does with `range`


def _on_number(function: Callable[..., Any], swap: bool = False) -> Callable[..., Any]:
    def apply(self: "Residue", other: Any) -> Any:
        return function(other, self.number()) if swap else function(self.number(), other)

    return apply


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

    def number(self) -> Any:
        """For arithmetic. Along a loop whose period is too long to repeat, it is an index until it wraps."""
        index, modulus = self.index, self.modulus
        if not follows_a_loop(index):
            return index - index // modulus * modulus
        long: Terms = ()
        for frame, slope in index.terms:
            if (period := modulus // gcd(slope, modulus)) > MAX_PERIOD:
                long += ((frame, slope),)
            else:
                frame.modulus = lcm(frame.modulus, period)
        rest = index.peek() % modulus
        moving = Index(rest - sum(slope * frame.skipped for frame, slope in long), long)
        moving.quotient(modulus)  # for its guards
        return moving if long else rest

    __add__, __radd__ = _on_number(operator.add), _on_number(operator.add, swap=True)
    __sub__, __rsub__ = _on_number(operator.sub), _on_number(operator.sub, swap=True)
    __mul__, __rmul__ = _on_number(operator.mul), _on_number(operator.mul, swap=True)


def _is_integer(value: object) -> bool:
    """Whether a value is an integer already. A loaded value may be opaque, so it is not."""
    return isinstance(value, int | np.integer)


def follows_a_loop(value: object) -> bool:
    """Whether a number changes from trip to trip. The core's index does not."""
    index = value.index if isinstance(value, Residue) else value
    return isinstance(index, Index) and any(frame.open and not frame.cores for frame, _ in index.terms)


def untyped(value: Any) -> Any:
    """A Python integer, or an index that stands for one."""
    if type(value) is int or type(value) is Index:
        return value
    if isinstance(value, Residue):
        return value.number()
    return Index(value.base, value.terms) if isinstance(value, Index) else operator.index(value)


def steps_within(extent: Any, step: int) -> int:
    """The length of `range(0, extent, step)`, for a positive step. The guards end where it changes."""
    if (last := extent - 1) < 0:
        return 0
    return 1 + (last.quotient(step) if isinstance(last, Index) else int(last // step))


def address_of(value: object) -> Address:
    """An integer or an index, in the form that an instruction holds."""
    return value.address() if isinstance(value, Index) else operator.index(value)  # type: ignore[arg-type]


def index_of(address: Address, frames: Sequence[Frame]) -> Any:
    """The reverse of `address_of`, inside the open loops."""
    if not isinstance(address, Affine):
        return address
    terms = tuple((frame, slope) for frame, slope in zip(frames, address.slopes, strict=False) if slope)
    return Index(address.base + sum(slope * (frame.trip - frame.skipped) for frame, slope in terms), terms)

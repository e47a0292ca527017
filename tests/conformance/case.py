"""What a conformance case is, and the seeded source of its tensors.

A family's file in cases/ ends with CASES, which maps each op to a function from
a Draw to its cases. A case states no result: TensorFlow supplies the outputs, or
the error code.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import ml_dtypes
import numpy as np

# NumPy's types, which mypy does not see.
Array = Any
DType = Any
Shape = Sequence[int]

HALVES = [np.float16, ml_dtypes.bfloat16]
FLOATS = [np.float32, np.float64, *HALVES]
INDICES = [np.int32, np.int64]
SIGNED = [np.int8, np.int16, *INDICES]
UNSIGNED = [np.uint8, np.uint16, np.uint32, np.uint64]
COMPLEX = [np.complex64, np.complex128]
INTEGERS = SIGNED + UNSIGNED
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEX
PLAIN = [*NUMBERS, np.bool_]
STRING = np.object_
ALL = [*PLAIN, STRING]


def _tensor(value: Any) -> Array:
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    array = np.asarray(value)
    if array.dtype == np.int64 or array.size == 0:
        return array.astype(np.int32)
    return array.astype(np.float32) if array.dtype == np.float64 else array


class Case:
    """One run of one node.

    Python numbers and lists become int32 or float32 tensors. Attributes that the
    inputs decide, such as T and N, are left out.
    """

    def __init__(self, *inputs: Any, **attrs: Any) -> None:
        self.inputs = [_tensor(value) for value in inputs]
        self.attrs = attrs
        self.exact = False
        self.own_feed: Array | None = None
        self.defined_outputs: int | None = None
        self.known_shapes: Sequence[int] = ()
        self.stand_in: Case | None = None
        self.judging_op: str | None = None
        self.adapt: Callable[[list[Array]], list[Array]] = list
        self.canonical: Callable[[list[Array]], list[Array]] = list

    def exactly(self) -> Self:
        """Allows no rounding."""
        self.exact = True
        return self

    def fed_with(self, value: Array) -> Self:
        """Feeds the node's own output."""
        self.own_feed = value
        return self

    def with_defined_outputs(self, count: int) -> Self:
        """For an op whose later outputs TensorFlow leaves uninitialised."""
        self.defined_outputs = count
        return self

    def with_known_shapes(self, *inputs: int) -> Self:
        """For inputs without whose shape the client will not build the node."""
        self.known_shapes = inputs
        return self

    def judged_by(
        self, stand_in: "Case", adapt: Callable[[list[Array]], list[Array]] = list
    ) -> Self:
        """Gives TensorFlow an equivalent case, where its CPU cannot run this one."""
        self.stand_in = stand_in
        self.adapt = adapt
        return self

    def judged_as(self, op: str, stand_in: "Case") -> Self:
        """Likewise, for an op that TensorFlow cannot run at all."""
        self.judging_op = op
        return self.judged_by(stand_in)

    def compared_as(self, canonical: Callable[[list[Array]], list[Array]]) -> Self:
        """For results that are defined only up to an order, a sign or a phase."""
        self.canonical = canonical
        return self

    def __str__(self) -> str:
        inputs = [
            f"{x.dtype}{list(x.shape)}" + (f"={x.tolist()}" if x.size <= 8 else "")
            for x in self.inputs
        ]
        return ", ".join(inputs + [f"{k}={v!r}" for k, v in self.attrs.items()])


class Draw:
    """Random shapes and tensors, which depend on the seed text alone."""

    def __init__(self, seed: str) -> None:
        self._random = np.random.default_rng(zlib.crc32(seed.encode()))

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return int(self._random.integers(low, high + 1))

    def one_of(self, options: Sequence[Any]) -> Any:
        return options[self.between(0, len(options) - 1)]

    def flag(self) -> bool:
        return self.between(0, 1) == 1

    def rarely(self) -> bool:
        return self.between(0, 9) == 0

    def shuffled(self, items: Iterable[int]) -> list[int]:
        pool = list(items)
        return [pool[i] for i in self._random.permutation(len(pool))]

    def shape(self, min_rank: int = 0, max_rank: int = 4) -> list[int]:
        """A small shape, now and then an empty one."""
        shape = [self.between(1, 5) for _ in range(self.between(min_rank, max_rank))]
        if shape and self.rarely():
            shape[self.between(0, len(shape) - 1)] = 0
        return shape

    def axis(self, rank: int) -> int:
        """An axis counted from either end, now and then one out of range."""
        if rank == 0 or self.rarely():
            return self.one_of([rank, -rank - 1])
        return self.between(-rank, rank - 1)

    def integers(self, low: int, high: int, shape: Shape, dtype: DType = None) -> Array:
        """Both ends are included. The dtype is int32 or int64 unless given."""
        values = self._random.integers(low, high + 1, shape)
        return np.asarray(values).astype(dtype or self.one_of(INDICES))

    def tensor(self, shape: Shape, dtype: DType = np.float32) -> Array:
        """Ordinary values: a few units from zero."""
        if dtype is STRING:
            words = np.array([b"", b"a", b"\xff\x00z", b"long" * 9], STRING)
            return np.asarray(words[self.integers(0, 3, shape)], STRING)
        if dtype is np.bool_:
            return self.integers(0, 1, shape, dtype)
        if dtype in INTEGERS:
            return self.integers(0 if dtype in UNSIGNED else -9, 9, shape, dtype)
        real, imaginary = self._random.normal(0, 2, (2, *shape))
        return np.asarray(real + 1j * imaginary if dtype in COMPLEX else real, dtype)

    def summands(self, shape: Shape, dtype: DType = np.float32) -> Array:
        """Values so coarse that the order of a sum of products does not matter."""
        limit = 1 if dtype in HALVES else 4
        low = 0 if dtype in UNSIGNED else -limit
        real, imaginary = self.integers(low, limit, (2, *shape))
        return np.asarray(real + 1j * imaginary if dtype in COMPLEX else real, dtype)


def extremes(dtype: DType) -> Array:
    """The values of a real dtype at which kernels tend to go wrong."""
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 7, limits.max - 1, limits.max]
        signed = [-1, -2, -7, limits.min + 1, limits.min] if limits.min else []
        return np.array(values + signed, dtype)
    sizes = [0, 1e-4, 0.5, 1, 1.5, 2, 2.5, 6, 20, 100, 1e4, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan]).astype(dtype)


Maker = Callable[[Draw, DType], Case]
Cases = Callable[[Draw], Iterable[Case]]


def drawn(make: Maker, dtypes: Sequence[DType], rounds: int = 40) -> Cases:
    """Two cases for each dtype, and `rounds` more for the first."""
    return lambda draw: [make(draw, t) for t in [*dtypes] * 2 + [dtypes[0]] * rounds]


def listed(*cases: Case) -> Cases:
    return lambda _: cases


def joined(*sources: Cases) -> Cases:
    return lambda draw: [case for source in sources for case in source(draw)]


def _judged_wider(cases: Cases, narrow: Sequence[DType], wide: DType) -> Cases:
    def widen(case: Case) -> Case:
        dtype = case.inputs[0].dtype
        if dtype not in narrow:
            return case
        inputs = [x.astype(wide) if x.dtype == dtype else x for x in case.inputs]
        # A real result of complex inputs has their precision.
        back = {np.dtype(wide): dtype}
        if dtype in COMPLEX:
            back[np.dtype(np.float64)] = np.dtype(np.float32)

        def rounded(outputs: list[Array]) -> list[Array]:
            with np.errstate(over="ignore"):
                return [y.astype(back.get(y.dtype, y.dtype)) for y in outputs]

        return case.judged_by(Case(*inputs, **case.attrs), rounded)

    return lambda draw: map(widen, cases(draw))


def halves_in_float32(cases: Cases) -> Cases:
    """Holds 16-bit floats to TensorFlow's float32 result, rounded once."""
    return _judged_wider(cases, HALVES, np.float32)


def in_float64(cases: Cases) -> Cases:
    """Likewise for an op whose float32 kernel in TensorFlow loses digits."""
    reals = _judged_wider(cases, [np.float32, *HALVES], np.float64)
    return _judged_wider(reals, [np.complex64], np.complex128)

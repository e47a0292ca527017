"""Cases for runtime/kernels/math."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tests.conformance.case import (
    ALL,
    COMPLEX,
    FLOATS,
    INDICES,
    INTEGERS,
    NUMBERS,
    PLAIN,
    REALS,
    SIGNED,
    STRING,
    Array,
    Case,
    Cases,
    Draw,
    DType,
    drawn,
    extremes,
    halves_in_float32,
    in_float64,
    joined,
    listed,
)

INEXACT = FLOATS + COMPLEX
BOOL = [np.bool_]
# Long enough for several threads, and no multiple of any vector width.
LARGE = 70001
BY_ZERO = listed(*(Case(np.ones(2, t), np.zeros(2, t)) for t in INDICES))


def unary(dtypes: Sequence[DType], **attrs: Any) -> Cases:
    def cases(draw: Draw) -> Iterator[Case]:
        for dtype in dtypes:
            yield Case(draw.tensor([3, 23], dtype), **attrs)
            if dtype in REALS:
                yield Case(extremes(dtype), **attrs)
        for shape in [[], [2, 0], [LARGE]]:
            yield Case(draw.tensor(shape, dtypes[0]), **attrs)

    return cases


def broadcastable(draw: Draw, count: int) -> list[list[int]]:
    """Shapes that broadcast together, or now and then do not."""
    full = draw.shape(0, 5)
    shapes = [
        [draw.one_of([1, dim, dim]) for dim in full[draw.one_of([0, 0, 1, 3]) :]]
        for _ in range(count)
    ]
    if draw.rarely():
        shapes[0].append(7)
    return shapes


def binary(dtypes: Sequence[DType], divides: bool = False, **attrs: Any) -> Cases:
    def operands(x: Array, y: Array) -> Case:
        if divides and y.dtype in INTEGERS:
            y = np.where(y == 0, np.ones_like(y), y)
        return Case(x, y, **attrs)

    def make(draw: Draw, dtype: DType) -> Case:
        return operands(*(draw.tensor(s, dtype) for s in broadcastable(draw, 2)))

    def corners(draw: Draw) -> Iterator[Case]:
        for dtype in dtypes:
            if dtype in REALS:
                x = extremes(dtype)
                # The lowest integer over -1 kills TensorFlow.
                y = x[x != -1] if divides and dtype in SIGNED else x
                yield operands(*np.meshgrid(x, y))
        for shapes in [([LARGE], []), ([301, 1], [233]), ([301, 233], [233])]:
            yield operands(*(draw.tensor(s, dtypes[0]) for s in shapes))

    return joined(drawn(make, dtypes, 20), corners)


def reduction(dtypes: Sequence[DType], factors: bool = False) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        x = (
            draw.summands(draw.shape(0, 5), dtype)
            if dtype in NUMBERS
            else draw.tensor(draw.shape(), dtype)
        )
        if factors:
            x = np.asarray(np.where(x.real > 0, 1, -1).astype(dtype))
            x.flat[:3] = draw.summands([3], dtype)
        axes = [axis - x.ndim * draw.flag() for axis in range(x.ndim) if draw.flag()]
        if draw.rarely():
            axes.append(draw.axis(x.ndim))
        return Case(x, np.array(axes, draw.one_of(INDICES)), keep_dims=draw.flag())

    def corners(draw: Draw) -> Iterator[Case]:
        x = draw.integers(0, 1, [7, 101, 103], dtypes[0])
        yield from (Case(x, axes) for axes in [0, 1, -1, [0, 2], [0, 1, 2]])
        if dtypes[0] in FLOATS:
            for odd in [np.nan, np.inf, -np.inf]:
                y = np.where(np.eye(19), odd, 1).astype(np.float32)
                yield from (Case(y, axes) for axes in [0, 1, [0, 1]])

    return joined(drawn(make, dtypes), corners)


def arg_extreme(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor([dim * draw.one_of([1, 9]) for dim in draw.shape(1, 3)], dtype)
    axis = np.array(draw.axis(x.ndim), draw.one_of(INDICES))
    return Case(x, axis, output_type=draw.one_of(INDICES))


def softmax(draw: Draw) -> Iterator[Case]:
    yield from drawn(lambda d, t: Case(d.tensor(d.shape(), t)), FLOATS, 20)(draw)
    yield Case(draw.tensor([70, 1001]))
    yield Case(
        [
            [1e4, -1e4, 9999.0],
            [-np.inf, 0, 1],
            [np.inf, 0, 1],
            [np.nan, 0, 1],
            [-np.inf] * 3,
        ]
    )


def cast(draw: Draw) -> Iterator[Case]:
    for source in PLAIN:
        # C++ leaves a float outside an integer's range undefined.
        x = draw.tensor([37], source)
        x = np.abs(x) if source in FLOATS else x
        x = x * np.sign(x.real) if source in COMPLEX else x
        yield from (Case(x, DstT=target).exactly() for target in PLAIN)
    for source in REALS:
        targets = FLOATS + BOOL + (INTEGERS if source in INTEGERS else [])
        yield from (Case(extremes(source), DstT=t).exactly() for t in targets)
    for source in FLOATS[:2]:
        x = draw.tensor([37], source)
        yield from (Case(x, DstT=t, Truncate=True).exactly() for t in FLOATS + SIGNED)
    yield Case(draw.tensor([2], STRING), DstT=np.float32)


def bias_add(draw: Draw, dtype: DType) -> Case:
    shape, layout = draw.shape(2 - draw.rarely(), 5), draw.one_of(["NHWC", "NCHW"])
    channels = shape[1 % len(shape) if layout == "NCHW" else -1] + draw.rarely()
    return Case(
        draw.tensor(shape, dtype), draw.tensor([channels], dtype), data_format=layout
    )


def add_n(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    parts = [draw.summands(shape, dtype) for _ in range(draw.one_of([1, 2, 3, 11]))]
    return Case(*parts, *[draw.summands([6], dtype)] * draw.rarely())


def select(draw: Draw, dtype: DType) -> Case:
    shape = draw.shape()
    condition = draw.tensor(draw.one_of([shape, shape, shape[:1], [], [6]]), np.bool_)
    return Case(
        condition,
        draw.tensor(shape, dtype),
        draw.tensor(shape + [1] * draw.rarely(), dtype),
    )


def select_v2(draw: Draw, dtype: DType) -> Case:
    return Case(*map(draw.tensor, broadcastable(draw, 3), [np.bool_, dtype, dtype]))


def arithmetic_range(draw: Draw, dtype: DType) -> Case:
    start, delta = draw.tensor([2], dtype)
    return Case(start, dtype(start + delta * (draw.between(-2, 30) + 0.5)), delta)


def clip(draw: Draw, dtype: DType) -> Case:
    x = draw.tensor(draw.shape(), dtype)
    return Case(x, *(draw.tensor(draw.one_of([x.shape, []]), dtype) for _ in "ab"))


def cumulative(draw: Draw, dtype: DType) -> Case:
    x = draw.summands(draw.shape(1), dtype)
    axis = np.array(draw.axis(x.ndim), draw.one_of(INDICES))
    return Case(x, axis, exclusive=draw.flag(), reverse=draw.flag())


def log_sums(draw: Draw, dtype: DType) -> Case:
    case = cumulative(draw, dtype)
    case.inputs[0] = np.where(case.inputs[0] < -3, -np.inf, case.inputs[0]).astype(
        dtype
    )
    return case


def products(draw: Draw, dtype: DType) -> Case:
    case = cumulative(draw, dtype)
    case.inputs[0] = np.where(np.abs(case.inputs[0]) > 2, 1, case.inputs[0]).astype(
        dtype
    )
    return case


def complex_part(draw: Draw, dtype: DType) -> Case:
    z = draw.tensor(draw.shape(), dtype)
    return Case(z, Tout=z.real.dtype)


def make_complex(draw: Draw, dtype: DType) -> Case:
    parts = [draw.tensor(shape, dtype) for shape in broadcastable(draw, 2)]
    return Case(*parts, Tout=np.result_type(dtype, np.complex64))


def lin_space(draw: Draw, dtype: DType) -> Case:
    return Case(*draw.tensor([2], dtype), draw.integers(0, 9, []))


def cross(draw: Draw, dtype: DType) -> Case:
    shape = [*draw.shape(0, 2), 3 + draw.rarely()]
    return Case(draw.summands(shape, dtype), draw.summands(shape, dtype))


def same_shapes(dtypes: Sequence[DType], **attrs: Any) -> Cases:
    def make(draw: Draw, dtype: DType) -> Case:
        shape = draw.shape()
        other = shape + [2] * draw.rarely()
        return Case(draw.summands(shape, dtype), draw.summands(other, dtype), **attrs)

    return drawn(make, dtypes, 20)


def within(low: float, high: float, count: int = 1) -> Cases:
    """Ordinary arguments of a special function, and some at its limits."""

    def make(draw: Draw, dtype: DType) -> Case:
        fractions = draw.integers(0, 64, [count, 3, 23]) / 64
        return Case(*(low + (high - low) * fractions).astype(dtype))

    nan = listed(Case(*np.float64([[np.nan, 1]] * count)))
    return joined(in_float64(drawn(make, FLOATS, 2)), nan)


def check_numerics(draw: Draw) -> Iterator[Case]:
    for dtype in FLOATS:
        yield from (Case(draw.tensor(draw.shape(), dtype), message="x") for _ in "abcd")
        for odd in [np.nan, np.inf, -np.inf]:
            yield Case(np.array([1, odd], dtype), message="x")


def equality(draw: Draw) -> Iterator[Case]:
    yield from binary(ALL)(draw)
    yield Case([1, 2], [1, 2, 3], incompatible_shape_error=False)


CASES: dict[str, Cases] = {
    "Neg": unary(INEXACT + SIGNED),
    "Abs": unary(FLOATS + SIGNED),
    "Sign": unary(INEXACT + SIGNED),
    "Square": unary(NUMBERS),
    "Sqrt": unary(INEXACT),
    "Rsqrt": unary(INEXACT),
    "Reciprocal": unary(INEXACT),
    "Inv": unary(INEXACT),
    "Floor": unary(FLOATS),
    "Ceil": unary(FLOATS),
    # TensorFlow's kernel turns every integer into 0.
    "Round": unary(FLOATS),
    "Rint": unary(FLOATS),
    "IsNan": unary(FLOATS),
    "IsInf": unary(FLOATS),
    "IsFinite": unary(FLOATS),
    "Exp": unary(INEXACT),
    "Expm1": unary(INEXACT),
    "Log": unary(INEXACT),
    "Log1p": unary(INEXACT),
    "Sin": unary(INEXACT),
    "Cos": unary(INEXACT),
    "Tan": unary(INEXACT),
    "Tanh": unary(INEXACT),
    "Sigmoid": unary(INEXACT),
    "Erf": unary(FLOATS),
    "Erfc": unary(FLOATS),
    "Relu": unary(REALS),
    "Relu6": unary(REALS),
    "Elu": unary(FLOATS),
    "Selu": unary(FLOATS),
    # In bfloat16, TensorFlow takes softplus(x) to be x from about 2.9 on.
    "Softplus": halves_in_float32(unary(FLOATS)),
    "Softsign": unary(FLOATS),
    "LeakyRelu": joined(
        unary(FLOATS), unary(FLOATS, alpha=-1.5), unary(FLOATS, alpha=3)
    ),
    "Softmax": softmax,
    "LogSoftmax": softmax,
    "Cast": cast,
    "Add": binary([*INEXACT, *SIGNED, np.uint8, STRING]),
    "AddV2": binary(NUMBERS),
    "AddN": drawn(add_n, NUMBERS, 10),
    "BiasAdd": drawn(bias_add, NUMBERS),
    "Sub": binary(NUMBERS),
    "Mul": binary(NUMBERS),
    "MulNoNan": binary(INEXACT),
    "Maximum": binary(REALS),
    "Minimum": binary(REALS),
    "SquaredDifference": binary(INEXACT + INDICES),
    "Pow": joined(
        binary(INEXACT),
        drawn(
            lambda d, t: Case(d.tensor([9], t), d.integers(-d.rarely(), 9, [9], t)),
            SIGNED,
            10,
        ),
    ),
    "Atan2": binary(FLOATS),
    "Div": joined(binary(NUMBERS, divides=True), BY_ZERO),
    "RealDiv": binary(INEXACT),
    "DivNoNan": binary(INEXACT),
    # TensorFlow reports this op's division by zero as INTERNAL.
    "TruncateDiv": binary(REALS, divides=True),
    # In float16, TensorFlow's quotient underflows before it is floored.
    "FloorDiv": joined(halves_in_float32(binary(REALS, divides=True)), BY_ZERO),
    "Mod": joined(binary(FLOATS + INDICES, divides=True), BY_ZERO),
    "FloorMod": joined(binary(REALS, divides=True), BY_ZERO),
    "Equal": equality,
    "NotEqual": equality,
    "Less": binary(REALS),
    "LessEqual": binary(REALS),
    "Greater": binary(REALS),
    "GreaterEqual": binary(REALS),
    "LogicalAnd": binary(BOOL),
    "LogicalOr": binary(BOOL),
    "LogicalNot": unary(BOOL),
    "Select": drawn(select, ALL),
    "SelectV2": drawn(select_v2, ALL),
    "ClipByValue": drawn(clip, REALS),
    "Sum": reduction(NUMBERS),
    "Mean": reduction(NUMBERS),
    "Prod": reduction(NUMBERS, factors=True),
    "Max": reduction(REALS),
    "Min": reduction(REALS),
    "All": reduction(BOOL),
    "Any": reduction(BOOL),
    "ArgMax": drawn(arg_extreme, REALS + BOOL),
    "ArgMin": drawn(arg_extreme, REALS + BOOL),
    "Cumsum": drawn(cumulative, NUMBERS),
    "Cumprod": drawn(products, NUMBERS),
    "CumulativeLogsumexp": halves_in_float32(drawn(log_sums, FLOATS)),
    "AccumulateNV2": drawn(
        lambda d, t: Case(*d.summands([3, 2, 5], t), shape=[2, 5]),
        FLOATS[:2] + INDICES,
        2,
    ),
    "BiasAddV1": drawn(
        lambda d, t: Case(d.tensor([2, 3], t), d.tensor([3 + d.rarely()], t)),
        NUMBERS,
        5,
    ),
    "TruncateMod": binary(FLOATS + INDICES, divides=True),
    "Xdivy": binary(INEXACT),
    "Xlogy": halves_in_float32(binary(INEXACT)),
    "Xlog1py": halves_in_float32(binary(INEXACT)),
    **dict.fromkeys(
        ["Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"],
        in_float64(unary(INEXACT)),
    ),
    "Complex": drawn(make_complex, FLOATS[:2]),
    **dict.fromkeys(
        ["Real", "Imag", "ComplexAbs", "Angle"], drawn(complex_part, COMPLEX, 5)
    ),
    "Conj": unary(COMPLEX),
    **dict.fromkeys(
        ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"],
        binary(INTEGERS),
    ),
    "Invert": unary(INTEGERS),
    "PopulationCount": unary(INTEGERS),
    "NextAfter": lambda draw: [case.exactly() for case in binary(FLOATS[:2])(draw)],
    "ApproximateEqual": joined(
        same_shapes(FLOATS[:2]), same_shapes(FLOATS[:2], tolerance=2.0)
    ),
    "CheckNumerics": check_numerics,
    "CheckNumericsV2": check_numerics,
    "LinSpace": drawn(lin_space, FLOATS[:2], 20),
    "Cross": drawn(cross, REALS),
    "Lgamma": within(-4.1, 30),
    "Digamma": within(-4.1, 30),
    "Ndtri": within(0, 1),
    "Erfinv": within(-1, 1),
    **{
        f"Bessel{kind}": within(-9, 9)
        for kind in ["I0", "I0e", "I1", "I1e", "J0", "J1"]
    },
    **{
        f"Bessel{kind}": within(0, 16)
        for kind in ["K0", "K0e", "K1", "K1e", "Y0", "Y1"]
    },
    **dict.fromkeys(["Igamma", "Igammac", "IgammaGradA", "Zeta"], within(0, 16, 2)),
    "Polygamma": in_float64(
        drawn(
            lambda d, t: Case(
                d.integers(0, 4, [9], t), d.integers(1, 40, [9], t) / t(4)
            ),
            FLOATS[:2],
            2,
        )
    ),
    "Betainc": joined(
        within(0, 1, 3),
        listed(
            Case(np.float64(2), np.float64([3, 9]), np.float64(0.25)),
            Case([1.0], [1.0, 2.0], 0.5),
        ),
    ),
    "Range": joined(
        drawn(arithmetic_range, [np.float32, np.float64, *INDICES], 10),
        listed(Case(0, 3, 0), Case([0, 1], 3, 1), Case(2, 2, -1)),
    ),
}

"""The library's own maths functions agree with libm's."""

import ctypes
import math
import platform
import random

import pytest
import subject

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="libm is linked here")

EDGES = [0.0, 0.5, 0.49999999999999994, 1.5, 2.5, 2.0**52 - 0.5, 2.0**53, 1e300, math.inf, math.nan]


def both(name, count=1, result=ctypes.c_double):
    functions = [ctypes.CDLL(path)[name] for path in (subject.FOLDER / "libmaths.so", "libm.so.6")]
    for function in functions:
        function.argtypes, function.restype = [ctypes.c_double] * count, result
    return functions


def values():
    chance = random.Random(1)
    sizes = EDGES + [chance.random() * 2.0 ** chance.randint(-8, 9) for _ in range(2000)]
    return sizes + [-size for size in sizes]


@pytest.mark.parametrize("name", ["round", "sqrt"])
def test_rounding_and_roots_are_exact(name):
    ours, libms = both(name)
    assert [repr(ours(x)) for x in values()] == [repr(libms(x)) for x in values()]


def test_rounding_to_an_integer_is_exact():
    ours, libms = both("llround", result=ctypes.c_longlong)
    assert all(ours(x) == libms(x) for x in values() if abs(x) < 2.0**63)


@pytest.mark.parametrize("name", ["fmin", "fmax"])
def test_extremes_ignore_a_nan(name):
    ours, libms = both(name, 2)
    assert all(repr(ours(x, y)) == repr(libms(x, y)) for x in EDGES for y in EDGES)


def test_the_exponential_is_good_to_twelve_digits():
    ours, libms = both("exp")
    for x in values():
        assert ours(x) == pytest.approx(libms(x), rel=1e-12, abs=0, nan_ok=True)

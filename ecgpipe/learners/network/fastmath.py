"""float32 functions of one number, made of arithmetic alone so that loops that call them vectorise.

Each is within about 1e-6 of the true value (relatively, for `exp`).
"""

import numpy as np
from numpy import float32 as f32

from ecgpipe.jit import kernel

_TANH_IS_ONE = f32(7.9)
_LARGEST_EXPONENT = f32(87)
_LN2 = f32(np.log(2))
_LOG2_E = f32(1 / np.log(2))
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_SQRT_HALF_BITS = 0x3F3504F3


@kernel
def tanh(x: f32) -> f32:
    """The 13/6 rational approximation that Eigen and XLA use."""
    x = _TANH_IS_ONE if x > _TANH_IS_ONE else x
    x = -_TANH_IS_ONE if x < -_TANH_IS_ONE else x
    s = x * x
    p = f32(2.00018790482477e-13) + s * f32(-2.76076847742355e-16)
    p = f32(5.12229709037114e-08) + s * (f32(-8.60467152213735e-11) + s * p)
    p = f32(6.37261928875436e-04) + s * (f32(1.48572235717979e-05) + s * p)
    q = f32(1.18534705686654e-04) + s * f32(1.19825839466702e-06)
    q = f32(4.89352518554385e-03) + s * (f32(2.26843463243900e-03) + s * q)
    return x * (f32(4.89352455891786e-03) + s * p) / q


@kernel
def sigmoid(x: f32) -> f32:
    return f32(0.5) + f32(0.5) * tanh(f32(0.5) * x)


@kernel
def exp(x: f32) -> f32:
    """2**n times a series in the remainder. It levels off beyond ±87, so it is never zero or infinite."""
    x = _LARGEST_EXPONENT if x > _LARGEST_EXPONENT else x
    x = -_LARGEST_EXPONENT if x < -_LARGEST_EXPONENT else x
    n = np.floor(x * _LOG2_E + f32(0.5))
    r = x - n * _LN2
    series = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    series = f32(1) + r * (f32(1) + r * (f32(0.5) + r * series))
    return series * np.int32((np.int32(n) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(f32)


@kernel
def log(x: f32) -> f32:
    """For finite x above zero: x = m * 2**n with m near 1, and log m = 2 artanh((m - 1) / (m + 1))."""
    bits = f32(x).view(np.int32)
    n = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS)
    m = np.int32(bits - (n << _MANTISSA_BITS)).view(f32)
    t = (m - f32(1)) / (m + f32(1))
    s = t * t
    return f32(n) * _LN2 + t * (f32(2) + s * (f32(2 / 3) + s * (f32(2 / 5) + s * f32(2 / 7))))

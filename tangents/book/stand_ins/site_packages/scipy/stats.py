"""The normal distribution."""

from math import erfc, inf, nan, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

__all__ = ["norm"]


def _quantile(p: float) -> float:
    return NormalDist().inv_cdf(p) if 0 < p < 1 else {0.0: -inf, 1.0: inf}.get(p, nan)


def _each(function: Any, values: Any) -> Any:
    values = np.asarray(values, dtype=float)
    return np.reshape([function(value) for value in values.ravel().tolist()], values.shape)[()]


class _Normal:
    def __init__(self, loc: Any, scale: Any) -> None:
        self._loc, self._scale = np.asarray(loc), np.where(np.asarray(scale) > 0, scale, nan)

    def pdf(self, x: Any) -> Any:
        return np.exp(-(((x - self._loc) / self._scale) ** 2) / 2) / (sqrt(2 * np.pi) * self._scale)

    def cdf(self, x: Any) -> Any:
        return _each(erfc, (self._loc - x) / self._scale / sqrt(2)) / 2

    def sf(self, x: Any) -> Any:
        return _each(erfc, (x - self._loc) / self._scale / sqrt(2)) / 2

    def ppf(self, q: Any) -> Any:
        return self._loc + self._scale * _each(_quantile, q)

    def isf(self, q: Any) -> Any:
        return self._loc - self._scale * _each(_quantile, q)


class _Norm:
    """`loc` is the mean and `scale` the standard deviation. Give them to each method, or once: norm(loc, scale)."""

    def __call__(self, loc: Any = 0, scale: Any = 1) -> _Normal:
        return _Normal(loc, scale)

    def pdf(self, x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        """The density."""
        return _Normal(loc, scale).pdf(x)

    def cdf(self, x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        """The probability of x or less."""
        return _Normal(loc, scale).cdf(x)

    def sf(self, x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        """The probability of more than x."""
        return _Normal(loc, scale).sf(x)

    def ppf(self, q: Any, loc: Any = 0, scale: Any = 1) -> Any:
        """The inverse of `cdf`."""
        return _Normal(loc, scale).ppf(q)

    def isf(self, q: Any, loc: Any = 0, scale: Any = 1) -> Any:
        """The inverse of `sf`."""
        return _Normal(loc, scale).isf(q)


norm = _Norm()

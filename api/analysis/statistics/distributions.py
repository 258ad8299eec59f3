"""Tail probabilities, in mpmath's arithmetic, so that a tiny p-value keeps its digits."""

from typing import Any

Real = Any
"""One of mpmath's numbers."""


class Distributions:
    """The t, F, chi-square and normal distributions, in an mpmath context of their own."""

    def __init__(self) -> None:
        import mpmath

        # The shared context changes its precision as it works, so threads cannot share it.
        self.mp = mpmath.MPContext()
        self.mp.dps = 40

    def real(self, cell: Any) -> Real:
        """A result's cell, with every digit of an exact number that came as text."""
        return self.mp.mpf(cell)

    def t_two_sided(self, t: Real, df: Real) -> Real:
        return self.f_tail(t * t, 1, df)

    def f_tail(self, f: Real, df1: Real, df2: Real) -> Real:
        scaled = self.real(f) * df1
        return self._beta(
            self.real(df2) / 2, self.real(df1) / 2, df2 / (df2 + scaled), scaled / (df2 + scaled)
        )

    def chi_square_tail(self, statistic: Real, df: int) -> Real:
        return self.mp.gammainc(self.real(df) / 2, self.real(statistic) / 2, regularized=True)

    def z_critical(self, confidence: float) -> Real:
        return self.mp.sqrt(2) * self.mp.erfinv(confidence)

    def t_critical(self, confidence: float, df: Real) -> Real:
        """Newton's method from the normal quantile. The tail is convex, so it never overshoots."""
        mp, df = self.mp, self.real(df)
        peak = mp.exp(mp.loggamma((df + 1) / 2) - mp.loggamma(df / 2)) / mp.sqrt(df * mp.pi)
        t, step = self.z_critical(confidence), mp.inf
        while abs(step) > t * 1e-12:
            density = peak * (1 + t * t / df) ** (-(df + 1) / 2)
            step = (self.t_two_sided(t, df) - (1 - self.real(confidence))) / (2 * density)
            t += step
        return t

    def _beta(self, a: Real, b: Real, x: Real, rest: Real) -> Real:
        """The regularized incomplete beta function, where `rest` is 1 - x.

        `mpmath.betainc` sums a series that runs for minutes in the far tail of a large sample (t = 300 with
        five million rows). The continued fraction (DLMF 8.17.22) is quickest exactly there.
        """
        mp = self.mp
        if not x or not rest:
            return mp.one if x else mp.zero
        if x > (a + 1) / (a + b + 2):
            return 1 - self._beta(b, a, rest, x)
        upper, lower, value, step = mp.one, mp.zero, mp.one, 0
        while abs(upper * lower - 1) > 1e-25:
            step += 1
            m = step // 2
            term = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
            term *= x / ((a + step - 1) * (a + step))
            upper, lower = (1 + term / upper) or mp.eps, 1 / ((1 + term * lower) or mp.eps)
            value *= upper * lower
        scale = a * mp.log(x) + b * mp.log(rest) + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
        return mp.exp(scale) / (a * value)

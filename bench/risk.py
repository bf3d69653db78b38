"""The races of fit_covariance and diagnose."""

import statistics
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.stats import multivariate_normal
from sklearn.covariance import LedoitWolf

from library import THREADS, Matrix, Model, Results, Target, call, data_folder, seconds


def lfm(robust: int, x: Matrix) -> Matrix:
    out = np.empty((x.shape[1], x.shape[1]), order="F")
    call("covariance", robust, x, out)
    return out


def poet(factors: int, threshold: float, x: Matrix) -> Matrix:
    """Principal components, with the residual correlations thresholded softly (Fan et al. 2013)."""
    sample = np.cov(x.T)
    values, vectors = np.linalg.eigh(sample)
    common = vectors[:, -factors:] * values[-factors:] @ vectors[:, -factors:].T
    rest = sample - common
    rate = np.sqrt(np.log(x.shape[1]) / len(x)) + 1 / np.sqrt(x.shape[1])
    cut = threshold * rate * np.sqrt(np.outer(rest.diagonal(), rest.diagonal()))
    np.fill_diagonal(cut, 0)
    return np.asarray(common + np.sign(rest) * np.maximum(abs(rest) - cut, 0))


def backtest(estimate: Callable[[Matrix], Matrix], returns: Matrix, days: int) -> Matrix:
    """The safest portfolio's realised and predicted volatility, and the log likelihood."""
    figures = []
    for day in range(537, 1198, 60):
        past, future = returns[day - days : day], returns[day : day + 60]
        covariance = estimate(past)
        weights = np.linalg.solve(covariance, np.ones(len(covariance)))
        weights /= weights.sum()
        density = multivariate_normal(past.mean(axis=0), covariance).logpdf(future).mean()
        figures.append(((future @ weights).var(ddof=1), weights @ covariance @ weights, density))
    realised, predicted, density = np.mean(figures, axis=0)
    return np.array([np.sqrt(252 * realised), np.sqrt(252 * predicted), density])


def portfolios() -> Results:
    returns = np.loadtxt(data_folder() / "stock_returns.csv", delimiter=",", skiprows=1)
    ratios = []
    for days in (120, 250, 500):
        realised, predicted, density = backtest(partial(lfm, 1), returns, days)
        poets = [backtest(partial(poet, d, c), returns, days) for d in (3, 8) for c in (0.5, 1)]
        best = min(figures[0] for figures in poets)
        ratios.append(realised / best)
        case = f"{days} days, {realised:.2f}% against {best:.2f}%"
        yield Target("Realised volatility", "the best POET", 1, True), case, ratios[-1]
        yield Target("Realised volatility", "the model's", 1.45, True), case, realised / predicted
        held_out = [call("risk", returns[day - days : day]) for day in range(537, 1198, 60)]
        ratio = float(np.sqrt(252 * statistics.mean(held_out)) / realised)
        yield Target("Held-out volatility", "the realised", None, True), case, ratio
        others = (partial(lfm, 0), lambda x: LedoitWolf().fit(x).covariance_)
        rivals = [figures[2] for figures in poets + [backtest(o, returns, days) for o in others]]
        case = f"{days} days, {density:.1f} against " + " ".join(f"{r:.1f}" for r in rivals)
        yield Target("Held-out log loss", "the best rival's", 1, True), case, density / max(rivals)
    target = Target("Realised volatility, geometric mean", "the best POET", 0.98, True)
    yield target, "3 windows", statistics.geometric_mean(ratios)


def covariance() -> Results:
    nothing = np.empty((0, 0))
    for n, k in ((250, 500), (1000, 3000)):
        model = Model.random(k, 8)
        x = model.draw(n)
        ours = seconds(call, "covariance", 1, x, nothing)
        yield (
            Target("fit_covariance", "LedoitWolf", 2),
            f"{n} x {k}",
            seconds(LedoitWolf().fit, x) / ours,
        )
        model.hand_over()
        ratio = seconds(call, "diagnose", x) / seconds(call, "scores", x)
        yield Target("diagnose", "our scores", 2.5, True), f"{n} x {k}", ratio
    call("set_threads", 1)
    cost = seconds(call, "covariance", 1, Model.random(500, 8).draw(250), nothing)
    call("set_threads", THREADS)
    yield (
        Target("fit_covariance, one thread", "", 50, True, "milliseconds"),
        "250 x 500",
        1e3 * cost,
    )

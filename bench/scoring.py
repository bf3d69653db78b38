"""The races on a known model."""

import numpy as np
import torch
from scipy import linalg, special
from scipy.spatial import cKDTree
from sklearn.decomposition import FactorAnalysis
from sklearn.preprocessing import KBinsDiscretizer

from fitting import SHAPES
from library import (
    THREADS,
    Matrix,
    Model,
    Results,
    Target,
    agree,
    call,
    layouts,
    seconds,
    with_missing,
)

WIDTHS = [101, 1003, 100_003]
VALUES = 50_000_000  # 400 MB of doubles.
TO_TRANSFORM = Target("Scores, d = 8", "scikit-learn's transform", 5)


def transform_seconds(model: Model, x: Matrix) -> float:
    peer = FactorAnalysis(len(model.alpha))
    peer.components_, peer.noise_variance_, peer.mean_ = (
        p.astype(x.dtype) for p in (model.loadings.T, model.noise, model.mean)
    )
    agree(call("scores", x), peer.transform(x[:1])[0, 0], 1e-4)
    return seconds(peer.transform, x, repeats=2)


def fitted_shapes() -> Results:
    target = Target("Scores on the shapes of the fits", TO_TRANSFORM.against, 4)
    for n, k in SHAPES:
        model = Model.random(k, 8)
        for name, x in layouts(model.draw(n)):
            model.hand_over(x.dtype)
            yield target, name, transform_seconds(model, x) / seconds(call, "scores", x)


def scores() -> Results:
    to_read = Target("Scores and E[y given x], d up to 8", "one read of X", 1.6, is_cost=True)
    to_product = Target("Scores, d = 8", "NumPy's X @ W", 1.5)
    to_complete = Target("Scores, 1% missing", "our complete rows", 3, is_cost=True)
    to_torch = Target("Log density", "PyTorch", 15)
    torch.set_num_threads(THREADS)
    for k in WIDTHS:
        model = Model.random(k, 8)
        for name, x in layouts(model.draw(VALUES // k), same_bytes=True):
            read = seconds(call, "read_once", x)
            Model.random(k, 3).hand_over(x.dtype)
            yield to_read, f"{name}, d = 3", seconds(call, "scores", x) / read
            model.hand_over(x.dtype)
            ours = seconds(call, "scores", x)
            yield to_read, f"{name}, d = 8", ours / read
            yield to_read, f"{name}, E[y given x]", seconds(call, "outcome_mean", x) / read

            loadings, noise, mean = (
                p.astype(x.dtype) for p in (model.loadings, model.noise, model.mean)
            )
            yield TO_TRANSFORM, name, transform_seconds(model, x) / ours
            yield to_product, name, seconds(np.matmul, x, model.weights().astype(x.dtype)) / ours
            yield (
                to_complete,
                name,
                seconds(call, "scores", with_missing(x, 0.01), repeats=3) / ours,
            )

            loc, factor, diagonal = map(torch.from_numpy, (mean, loadings, noise))
            law = torch.distributions.LowRankMultivariateNormal(loc, factor, diagonal, False)
            agree(call("log_density", x), float(law.log_prob(torch.from_numpy(x[0]))), 1e-3)
            yield (
                to_torch,
                name,
                seconds(law.log_prob, torch.from_numpy(x), repeats=1)
                / seconds(call, "log_density", x),
            )


def every_d() -> Results:
    for k in (101, 1003):
        yield from every_d_at(k)


def every_d_at(k: int) -> Results:
    target = Target(f"Scores, every d from 1 to 64, k = {k}", "NumPy's X @ W", 1)
    for name, x in layouts(Model.random(k, 8).draw(VALUES // k // 2), same_bytes=True):
        models = [Model.random(k, d) for d in range(1, 65)]
        theirs = [
            seconds(np.matmul, x, m.weights().astype(x.dtype), repeats=2, pause=0) for m in models
        ]
        for d, model in enumerate(models, 1):
            model.hand_over(x.dtype)
            yield (
                target,
                f"{name}, d = {d}",
                theirs[d - 1] / seconds(call, "scores", x, repeats=2, pause=0.15 if d == 1 else 0),
            )


def one_row() -> Results:
    target = Target("One row", "Eigen with -march=native", 1)
    for k in (100, 1003, 10_000):
        for dtype in (np.float64, np.float32):
            for d in (3, 8):
                model = Model.random(k, d)
                model.hand_over(dtype)
                row = model.draw(1)[0].astype(dtype)
                repeats = 20_000_000 // k
                theirs = min(
                    call("one_row_seconds", k, d, row.itemsize, repeats, library="native_eigen")
                    for _ in range(5)
                )
                yield (
                    target,
                    f"k = {k}, d = {d}, {row.dtype}",
                    theirs / seconds(call, "score_one_row", row, repeats),
                )


def lemmas() -> Results:
    model = Model.random(1_000_000, 8)
    sd = np.sqrt(model.noise)
    whitened = model.loadings / sd[:, None]
    coefficients = sd * (model.weights() @ model.alpha)

    def peer(a: Matrix, w: Matrix, index: Matrix, scale: Matrix) -> float:
        spanned = np.multiply(a.T, scale[:, None], order="F")
        spanned /= np.sqrt(np.einsum("ij,ij->j", spanned, spanned))
        q = linalg.qr(
            spanned, mode="economic", pivoting=True, overwrite_a=True, check_finite=False
        )[0]
        _, g, vt = np.linalg.svd(q.T @ w)
        e = index - q @ (q.T @ index)
        e -= q @ (q.T @ e)
        return float(
            e @ e + ((vt @ (w.T @ e)) ** 2 / (1 + g * g)).sum() + np.log1p(1 / g**2).sum() / 2
        )

    for name, a in layouts(np.random.default_rng(0).standard_normal((8, len(sd)))):
        model.hand_over(a.dtype)
        known = [part.astype(a.dtype) for part in (whitened, coefficients, sd)]
        copying = seconds(call, "set_map", a)
        agree(call("both_lemmas", a), peer(a, *known), 1e-9 if a.itemsize == 8 else 1e-2)
        theirs, ours = seconds(peer, a, *known), seconds(call, "both_lemmas", a)
        yield Target("Both lemmas", "NumPy and SciPy", 3), name, theirs / ours
        with_copy = Target("The same with making the map", "NumPy and SciPy", None)
        yield with_copy, name, theirs / (ours + copying)


def decisions() -> Results:
    yield from decisions_under(Model.random(20, 3))
    yield from decisions_under(Model.random(20, 3, weak=True))


def decisions_under(model: Model) -> Results:
    model.hand_over()
    x = model.draw(100_000)
    weights = model.weights() @ model.alpha
    variance = model.alpha @ model.covariance() @ model.alpha

    def bernoulli(nodes: Matrix, masses: Matrix) -> float:
        eta = -np.abs((x - model.mean) @ weights)
        return float((special.expit(eta[:, None] + nodes) @ masses).mean())

    def poisson(nodes: Matrix, masses: Matrix) -> float:
        """The 0.9-quantile, by summing probabilities until each row reaches it."""
        eta = 2 + (x - model.mean) @ weights
        rates = np.exp(eta[:, None] + nodes)
        terms, means = np.exp(-rates), np.exp(eta + variance / 2)
        left: Matrix = np.arange(len(x))
        cdf, below, losses = np.zeros((3, len(x)))
        count = 0
        while len(left):
            below += cdf
            cdf += terms @ masses
            done = cdf >= 0.9
            losses[left[done]] = below[done] + 0.9 * (means[left[done]] - count)
            if done.any():
                left, cdf, below, rates, terms = (
                    v[~done] for v in (left, cdf, below, rates, terms)
                )
            count += 1
            terms *= rates / count
        return float(losses.mean())

    for peer in (bernoulli, poisson):
        ours = call(f"decide_{peer.__name__}", x)
        # The peer gets the fewest nodes that agree.
        for size in (4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384):
            nodes, masses = special.roots_hermitenorm(size)
            rule = (np.sqrt(variance) * nodes, masses / masses.sum())
            if abs(peer(*rule) - ours) <= 1e-11 * ours:
                break
        agree(ours, peer(*rule), 1e-8)
        ratio = seconds(peer, *rule) / seconds(call, f"decide_{peer.__name__}", x)
        yield (
            Target(f"Best actions, {peer.__name__.title()}", "NumPy and SciPy", 8),
            f"{peer.__name__}, {size} nodes",
            ratio,
        )


def partitions() -> Results:
    for dimension, bins in ((2, 32), (8, 4)):
        points = np.random.default_rng(0).standard_normal((1_000_000, dimension))
        for leaf, cells in ((16, 65_536), (1000, 1024)):
            agree(cKDTree(points, leaf).size, 2 * call("fit_tree", points, cells) - 1, 0.05)
            theirs = seconds(cKDTree, points, leaf, False, repeats=2)
            ratio = theirs / seconds(call, "fit_tree", points, cells, repeats=3)
            yield (
                Target("Tree partition", "SciPy's cKDTree", 2),
                f"{dimension} axes, leaves of {leaf}",
                ratio,
            )
        peer = KBinsDiscretizer(bins, encode="ordinal", strategy="uniform", subsample=None).fit(
            points
        )
        corners = np.array([points.min(axis=0), points.max(axis=0)])
        last = np.ravel_multi_index(
            tuple(peer.transform(points[-1:])[0].astype(int)), [bins] * dimension
        )
        agree(call("assign_grid", points, corners, bins), float(last), 0)
        ratio = seconds(peer.transform, points) / seconds(
            call, "assign_grid", points, corners, bins
        )
        yield (
            Target("Product partition", "scikit-learn's KBinsDiscretizer", 3),
            f"{dimension} axes",
            ratio,
        )

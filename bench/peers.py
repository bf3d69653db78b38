"""The usual predictors, each tuned on its training rows. Each maps x, y and new rows to E[y|x]."""

import subprocess
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import StandardScaler

from library import Matrix

Peer = Callable[[Matrix, Matrix, Matrix], Matrix]
Indices = tuple[Matrix, Matrix]  # Held-out predictions for the training rows, and for the new ones.


@cache
def r_process() -> "subprocess.Popen[str]":
    command = ["Rscript", str(Path(__file__).with_name("glmnet.R"))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def timed_glmnet(family: str, alpha: float, x: Matrix, y: Matrix, new: Matrix) -> Matrix:
    """The seconds that cv.glmnet takes inside R, and then its predictions."""
    r = r_process()
    assert r.stdin and r.stdout
    with tempfile.NamedTemporaryFile() as file:
        np.concatenate([y, np.vstack([x, new]).ravel(order="F")]).tofile(file.name)
        request = (file.name, len(x), len(new), x.shape[1], alpha, family)
        print(*request, sep="\t", file=r.stdin, flush=True)
        return np.array(r.stdout.readline().split(), dtype=float)


def glmnet(family: str, alpha: float, x: Matrix, y: Matrix, new: Matrix) -> Matrix:
    return timed_glmnet(family, alpha, x, y, new)[1:]


def ridge(x: Matrix, y: Matrix, new: Matrix) -> Indices:
    penalties = np.square(x).sum() * np.logspace(-11, 1, 49)
    fit = RidgeCV(penalties, scoring="neg_mean_squared_error", store_cv_results=True).fit(x, y)
    return fit.cv_results_[:, np.argmin(abs(penalties - fit.alpha_))], fit.predict(new)


def pls(x: Matrix, y: Matrix, new: Matrix) -> Indices:
    most = min(25, len(x) // 2)

    def path(rows: Matrix, outcome: Matrix, at: Matrix) -> Matrix:
        fit = PLSRegression(most, scale=False).fit(rows, outcome)
        return np.asarray(outcome.mean() + np.cumsum(fit.transform(at) * fit.y_loadings_, axis=1))

    held_out = np.empty((len(x), most))
    for fold in range(5):
        test = np.arange(len(x)) % 5 == fold
        held_out[test] = path(x[~test], y[~test], x[test])
    best = np.argmin(np.square(held_out - y[:, None]).sum(axis=0))
    return held_out[:, best], path(x, y, new)[:, best]


def least_squares(
    learner: Callable[..., Indices], binary: bool, scale: bool, x: Matrix, y: Matrix, new: Matrix
) -> Matrix:
    """A binary outcome gets a logistic curve on the held-out index (Platt 1999)."""
    scaler = StandardScaler(with_std=scale).fit(x)
    held_out, index = learner(scaler.transform(x), y, scaler.transform(new))
    if not binary:
        return index
    curve = LogisticRegression(C=100).fit(held_out[:, None], y)
    return np.asarray(curve.predict_proba(index[:, None])[:, 1])


def linear_peers(family: str) -> dict[str, Peer]:
    peers: dict[str, Peer] = {f"glmnet {a}": partial(glmnet, family, a) for a in (0, 0.5, 1)}
    for learner in (ridge, pls):
        for scale in (False, True):
            name = learner.__name__ + (", standardised" if scale else "")
            peers[name] = partial(least_squares, learner, family == "binomial", scale)
    return peers


def kernel_ridge(x: Matrix, y: Matrix, new: Matrix) -> Matrix:
    """A Gaussian kernel on standardised x, with the width and penalty by leave-one-out."""
    rows = StandardScaler().fit(x).transform(np.vstack([x, new]))
    distances = cdist(rows, rows[: len(x)], "sqeuclidean")
    candidates = []
    for width in np.median(distances[: len(x)]) * np.logspace(-1, 3, 9):
        kernel = np.exp(-distances / width)
        values, vectors = np.linalg.eigh(kernel[: len(x)])
        for penalty in np.logspace(-9, 1, 21):
            inverse = 1 / (np.maximum(values, 0) + penalty)
            dual = vectors @ (inverse * (vectors.T @ (y - y.mean())))
            loss = np.square(dual / (np.square(vectors) @ inverse)).sum()
            candidates.append((loss, kernel[len(x) :] @ dual + y.mean()))
    return np.asarray(min(candidates, key=lambda candidate: candidate[0])[1])


def conformal_width(peer: Peer, x: Matrix, y: Matrix) -> float:
    """Of the 90% split-conformal interval, calibrated on every fourth row."""
    held = np.arange(len(x)) % 4 == 3
    errors = np.sort(abs(y[held] - peer(x[~held], y[~held], x[held])))
    return float(2 * errors[min(int(np.ceil(0.9 * (len(errors) + 1))), len(errors)) - 1])

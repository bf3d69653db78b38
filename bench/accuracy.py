"""The default fit against the cached losses of tuned peers, on every benchmark data set."""

import json
import statistics

import numpy as np

from library import Matrix, Results, Target, call, data_folder
from prediction import read

FOLD_COUNT = 5
LINEAR_PEERS = ("ridge", "pls", "elastic_net")
NOT_PEERS = ("lfm_0.2", "prototype")
MAX_CLASSES = 30
MIN_PROBABILITY = 1e-4
LOG_LOSS_OFFSET = 0.03  # Keeps nearly separable sets from dominating a mean of ratios.


def read_groups(name: str) -> Matrix | None:
    """The group of each row, numbered in order of first appearance."""
    path = data_folder() / "wide" / f"{name}.groups.txt"
    if not path.exists():
        return None
    numbers: dict[str, int] = {}
    labels = path.read_text().splitlines()
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=float)


def has_classes(y: Matrix) -> bool:
    labels = np.unique(y)
    return len(labels) <= MAX_CLASSES and np.array_equal(labels, np.arange(len(labels)))


def cross_validate(x: Matrix, y: Matrix, groups: Matrix | None) -> float:
    """The mean squared error or log loss, with row or group i tested in fold i % 5."""
    folds = (np.arange(len(y)) if groups is None else groups) % FOLD_COUNT
    predictions = np.empty((len(y), int(y.max()) + 1 if has_classes(y) else 1))
    for fold in range(FOLD_COUNT):
        test = folds == fold
        out = np.empty((test.sum(), predictions.shape[1]), order="F")
        training_groups = np.empty(0) if groups is None else groups[~test]
        call("predict_in_groups", x[~test], y[~test], training_groups, x[test], out)
        predictions[test] = out
    if not has_classes(y):
        return float(np.square(predictions[:, 0] - y).mean())
    probabilities = predictions[np.arange(len(y)), y.astype(int)]
    return float(-np.log(probabilities.clip(MIN_PROBABILITY)).mean())


def accuracy() -> Results:
    cached: dict[str, dict[str, float]] = json.loads((data_folder() / "benchmark.json").read_text())
    ratios: dict[str, list[float]] = {"the best linear peer": [], "the best peer": []}
    for name, losses in cached.items():
        x, y = read(name)
        loss = cross_validate(x, y, read_groups(name))
        kind, offset = ("Log loss", LOG_LOSS_OFFSET) if has_classes(y) else ("Squared error", 0)
        for rival, peers in zip(ratios, (LINEAR_PEERS, set(losses) - set(NOT_PEERS)), strict=True):
            best = min(losses[peer] for peer in peers)
            ratios[rival].append((loss + offset) / (best + offset))
            case = f"{name}, {loss:.4g} against {best:.4g}"
            yield Target(f"{kind}, all sets", rival, None, True), case, ratios[rival][-1]
    for rival, values in ratios.items():
        target = Target("Loss, geometric mean", rival, None, True)
        yield target, f"{len(values)} sets", statistics.geometric_mean(values)

"""Calls lfm on NumPy arrays in place, makes data, and measures."""

import ctypes
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[Any]
BUILD = Path(os.environ.get("LFM_BENCH_BUILD", Path(__file__).parent.parent / "build" / "bench"))
THREADS = int(os.environ.get("OMP_NUM_THREADS", "2"))


def data_folder() -> Path:
    return Path(os.environ.get("LFM_DATA_DIR", ""))


class Array(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p)] + [
        (name, ctypes.c_ssize_t) for name in ("rows", "cols", "row_stride", "col_stride", "size")
    ]


def to_c(value: Matrix | int | float) -> object:
    if isinstance(value, np.ndarray):
        matrix = value[:, None] if value.ndim == 1 else value
        strides = (stride // matrix.itemsize for stride in matrix.strides)
        return Array(matrix.ctypes.data, *matrix.shape, *strides, matrix.itemsize)
    return ctypes.c_double(value) if isinstance(value, float) else ctypes.c_ssize_t(value)


def call(name: str, *arguments: Matrix | int | float, library: str = "entry_points") -> float:
    function = getattr(ctypes.CDLL(str(BUILD / "bench" / f"lib{library}.so")), name)
    function.restype = ctypes.c_double
    return float(function(*map(to_c, arguments)))


def seconds(
    work: Callable[..., object], *arguments: object, repeats: int = 5, pause: float = 0.15
) -> float:
    """The best of up to `repeats` runs, or of those that fit in two seconds."""
    time.sleep(pause)  # The other side's threads spin for a while after their last job.
    times: list[float] = []
    while len(times) < repeats and sum(times) < 2:
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def extra_bytes(work: Callable[[], object]) -> int:
    """How far `work` raises the resident memory of this process, at its peak."""

    def status(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS:")
    work()
    return status("VmHWM:") - before


def agree(ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance * max(abs(theirs), 1):
        raise AssertionError(f"lfm gives {ours} and the peer {theirs}")


@dataclass
class Model:
    loadings: Matrix
    noise: Matrix
    mean: Matrix
    alpha: Matrix

    @staticmethod
    def random(k: int, d: int, weak: bool = False) -> "Model":
        rng = np.random.default_rng([k, d])
        loadings = rng.standard_normal((k, d)) * (0.5 * 0.7 ** np.arange(d) if weak else 1)
        noise = rng.uniform(0.5, 2 if weak else 1.5, k)
        return Model(loadings, noise, rng.standard_normal(k), np.full(d, 0.5))

    def draw(self, n: int) -> Matrix:
        rng = np.random.default_rng(n)
        x = rng.standard_normal((n, len(self.noise)))
        x *= np.sqrt(self.noise)
        x += rng.standard_normal((n, len(self.alpha))) @ self.loadings.T
        x += self.mean
        return x

    def covariance(self) -> Matrix:
        """Var(z|x)."""
        precision = self.loadings.T @ (self.loadings / self.noise[:, None])
        return np.linalg.inv(np.eye(len(self.alpha)) + precision)

    def weights(self) -> Matrix:
        return np.asarray(self.loadings / self.noise[:, None] @ self.covariance())

    def hand_over(self, dtype: Any = np.float64) -> None:  # noqa: ANN401
        parts = (self.loadings, self.noise, self.mean, self.alpha)
        call("set_model", *(part.astype(dtype, copy=False) for part in parts))


def layouts(x: Matrix, same_bytes: bool = False) -> Iterator[tuple[str, Matrix]]:
    """Both storage orders in both precisions; float has twice the rows if `same_bytes`."""
    narrow = x.astype(np.float32)
    for values in (x, np.vstack([narrow, narrow]) if same_bytes else narrow):
        name = f"{values.shape[0]} x {values.shape[1]} {values.dtype}"
        yield f"{name} by rows", values
        yield f"{name} by columns", np.asfortranarray(values)


def with_missing(x: Matrix, share: float) -> Matrix:
    incomplete = x.copy(order="K")
    flat = incomplete.ravel(order="K")
    flat[np.random.default_rng(1).integers(0, flat.size, int(share * flat.size))] = np.nan
    return incomplete


@dataclass(frozen=True)
class Target:
    """A line of the table. The figure should be at least `bound`, or at most if `is_cost`.

    It is a ratio to what it is `against`, or else a measure in `unit`.
    """

    work: str
    against: str
    bound: float | None
    is_cost: bool = False
    unit: str = ""


Results = Iterator[tuple[Target, str, float]]

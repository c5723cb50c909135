"""Runs one peer on the arrays in the working directory, saves its result, and prints its seconds a sample."""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Does the work, and returns its result. Only this part is timed.
Work = Callable[[], Any]

FORGETTING, DELTA = 0.9999, 0.01


def load(name: str) -> Array:
    array: Array = np.load(f"{name}.npy")
    return array


def settings() -> tuple[int, int, float]:
    taps, block, step = load("settings")
    return int(taps), int(block), float(step)


def adafilt() -> Work:
    library = import_module("adafilt")
    x, d, path = load("x"), load("d"), load("path").transpose(2, 0, 1)
    taps, block, step = settings()
    mics, sources = path.shape[1:]
    lms = library.MultiChannelBlockLMS(
        sources, x.shape[1], mics, taps, block, step, normalized=False
    )
    plant = library.FIRFilter(path, "nlm,nm->nl")
    estimate = library.FIRFilter(path, "nlm,nk->nlmk")
    ahead = 2048  # filtering the references this far ahead is its fastest way

    def work() -> Any:
        for start in range(0, len(x), block):
            if start % ahead == 0:
                filtered = estimate(x[start : start + ahead])
            error = d[start : start + block] - plant(lms.filt(x[start : start + block]))
            lms._ebuff[:] = 0  # it would otherwise learn from each error several times
            lms.adapt(filtered[start % ahead :][:block], error)
        return lms.w.transpose(1, 2, 0)

    return work


def padasip(kind: str) -> Work:
    filters = import_module("padasip").filters
    taps, _, step = settings()
    rows = np.lib.stride_tricks.sliding_window_view(np.pad(load("x")[:, 0], (taps - 1, 0)), taps)[
        :, ::-1
    ].copy()
    d = load("d")[:, 0]
    if kind == "nlms":
        peer = filters.FilterNLMS(taps, mu=step, eps=1e-12, w="zeros")
    else:
        peer = filters.FilterRLS(taps, mu=FORGETTING, eps=DELTA, w="zeros")

    def work() -> Any:
        peer.run(d, rows)
        return peer.w

    return work


def pyroomacoustics() -> Work:
    peer = import_module("pyroomacoustics").adaptive.RLS(
        settings()[0], FORGETTING, DELTA, np.float32
    )
    samples = list(zip(load("x")[:, 0].tolist(), load("d")[:, 0].tolist(), strict=True))

    def work() -> Any:
        for x, d in samples:
            peer.update(x, d)
        return peer.w

    return work


def anfis_toolbox() -> Work:
    """Ten epochs of its hybrid trainer, without the estimator around it. The result is the first one's mean e²."""
    x, d = load("x"), load("d")
    bell = import_module("anfis_toolbox.membership").BellMF
    inputs = {
        f"x{i}": [bell(np.ptp(column) / 2, 2, centre) for centre in (column.min(), column.max())]
        for i, column in enumerate(x.T)
    }
    model = import_module("anfis_toolbox.model").TSKANFIS(inputs)
    trainer = import_module("anfis_toolbox.optim.hybrid").HybridTrainer()
    return lambda: [trainer.train_step(model, x, d, None)[0] for _ in range(10)][:1]


def reader(extension: str) -> Work:
    name = f"signal.{extension}"
    load_mat, read_audio = import_module("scipy.io").loadmat, import_module("soundfile").read
    readers: dict[str, Work] = {
        "csv": lambda: np.loadtxt(name, delimiter=",", skiprows=1),
        "npy": lambda: np.load(name),
        "mat": lambda: load_mat(name)["signal"],
        "wav": lambda: read_audio(name)[0],
    }
    return readers[extension]


def main() -> None:
    peers: dict[str, Callable[..., Work]] = {
        peer.__name__: peer for peer in (adafilt, padasip, pyroomacoustics, anfis_toolbox, reader)
    }
    work = peers[sys.argv[1]](*sys.argv[2:])
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    np.save("result.npy", np.ascontiguousarray(result, np.float64))
    print(seconds / len(load("x")))


if __name__ == "__main__":
    main()

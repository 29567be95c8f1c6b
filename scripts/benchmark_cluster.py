"""Time a sharded R2SVM on one and on two one-thread Dask workers, and project it to TIMIT's size.

The rows are generated, with as many classes as TIMIT has states, and every fit makes the same
number of iterations. The workers, the scheduler and this client all run on this machine.
"""

import argparse
import os
import pickle
import time
import warnings
from dataclasses import dataclass, replace
from functools import partial
from unittest.mock import patch

import cloudpickle
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from r2mkl import R2SVMClassifier
from r2mkl.solvers import linear_svm
from r2mkl.solvers.shards import Deal

N_CLASSES, N_CHUNKS = 183, 4
TIMIT_ROWS, TIMIT_WIDTH = 1_094_864, 16_000
LINK_BYTES_PER_SECOND = 10e9 / 8


@dataclass
class Tally:
    """Running totals. `work` is the slowest worker's seconds, and `waited` the client's."""

    clock: float = 0.0
    waited: float = 0.0
    work: float = 0.0
    trips: float = 0.0
    bytes_per_worker: float = 0.0


def timed_call(function, shard):
    start = time.perf_counter()
    return function(shard), time.perf_counter() - start


class Meter:
    """Notes the totals at the start of each iteration, where the line search begins."""

    def __init__(self):
        self.tally, self.marks = Tally(), []
        self._run, self._line_search = Deal.run, linear_svm._line_search

    def run(self, deal, function):
        start = time.perf_counter()
        results, seconds = zip(*self._run(deal, partial(timed_call, function)), strict=True)
        self.tally.waited += time.perf_counter() - start
        self.tally.work += max(seconds)
        self.tally.trips += 1
        self.tally.bytes_per_worker += len(cloudpickle.dumps(function))
        self.tally.bytes_per_worker += len(pickle.dumps(results[0]))
        return list(results)

    def line_search(self, *arguments):
        self.marks.append(replace(self.tally, clock=time.perf_counter()))
        return self._line_search(*arguments)

    def per_iteration(self):
        """The median leaves out the few intervals in which a layer is set up."""
        totals = [list(vars(mark).values()) for mark in self.marks]
        return Tally(*np.median(np.diff(totals, axis=0), axis=0))


def generated_rows(labels, width):
    centres = 0.1 * np.random.default_rng(0).standard_normal((N_CLASSES, width), np.float32)
    noise = np.random.default_rng(labels).standard_normal((len(labels), width), np.float32)
    return centres[labels] + noise


def measure(n_workers, options):
    """Return the seconds of a fit, an iteration's tally, and the seconds of an empty round trip."""
    y = np.random.default_rng(0).permutation(options.rows) % N_CLASSES
    labels = da.from_array(y, -(-options.rows // N_CHUNKS))
    chunks, meta = (labels.chunks[0], (options.width,)), np.empty((0, 0), np.float32)
    X = labels.map_blocks(generated_rows, options.width, new_axis=1, chunks=chunks, meta=meta)
    model = R2SVMClassifier(2, C=0.002, random_state=0, tol=1e-12, max_iter=options.iterations)
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=n_workers, **local) as cluster, Client(cluster):
        wait(X := X.persist())
        warm_up(model)
        meter, start = Meter(), time.perf_counter()
        with (
            patch.object(Deal, "run", lambda deal, function: meter.run(deal, function)),
            patch.object(linear_svm, "_line_search", meter.line_search),
        ):
            model.fit(X, y)
        return time.perf_counter() - start, meter.per_iteration(), empty_trip_seconds(X)


def warm_up(model):
    """Have every worker import and compile what it will need."""
    y = np.arange(4 * N_CLASSES) % N_CLASSES
    X = da.from_array(generated_rows(y, 64), (N_CLASSES, -1))
    R2SVMClassifier(**model.get_params() | {"max_iter": 2}).fit(X, y)


def empty_trip_seconds(X, repeats=20):
    deal = Deal(X, [], lambda n_rows: [])
    start = time.perf_counter()
    for _ in range(repeats):
        deal.run(id)
    return (time.perf_counter() - start) / repeats


def project(iteration, empty_trip, options):
    """Scale two workers' iteration: their work by the size of the matrix, the rest by its width."""
    wider = TIMIT_WIDTH / options.width
    core_seconds = 2 * iteration.work * wider * TIMIT_ROWS / options.rows
    client = (iteration.clock - iteration.waited) * wider
    sent = iteration.bytes_per_worker * wider
    print(f"\nPROJECTION, not measured: one iteration on {TIMIT_ROWS:,} x {TIMIT_WIDTH:,} (TIMIT,")
    print("8,000 codes) held in the workers' memory. All traffic crosses the scheduler's 10 Gb/s")
    print("link twice, and scheduling takes as long for each worker as an empty trip does for two.")
    print("workers  work (s)  traffic (s)  scheduling (s)  client (s)  total (s)  speed-up")
    for n_workers in (8, 64):
        parts = (
            core_seconds / n_workers,
            2 * n_workers * sent / LINK_BYTES_PER_SECOND,
            iteration.trips * empty_trip * n_workers / 2,
            client,
        )
        cells = "".join(
            f"{part:{size}.1f}" for part, size in zip(parts, (10, 13, 16, 12), strict=True)
        )
        print(f"{n_workers:7}{cells}{sum(parts):11.1f}{(core_seconds + client) / sum(parts):9.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=120_000)
    parser.add_argument("--width", type=int, default=2_000)
    parser.add_argument("--iterations", type=int, default=15, help="in each of two layers")
    options = parser.parse_args()
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(f"R2SVM, 2 layers, {options.rows:,} x {options.width:,}, {N_CLASSES} classes")
    fits = []
    for n_workers in (1, 2):
        with threadpool_limits(1):
            seconds, iteration, empty_trip = measure(n_workers, options)
        fits.append(seconds)
        print(
            f"{n_workers} worker(s): fit {seconds:.1f} s. An iteration: {iteration.clock:.3f} s, "
            f"of which workers {iteration.work:.3f} s and client "
            f"{iteration.clock - iteration.waited:.3f} s; {iteration.trips:.0f} round trips "
            f"({1e3 * empty_trip:.0f} ms if empty), "
            f"{iteration.bytes_per_worker / 1e6:.2f} MB a worker",
            flush=True,
        )
    print(f"Two workers against one: {fits[0] / fits[1]:.2f}x")
    project(iteration, empty_trip, options)


if __name__ == "__main__":
    main()

"""Train an SVM for every pair of classes and every C, from shared blocks of the kernel matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.elementwise import submatrix
from r2mkl.kernels.tiled import Subset, TiledKernel, map_at_most
from r2mkl.models.kernel_svm.memory_plan import Layout, Meeting
from r2mkl.rows.devices import Device
from r2mkl.solvers.kernel_svm.decomposition import solve_by_decomposition
from r2mkl.solvers.kernel_svm.smo import SVMProblem, SVMSolution, solve_svm


@dataclass(frozen=True)
class Machines:
    """The SVMs of all pairs at V values of C. Pairs are in the order of `np.triu_indices`.

    Attributes
    ----------
    coef
        Of shape (n, V, classes): a row's coefficient in the SVM against each other class.
    intercept, n_iter, converged
        Of shape (V, pairs).
    seconds
        Of shape (V,): the time for the kernel and for that value's SMO.
    """

    coef: Floats
    intercept: Floats
    n_iter: Ints
    converged: Array
    seconds: Floats


@dataclass(frozen=True)
class Trainer:
    """`rows` are sorted by class, and `weights` of shape (n,) are their factors on C."""

    kernel: TiledKernel
    rows: Subset
    weights: Floats
    layout: Layout
    values: Sequence[float]
    tol: float
    max_iter: int | None
    device: Device

    def train(self) -> Machines:
        layout, n_classes = self.layout, len(self.layout.edges) - 1
        shape = len(self.values), n_classes * (n_classes - 1) // 2
        machines = Machines(
            np.zeros((len(self.rows), len(self.values), n_classes)),
            np.zeros(shape),
            np.zeros(shape, int),
            np.zeros(shape, bool),
            np.zeros(len(self.values)),
        )
        self._hold_meetings(machines)
        for pair in layout.too_large:
            for stage in range(len(self.values)):
                machines.seconds[stage] += self._solve(machines, pair, None, stage)
        return machines

    def _hold_meetings(self, machines: Machines) -> None:
        layout, start = self.layout, perf_counter()
        kept = dict(
            zip(layout.kept, map_at_most(layout.n_lanes, self._block, layout.kept), strict=True)
        )
        machines.seconds[:] = perf_counter() - start
        # Each lane reuses one buffer, which spares it the page faults of a fresh matrix.
        most_rows = max((meeting.n_rows for meeting in layout.meetings), default=0)
        idle = [self._square(most_rows).reshape(-1) for _ in range(layout.n_lanes)]

        def hold(meeting: Meeting) -> Floats:
            buffer, n_rows = idle.pop(), meeting.n_rows
            try:
                return self._meet(machines, meeting, kept, buffer[: n_rows**2].reshape(n_rows, -1))
            finally:
                idle.append(buffer)

        for seconds in map_at_most(layout.n_lanes, hold, layout.meetings):
            machines.seconds[:] += seconds / layout.n_lanes

    def _meet(
        self, machines: Machines, meeting: Meeting, kept: dict[range, Floats], K: Floats
    ) -> Floats:
        """Fill `K`, solve the meeting's pairs, and return the seconds that each C needed."""
        start = perf_counter()
        self._fill(K, meeting, kept)
        seconds = np.full(len(self.values), perf_counter() - start)
        members, stages = self._members(meeting.bands), range(len(self.values))
        # Between two bands of small classes, threads would only wait for the interpreter.
        n_threads = self.layout.n_threads if len(meeting.pairs) == 1 else 1
        for pair in meeting.pairs:
            at = np.searchsorted(members, self._pair_members(pair))
            own = K if len(at) == len(K) else submatrix(K, at, at)
            seconds += map_at_most(n_threads, partial(self._solve, machines, pair, own), stages)
            del own  # before the next is made
        return seconds

    def _fill(self, K: Floats, meeting: Meeting, kept: dict[range, Floats]) -> None:
        rows = [self.rows[self.layout.span(band)] for band in meeting.bands]
        first, second = slice(len(rows[0])), slice(len(rows[0]), None)
        for band, own, place in zip(meeting.bands, rows, (first, second), strict=False):
            if band in kept:
                K[place, place] = kept[band]
            else:
                self.kernel.fill_within(K[place, place], own, self.device)
        if len(rows) == 2:
            self.kernel.fill_between(
                K[first, second], K[second, first], rows[0], rows[1], self.device
            )

    def _solve(
        self, machines: Machines, pair: tuple[int, int], K: Floats | None, stage: int
    ) -> float:
        """Store one SVM, found by decomposition if there is no `K`, and return its seconds."""
        start = perf_counter()
        (first, second), members = pair, self._pair_members(pair)
        positive = members >= self.layout.edges[second]
        problem = SVMProblem.classification(positive, self.values[stage] * self.weights[members])
        if K is None:
            solution = self._decompose(self.rows[members], problem)
        else:
            solution = solve_svm(K, problem, tol=self.tol, max_iter=self.max_iter)
        machines.coef[members, stage, np.where(positive, first, second)] = solution.coef
        n_classes = machines.coef.shape[2]
        place = stage, first * (2 * n_classes - first - 1) // 2 + second - first - 1
        machines.intercept[place] = solution.intercept
        machines.n_iter[place] = solution.n_iter
        machines.converged[place] = solution.converged
        return perf_counter() - start

    def _decompose(self, rows: Subset, problem: SVMProblem) -> SVMSolution:
        return solve_by_decomposition(
            lambda chosen: self._among(rows[chosen]),
            lambda chosen, weights: self.kernel.product(rows, rows[chosen], weights, self.device),
            problem,
            size=self.layout.working_set,
            tol=self.tol,
            max_iter=self.max_iter,
        )

    def _block(self, band: range) -> Floats:
        return self._among(self.rows[self.layout.span(band)])

    def _among(self, rows: Subset) -> Floats:
        return self.kernel.fill_within(self._square(len(rows)), rows, self.device)

    def _square(self, n_rows: int) -> Floats:
        return np.empty((n_rows, n_rows), self.rows.X.dtype)

    def _members(self, bands: Sequence[range]) -> Ints:
        spans = map(self.layout.span, bands)
        return np.concatenate([np.arange(span.start, span.stop) for span in spans])

    def _pair_members(self, pair: tuple[int, int]) -> Ints:
        return self._members([range(label, label + 1) for label in pair])

"""Train an SVM for every pair of classes and every C, from shared blocks of the kernel matrix."""

from collections.abc import Sequence
from functools import partial
from math import ceil, comb
from time import perf_counter

import numpy as np

from r2mkl.core.cost import Cost
from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.elementwise import submatrix
from r2mkl.kernels.tiled import Subset, map_at_most
from r2mkl.models.kernel_svm.memory_plan import Block, PairPlan, Resources, plan_pairs
from r2mkl.models.kernel_svm.prediction import PairwiseSVMs
from r2mkl.models.kernel_svm.training import Solutions, TiledSolver, TrainingSetup, training_cost
from r2mkl.solvers.kernel_svm.smo import SVMProblem


def train_pairs(training: TrainingSetup, order: Ints) -> tuple[Solutions, PairwiseSVMs]:
    """Train on the rows in this `order`, which sorts them by class.

    A row has a coefficient against each class. Pairs are in the order of `np.triu_indices`.
    """
    labels, rows = training.targets[order], Subset(training.X, order)
    with thread_team() as team:
        plan = plan_pairs(np.bincount(labels).tolist(), training.resources(team.size))
        solver = TiledSolver(training, plan)
        solutions = _PairTrainer(solver, plan, rows).train()
    used = solutions.support()
    return solutions, PairwiseSVMs(
        kernel=solver.kernel,
        support=rows[used],
        coef=solutions.coef[used],
        intercept=solutions.intercept,
        labels=labels[used],
    )


def pairs_cost(n_rows: int, n_classes: int, resources: Resources) -> Cost:
    """Estimate what `train_pairs` takes for one value of C, with classes of one size."""
    size = ceil(n_rows / n_classes)
    plan = plan_pairs([size] * n_classes, resources)

    def within(groups: Sequence[range]) -> int:
        return sum((size * len(group)) ** 2 for group in groups)

    n_entries = within(plan.cached)
    for block in plan.blocks:
        n_entries += block.n_rows**2 - within([g for g in block.groups if g in plan.cached])
    return training_cost(
        plan,
        resources,
        n_rows=n_rows,
        n_entries=n_entries / 2,
        svm_rows=2 * size,
        n_svms=comb(n_classes, 2),
        n_decomposed=len(plan.too_large),
    )


class _PairTrainer:
    """Carries out a `plan` on `rows`, which are sorted by class."""

    def __init__(self, solver: TiledSolver, plan: PairPlan, rows: Subset) -> None:
        self.solver, self.plan, self.rows, self.training = solver, plan, rows, solver.training
        self.n_classes, self.stages = len(plan.edges) - 1, range(len(self.training.Cs))
        self.solutions = Solutions.zeros(self.training, self.n_classes, comb(self.n_classes, 2))

    def train(self) -> Solutions:
        self._train_blocks()
        for pair in self.plan.too_large:
            self.solutions.seconds[:] += [self._solve(pair, None, stage) for stage in self.stages]
        return self.solutions

    def _train_blocks(self) -> None:
        plan, start = self.plan, perf_counter()
        own_rows = [self.rows[plan.span(group)] for group in plan.cached]
        matrices = map_at_most(plan.n_buffers, self.solver.matrix, own_rows)
        cache = dict(zip(plan.cached, matrices, strict=True))
        self.solutions.seconds[:] = perf_counter() - start
        # Reusing a buffer spares each block the page faults of a fresh matrix.
        most_rows = max((block.n_rows for block in plan.blocks), default=0)
        idle = [np.empty(most_rows**2, self.training.precision) for _ in range(plan.n_buffers)]

        def train_in_a_buffer(block: Block) -> Floats:
            buffer, n_rows = idle.pop(), block.n_rows
            try:
                return self._train_block(block, cache, buffer[: n_rows**2].reshape(n_rows, -1))
            finally:
                idle.append(buffer)

        for seconds in map_at_most(plan.n_buffers, train_in_a_buffer, plan.blocks):
            self.solutions.seconds[:] += seconds / plan.n_buffers

    def _train_block(self, block: Block, cache: dict[range, Floats], K: Floats) -> Floats:
        """Fill `K`, solve the block's pairs, and return the seconds that each C needed."""
        start = perf_counter()
        self._fill(K, block, cache)
        seconds = np.full(len(self.stages), perf_counter() - start)
        members = self._members(block.groups)
        # Between two groups of small classes, threads would only wait for the interpreter.
        n_threads = self.plan.n_threads if len(block.pairs) == 1 else 1
        for pair in block.pairs:
            at = np.searchsorted(members, self._pair_members(pair))
            own = K if len(at) == len(K) else submatrix(K, at, at)
            seconds += map_at_most(n_threads, partial(self._solve, pair, own), self.stages)
            del own  # before the next is made
        return seconds

    def _fill(self, K: Floats, block: Block, cache: dict[range, Floats]) -> None:
        kernel, device = self.solver.kernel, self.training.device
        rows = [self.rows[self.plan.span(group)] for group in block.groups]
        first, second = slice(len(rows[0])), slice(len(rows[0]), None)
        for group, own, place in zip(block.groups, rows, (first, second), strict=False):
            if group in cache:
                K[place, place] = cache[group]
            else:
                kernel.fill_within(K[place, place], own, device)
        if len(rows) == 2:
            kernel.fill_between(K[first, second], K[second, first], rows[0], rows[1], device)

    def _solve(self, pair: tuple[int, int], K: Floats | None, stage: int) -> float:
        """Store one SVM, found by decomposition if there is no `K`, and return its seconds."""
        start = perf_counter()
        (first, second), members = pair, self._pair_members(pair)
        rows, positive = self.rows[members], members >= self.plan.edges[second]
        bounds = self.training.Cs[stage] * self.training.weights[rows.indices]
        solution = self.solver.solve(SVMProblem.classification(positive, bounds), rows, K, stage)
        self.solutions.coef[members, stage, np.where(positive, first, second)] = solution.coef
        n_earlier = comb(self.n_classes, 2) - comb(self.n_classes - first, 2)
        self.solutions.record(stage, n_earlier + second - first - 1, solution)
        return perf_counter() - start

    def _members(self, groups: Sequence[range]) -> Ints:
        spans = map(self.plan.span, groups)
        return np.concatenate([np.arange(span.start, span.stop) for span in spans])

    def _pair_members(self, pair: tuple[int, int]) -> Ints:
        return self._members([range(label, label + 1) for label in pair])

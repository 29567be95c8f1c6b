"""One kernel ridge regression with a learnt kernel: how it is trained, and what it predicts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import DTypeLike

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.kernels.leave_out.experts import Expert, Regions, solve_experts
from r2mkl.kernels.leave_out.families import (
    ColumnWeights,
    MetricFamily,
    ViewWeights,
    WarpedKernel,
)
from r2mkl.kernels.leave_out.objective import LeaveOutObjective
from r2mkl.kernels.leave_out.radial import LaplaceProduct, Matern, RadialKernel
from r2mkl.kernels.leave_out.ridge import LeaveOutRidge, groups_by_size
from r2mkl.models.auto_mkl.coded_rows import CodedRows
from r2mkl.rows.lazy import tiles

KERNELS: tuple[RadialKernel, ...] = (LaplaceProduct(), Matern(order=3), Matern(order=1))

BLOCK_ROWS, MAX_LEARNING_ROWS = 320, 6400  # on which the kernel is learnt
MAX_EXACT_ROWS = 5000
REGION_ROWS, N_LANDMARKS = 2000, 800  # beyond that

_WIDE_COLUMNS, _WIDE_RATIO = 1500, 5
_MAX_STORED_VIEWS = 200
_SCREENED_COLUMNS = 40
_OPTIMISM_SHARE = 0.75  # of what the objective gained on its blocks, that all the rows inherit
_BATCH_ROWS = 512


@dataclass(frozen=True, kw_only=True)
class Member:
    """A fitted kernel ridge regression. It takes rows as positions (n, M) of all coded columns.

    Attributes
    ----------
    columns : ndarray
        The coded columns that it reads.
    centres : ndarray of shape (training rows, len(columns))
        The training rows' positions in those.
    experts : list of Expert
        One for each of the `regions`.
    """

    columns: Ints
    centres: Floats
    kernel: WarpedKernel
    regions: Regions
    experts: list[Expert]

    def scores(self, positions: Floats) -> Floats:
        """Predict the centred targets; return shape (n, c)."""
        points = self.points(positions, np.float64)
        scores = np.empty((len(points), self.experts[0].coef.shape[1]))
        regions = self.regions.locate(points)
        for region in np.unique(regions):
            expert, within = self.experts[region], np.flatnonzero(regions == region)
            Z = self.kernel.points(self.centres[expert.rows], np.float64)
            for rows in (within[part] for part in tiles(len(within), _BATCH_ROWS)):
                scores[rows] = (self.kernel.radial(points[rows], Z) + 1) @ expert.coef
        return scores

    def points(self, positions: Floats, dtype: DTypeLike) -> Floats:
        """Return the rows as its kernel takes them."""
        return self.kernel.points(positions.take(self.columns, axis=1), dtype)

    def regions_of(self, positions: Floats) -> Ints:
        """Return the number of each row's region, and so of its expert."""
        return self.regions.locate(self.points(positions, np.float64))


class Shuffles:
    """How the `scores` (n, c) of one of a member's experts change when rows swap some columns.

    It keeps the rows' distances, so that changing a column costs only that column.
    """

    def __init__(self, member: Member, positions: Floats, region: int = 0) -> None:
        expert = member.experts[region]
        self._columns, self._radial = member.columns, member.kernel.radial
        self._coef = expert.coef.astype(np.float32)
        self._X = member.points(positions, np.float32)
        self._Z = member.kernel.points(member.centres[expert.rows], np.float32)
        self._distances = self._radial.distances(self._X, self._Z)
        self._values = self._radial.profile(self._distances.copy())[0]
        self.scores = (self._values + 1) @ self._coef

    def changes(self, is_shuffled: Array, orders: Ints) -> Floats:
        """Return shape (k, n, c), as these coded columns take each of `orders` (k, n) of rows."""
        if not len(columns := np.flatnonzero(is_shuffled[self._columns])):
            return np.zeros((len(orders), *self.scores.shape))
        radial = self._radial
        shuffled = radial.shuffled_distances(self._X, self._Z, self._distances, columns, orders)
        return np.array([(radial.profile(D)[0] - self._values) @ self._coef for D in shuffled])


@dataclass(frozen=True, kw_only=True)
class LearntKernel:
    """A kernel and a ridge, and by how much learning them flattered the held-out loss."""

    kernel: WarpedKernel
    ridge: float
    optimism: float

    def fit(self, data: CodedRows) -> tuple[Member, Floats]:
        """Solve exactly. Also return the errors (n, c) on each group when it is left out."""
        X = self.kernel.points(data.positions, np.float32)
        noise, group_rows = self.ridge / data.weights, groups_by_size(data.groups)
        solved = LeaveOutRidge.solve(self.kernel.radial(X, X), noise, data.centred, group_rows)
        expert = Expert(rows=np.arange(len(data)), coef=solved.coef.astype(np.float64))
        member = self._member(data, Regions.whole(X.shape[1]), [expert])
        return member, solved.errors.astype(np.float64)

    def fit_by_regions(self, data: CodedRows) -> Member:
        """Solve approximately, in time that is linear in the rows."""
        X = self.kernel.points(data.positions, np.float32)
        regions, region_rows = Regions.cut(X, REGION_ROWS)
        noise, landmarks = self.ridge / data.weights, data.shuffled_rows()[:N_LANDMARKS]
        experts = solve_experts(self.kernel.radial, X, noise, data.centred, region_rows, landmarks)
        return self._member(data, regions, list(experts))

    def without_optimism(self, errors: Floats, data: CodedRows, rows: Ints) -> Floats:
        """Worsen the held-out `errors` of these rows by what learning the kernel gained on them.

        They move along the loss's gradient, which is the way that learning moved them, reversed.
        """
        gradient = data.loss(rows)(errors)[1]
        direction = gradient / data.effective_weights[rows, None]
        rise = _OPTIMISM_SHARE * self.optimism * len(rows) / len(data)
        length = rise / (np.vdot(gradient, direction) or np.inf)
        # That is a first-order step, so it is trusted only as far as doubling the errors.
        longest = np.linalg.norm(errors) / (np.linalg.norm(direction) or np.inf)
        return errors + min(length, longest) * direction

    def _member(self, data: CodedRows, regions: Regions, experts: list[Expert]) -> Member:
        return Member(
            columns=np.arange(len(data.sources)),
            centres=data.positions,
            kernel=self.kernel,
            regions=regions,
            experts=experts,
        )


def learn_kernel(radial: RadialKernel, data: CodedRows) -> LearntKernel:
    """Learn one of `KERNELS`. Each has its own blocks of rows, so that their errors differ."""
    return _minimise(data, KERNELS.index(radial), partial(_metric_family, radial, data))


def _minimise(
    data: CodedRows, salt: int, family_on: Callable[[list[Floats]], MetricFamily]
) -> LearntKernel:
    rows = data.shuffled_rows(salt)[:MAX_LEARNING_ROWS]
    family = family_on(np.array_split(data.positions[rows], ceil(len(rows) / BLOCK_ROWS)))
    best = LeaveOutObjective(
        family=family,
        loss=data.loss(rows),
        targets=data.centred[rows],
        weights=data.weights[rows],
        groups=data.groups[rows],
    ).minimise()
    kernel = family.kernel(best.parameters[1:])
    return LearntKernel(kernel=kernel, ridge=best.ridge, optimism=best.optimism)


def is_wide(n_rows: int, n_columns: int) -> bool:
    """Whether the columns are so many that the evidence hardly moves the weight of any one."""
    return n_columns > max(_WIDE_COLUMNS, _WIDE_RATIO * n_rows)


def _metric_family(radial: RadialKernel, data: CodedRows, blocks: list[Floats]) -> MetricFamily:
    """At the start all views weigh the same, and so do the table's columns within each."""
    _, firsts, owners = np.unique(data.sources, return_index=True, return_inverse=True)
    views = np.unique(data.views, return_inverse=True)[1]
    view_sizes = np.bincount(views[firsts])
    weights = 1 / (len(view_sizes) * view_sizes[views, None])
    steps = data.rank_steps if isinstance(radial, LaplaceProduct) else data.value_steps
    start = WarpedKernel(radial=radial, steps=steps * weights ** (1 / radial.power))
    if is_wide(len(data), len(firsts)) and len(view_sizes) <= _MAX_STORED_VIEWS:
        return ViewWeights(start=start, blocks=blocks, views=views)
    return ColumnWeights(start=start, blocks=blocks, views=views, owners=owners)


def fit_on_screened_columns(data: CodedRows) -> Member:
    """Fit a member to the few columns that look best, each weighted by its lead over the rest."""
    strengths = data.marginal_strengths()
    order = np.argsort(-strengths, kind="stable")
    columns = np.sort(order[:_SCREENED_COLUMNS])
    leads = strengths[columns] - strengths[order[_SCREENED_COLUMNS]]
    screened = data.on_columns(columns)
    steps = screened.rank_steps * (leads / (leads.sum() or 1.0))[:, None]
    # Chosen by these very rows, every column would look useful to the objective. So they stay tied.
    start, alike = WarpedKernel(radial=LaplaceProduct(), steps=steps), np.zeros_like(columns)
    learnt = _minimise(
        screened, 0, lambda blocks: ViewWeights(start=start, blocks=blocks, views=alike)
    )
    return replace(learnt.fit(screened)[0], columns=columns)

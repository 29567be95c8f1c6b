"""Several members, blended by their errors on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from r2mkl.core.threads import thread_team
from r2mkl.core.types import Floats, Ints
from r2mkl.kernels.leave_out.objective import SquaredLoss
from r2mkl.kernels.leave_out.radial import RadialKernel
from r2mkl.models.auto_mkl import members
from r2mkl.models.auto_mkl.coded_rows import CodedRows
from r2mkl.models.auto_mkl.members import Member, fit_on_screened_columns, learn_kernel

_N_FOLDS = 5
_ENOUGH_ROWS, _ENOUGH_GROUPS = 4000, 10  # to hold out, where the rows are too many to solve exactly
MAX_FOLD_ROWS = 20_000  # to train on in a fold: with more, its errors are hardly any smaller
_SCREENING_FROM = 200  # columns
# Scales of the priors on the logarithms of the members' shares and of their total. On wide tables
# members differ more, and a good one's scores may be far too small.
_BLEND_SCALES, _WIDE_BLEND_SCALES = (0.7, 0.0), (1.5, 1.5)


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """Predicts `mean` (c,) plus the members' scores, weighted by their `shares`."""

    mean: Floats
    members: list[Member]
    shares: Floats

    def predict(self, positions: Floats) -> Floats:
        """Return shape (n, c)."""
        with thread_team() as team:
            scores = team.map(lambda member: member.scores(positions), self.members)
        predictions = np.tile(self.mean, (len(positions), 1))
        for share, own in zip(self.shares, scores, strict=True):
            predictions += share * own
        return predictions


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """`predictions` (rows, c) for these `rows` of the training data, made without their groups."""

    rows: Ints
    predictions: Floats


def fit_ensemble(data: CodedRows) -> tuple[Ensemble, HeldOut]:
    """Fit every member, and blend them."""
    rows, jobs = _plan(data)
    if not data.n_sources:
        nothing = Ensemble(mean=data.mean, members=[], shares=np.empty(0))
        return nothing, HeldOut(rows=rows, predictions=nothing.predict(data.positions[rows]))
    with thread_team() as team:
        fitted, errors = zip(*team.map(lambda job: job(), jobs), strict=True)
    scores = data.centred[rows] - np.array(errors)
    scales = _WIDE_BLEND_SCALES if _has_many_columns(data) else _BLEND_SCALES
    shares = _blend_shares(scores, data.centred[rows], data.effective_weights[rows], *scales)
    predictions = data.mean + np.tensordot(shares, scores, axes=1)
    ensemble = Ensemble(mean=data.mean, members=list(fitted), shares=shares)
    return ensemble, HeldOut(rows=rows, predictions=predictions)


def _plan(data: CodedRows) -> tuple[Ints, list[Callable[[], tuple[Member, Floats]]]]:
    """Return the rows that are held out, and jobs that each give a member and its errors there."""
    if len(data) > members.MAX_EXACT_ROWS:
        folds = data.folds(max(_N_FOLDS, len(data) // _ENOUGH_ROWS))
        folds = folds[: ceil(_ENOUGH_GROUPS / len(np.unique(data.groups[folds[0]])))]
        jobs = [partial(_by_regions, radial, data, folds) for radial in members.KERNELS]
        return np.concatenate(folds), list(jobs)
    jobs = [partial(_exactly, radial, data) for radial in members.KERNELS]
    if _has_many_columns(data):
        jobs.append(partial(_screened, data))
    return np.arange(len(data)), list(jobs)


def _has_many_columns(data: CodedRows) -> bool:
    return data.n_sources > max(_SCREENING_FROM, len(data))


def _exactly(radial: RadialKernel, data: CodedRows) -> tuple[Member, Floats]:
    learnt = learn_kernel(radial, data)
    member, errors = learnt.fit(data)
    return member, learnt.without_optimism(errors, data, np.arange(len(data)))


def _by_regions(
    radial: RadialKernel, data: CodedRows, folds: Sequence[Ints]
) -> tuple[Member, Floats]:
    learnt = learn_kernel(radial, data)
    errors = _errors_on_folds(learnt.fit_by_regions, data, folds)
    honest = learnt.without_optimism(errors, data, np.concatenate(folds))
    return learnt.fit_by_regions(data), honest


def _screened(data: CodedRows) -> tuple[Member, Floats]:
    """A member for wide tables in which few columns matter. Each fold screens for itself."""
    errors = data.centred.copy()
    if folds := data.folds(_N_FOLDS):
        errors[np.concatenate(folds)] = _errors_on_folds(fit_on_screened_columns, data, folds)
    return fit_on_screened_columns(data), errors


def _errors_on_folds(
    fit: Callable[[CodedRows], Member], data: CodedRows, folds: Sequence[Ints]
) -> Floats:
    errors = []
    for rows in folds:
        rest = data.without(rows, MAX_FOLD_ROWS)
        errors.append(data.targets[rows] - rest.mean - fit(rest).scores(data.positions[rows]))
    return np.concatenate(errors)


def _blend_shares(
    scores: Floats, targets: Floats, weights: Floats, share_scale: float, total_scale: float
) -> Floats:
    """Fit `targets` (n, c) by positive multiples of the members' held-out `scores` (members, n, c).

    The prior is that the multiples are equal and sum to 1.
    """
    loss = SquaredLoss(weights)

    def unpack(point: Floats) -> Floats:
        return np.exp(total_scale * point[0]) * softmax(share_scale * point[1:])

    def objective(point: Floats) -> tuple[float, Floats]:
        shares = unpack(point)
        value, in_errors = loss(targets - np.tensordot(shares, scores, axes=1))
        in_logs = -shares * np.tensordot(scores, in_errors)
        in_total = in_logs.sum()
        in_shares = in_logs - in_total * shares / shares.sum()
        gradient = np.append(total_scale * in_total, share_scale * in_shares)
        return value + float(point @ point) / 2, gradient + point

    start = np.zeros(1 + len(scores))
    return unpack(minimize(objective, start, jac=True, bounds=[(-10, 10)] * len(start)).x)

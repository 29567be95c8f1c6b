"""The columns behind each prediction: what it loses when one takes typical values instead."""

import numpy as np

from r2mkl.core.threads import stop_if_abandoned, thread_team
from r2mkl.core.types import Array, Floats, Ints
from r2mkl.models.auto_mkl.coded_rows import CodedRows
from r2mkl.models.auto_mkl.ensemble import Ensemble
from r2mkl.models.auto_mkl.members import Member, Shuffles
from r2mkl.rows.lazy import tiles

_MAX_COLUMNS = 200
_N_STAND_INS = 16
_BATCH_ROWS = 128


def contributions(
    ensemble: Ensemble, data: CodedRows, positions: Floats, outputs: Ints, n_columns: int
) -> Floats:
    """Split each row's score for its target in `outputs` (n,) among the table's `n_columns`.

    A score is a prediction less the mean. If the columns' effects add up, so do their losses. What
    interactions leave over is shared among the columns by the sizes of their losses.
    """
    sources = data.strongest_sources(_MAX_COLUMNS)
    stand_ins = _stand_ins(data, sources)

    def of_member(member: Member) -> Floats:
        losses, regions = np.zeros((len(positions), n_columns)), member.regions_of(positions)
        for region in np.unique(regions):
            within = np.flatnonzero(regions == region)
            for rows in (within[part] for part in tiles(len(within), _BATCH_ROWS)):
                shuffles = Shuffles(member, np.vstack([positions[rows], stand_ins]), region)
                for source in sources:
                    losses[rows, source] = _loss(shuffles, data.sources == source, outputs[rows])
        return losses

    with thread_team() as team:
        by_member = team.map(of_member, ensemble.members)
    losses = np.zeros((len(positions), n_columns))
    for share, own in zip(ensemble.shares, by_member, strict=True):
        losses += share * own
    scores = (ensemble.predict(positions) - ensemble.mean)[np.arange(len(outputs)), outputs]
    sizes = np.abs(losses)
    totals = sizes.sum(axis=1, keepdims=True)
    portions = np.divide(sizes, totals, out=np.zeros_like(sizes), where=totals > 0)
    return losses + portions * (scores - losses.sum(axis=1))[:, None]


def _stand_ins(data: CodedRows, sources: list[int]) -> Floats:
    """Return a few rows in which each of `sources` runs evenly through its training values."""
    stand_ins = np.zeros((_N_STAND_INS, len(data.sources)), data.positions.dtype)
    ranks = ((np.arange(_N_STAND_INS) + 0.5) * len(data) / _N_STAND_INS).astype(np.intp)
    for source in sources:
        is_own = data.sources == source
        values = data.positions[:, is_own]
        stand_ins[:, is_own] = values[np.lexsort(values.T)[ranks]]
    return stand_ins


def _loss(shuffles: Shuffles, is_replaced: Array, outputs: Ints) -> Floats:
    """The mean fall of the first rows' scores as they take these columns from each stand-in."""
    stop_if_abandoned()
    n_rows = len(outputs)
    orders = np.tile(n_rows + np.arange(_N_STAND_INS)[:, None], n_rows + _N_STAND_INS)
    return -shuffles.changes(is_replaced, orders).mean(axis=0)[np.arange(n_rows), outputs]

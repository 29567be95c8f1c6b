"""L1-regularised logistic regression by proximal Newton steps on a growing working set."""

import numpy as np
from scipy.special import expit

from r2mkl.core.compiled import compiled
from r2mkl.core.threads import stop_if_abandoned
from r2mkl.core.types import Floats, Ints
from r2mkl.solvers.baselines.hyperplane import Hyperplane

_TOLERANCE = 1e-5
_MIN_NEWCOMERS = 20
_SWEEPS = 20
_MAX_ALTERNATIONS = 50
_MAX_HALVINGS = 40


def solve_l1_logistic(X: Floats, y: Floats, C: float, max_iter: int) -> Hyperplane:
    """Minimise |w|_1 + C sum(log(1 + exp(-y (X w + b)))). `X` is (n, M); `y` (n,) is -1 or +1."""
    mean = X.mean(axis=0)
    X = X - mean
    w, b = np.zeros(X.shape[1]), float(np.log(np.mean(y > 0) / np.mean(y < 0)))
    n_iter = 0
    while True:
        stop_if_abandoned()
        scores = X @ w + b
        misfit = expit(-y * scores)
        slopes = -C * y * misfit
        violations = _violations(w, slopes @ X)
        worst = max(violations.max(), abs(slopes.sum()))
        if worst <= _TOLERANCE or n_iter == max_iter:
            return Hyperplane(w, float(b - mean @ w), n_iter, bool(worst <= _TOLERANCE))
        working = _working_set(w, violations)
        columns, start = X[:, working], w[working]
        curvatures = C * np.maximum(misfit * (1 - misfit), 1e-12)
        move, shift = _newton_move(columns, start, slopes, curvatures, 0.1 * worst)
        step = _backtrack(y * scores, y * (columns @ move + shift), start, move, C)
        w[working] += step * move
        b += step * shift
        n_iter += 1


def _violations(w: Floats, gradient: Floats) -> Floats:
    """Each weight's distance from having zero as a subgradient."""
    return np.where(w, np.abs(gradient + np.sign(w)), np.maximum(np.abs(gradient) - 1, 0))


def _working_set(w: Floats, violations: Floats) -> Ints:
    """The weights in use, and as many again of those that most want to be."""
    used = np.flatnonzero(w)
    waiting = np.flatnonzero((w == 0) & (violations > 0))
    keenest = np.argsort(-violations[waiting], kind="stable")[: max(len(used), _MIN_NEWCOMERS)]
    return np.union1d(used, waiting[keenest])


def _newton_move(
    X: Floats, w: Floats, slopes: Floats, curvatures: Floats, tolerance: float
) -> tuple[Floats, float]:
    """Minimise |w|_1 plus the loss's quadratic model; return the changes in `w` and `b`."""
    # Centring with the curvatures as weights uncouples the intercept.
    centre = curvatures @ X / curvatures.sum()
    centred = X - centre
    scaled = centred * np.sqrt(curvatures)[:, None]
    move = _solve_lasso(scaled.T @ scaled, slopes @ centred, w.copy(), tolerance) - w
    return move, -slopes.sum() / curvatures.sum() - centre @ move


def _solve_lasso(hessian: Floats, gradient: Floats, w: Floats, tolerance: float) -> Floats:
    """Minimise |w|_1 plus a quadratic with `gradient` at `w`. Overwrites both.

    Coordinate descent finds the signs quickly but crawls where features are correlated, so it
    alternates with the exact minimum for the signs found, as far as they hold.
    """
    for _ in range(_MAX_ALTERNATIONS):
        if _coordinate_descent(hessian, gradient, w, tolerance):
            break
        used = np.flatnonzero(w)
        rows = hessian[used]
        block = rows[:, used]
        np.fill_diagonal(block, block.diagonal() * (1 + 1e-10))  # columns may be repeated
        move = -np.linalg.solve(block, gradient[used] + np.sign(w[used]))
        move /= np.max(-move / w[used], initial=1)
        w[used] += move
        gradient += move @ rows
    return w


@compiled()
def _coordinate_descent(hessian: Floats, gradient: Floats, w: Floats, tolerance: float) -> bool:
    """Make a few sweeps in place, and say whether they met the tolerance."""
    for _ in range(_SWEEPS):
        worst = 0.0
        for j in range(len(w)):
            pull = hessian[j, j] * w[j] - gradient[j]
            best = (pull - np.sign(pull)) / hessian[j, j] if abs(pull) > 1 else 0.0
            change = best - w[j]
            if change != 0:
                w[j] = best
                worst = max(worst, abs(change) * hessian[j, j])
                for k in range(len(w)):
                    gradient[k] += change * hessian[j, k]
        if worst <= tolerance:
            return True
    return False


def _backtrack(margins: Floats, margin_move: Floats, w: Floats, move: Floats, C: float) -> float:
    """Halve the step until the objective no longer rises, to within rounding."""

    def objective(step: float) -> float:
        loss = np.logaddexp(0, -margins - step * margin_move).sum()
        return np.abs(w + step * move).sum() + C * loss

    ceiling = objective(0) * (1 + 1e-14)
    steps = (0.5**halvings for halvings in range(_MAX_HALVINGS))
    return next((step for step in steps if objective(step) <= ceiling), 0.0)

"""The squared-hinge SVM by a plain Newton method in float64, as independent truth."""

import numpy as np


def objective(X, signs, C, coef, intercept):
    """Centring first keeps the digits that large offsets would cost."""
    mean = X.mean(axis=0)
    slack = np.maximum(0, 1 - signs * ((X - mean) @ coef + (intercept + mean @ coef)))
    return coef @ coef / 2 + C * slack @ slack


def optimum(X, signs, C):
    """Each step solves ridge regression on the active rows by QR, with columns of unit length."""
    X = np.column_stack([X - X.mean(axis=0), np.ones(len(X))])
    ridge, w = np.diag(np.append(np.ones(X.shape[1] - 1), 0)), np.zeros(X.shape[1])

    def value(w):
        slack = np.maximum(0, 1 - signs * (X @ w))
        return w[:-1] @ w[:-1] / 2 + C * slack @ slack

    for _ in range(300):
        active = signs * (X @ w) < 1
        A = np.vstack([np.sqrt(2 * C) * X[active], ridge])
        target = np.append(np.sqrt(2 * C) * signs[active], np.zeros(len(w)))
        lengths = np.linalg.norm(A, axis=0) + 1e-300
        direction = np.linalg.lstsq(A / lengths, target, rcond=1e-15)[0] / lengths - w
        best = min((w + step * direction for step in 0.7 ** np.arange(60)), key=value)
        if value(best) >= value(w) * (1 - 1e-11):
            break
        w = best
    return value(w)

"""What every layer shares: errors, parameter checks, threads, progress and `files`.

Start at `estimator` and `capabilities`, which declare an estimator. It imports no other layer.
"""

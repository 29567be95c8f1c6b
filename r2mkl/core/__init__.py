"""What every layer shares: errors, parameter checks, threads, progress and files.

Start at `estimator`, which says how an estimator is declared. It imports nothing else of r2mkl.
"""

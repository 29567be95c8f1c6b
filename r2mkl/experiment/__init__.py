"""The runner. A run goes through `config`, `plan`, `tasks` and `results`, in that order.

Start at `run`, or at `fit` for a model to save. Both tune (`plan/tuning`) through `execute`, which
has `workers` carry out the tasks whose keys (`cache/keys`) the cache lacks. `presets` writes the
configs of `compare`, and `cohort`, `permutation`, `importances` and `panels` add to a run's
results. It may import `persistence` and the layers below.
"""

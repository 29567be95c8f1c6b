"""Importances: one model on all training rows, which measures them on rows that it holds out."""

from dataclasses import replace

from r2mkl.core.capabilities import capabilities_of
from r2mkl.experiment.cache.store import Cache, Entry
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.plan.planner import Plan, make_plan
from r2mkl.experiment.plan.splits import final_split
from r2mkl.experiment.tasks.importances import MeasureImportances
from r2mkl.experiment.tasks.train import Predict
from r2mkl.experiment.workers.local import Workers

_FITS = 6  # about as long as the measurement takes


def measure_importances(plan: Plan, cache: Cache, workers: Workers) -> dict[str, Entry]:
    """Return the entry of each classifier that offers importances, unless its task failed."""
    names = {job.name for job in plan.jobs if capabilities_of(job.estimator).importances}
    config = plan.config.training_only(names)
    on_all_rows = make_plan(config, lambda _: plan.datasets[0], final_split)
    executor = Executor.of(on_all_rows, cache, workers, quiet=True)
    tasks = {job.name: _task(choice.training) for job, choice in executor.tune(on_all_rows.jobs)}
    executor.ensure("measuring importances", tasks.values())
    return {
        name: {key: array for key, array in executor.entry_of(task).items() if key != "warnings"}
        for name, task in tasks.items()
        if not executor.error_of([task])
    }


def _task(training: Predict) -> MeasureImportances:
    return MeasureImportances(
        label=f"importances of {training.label}",
        needs=training.needs,
        cost=replace(training.cost, flops=_FITS * training.cost.flops),
        estimator=training.estimator,
        selection=training.selection,
        path=training.path,
        groups=training.groups,
        labelled=training.labelled,
    )

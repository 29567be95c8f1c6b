"""The run record: what someone needs in order to judge or repeat a result."""

import platform
from datetime import UTC, datetime
from typing import Any

import joblib
import psutil
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_info

from r2mkl import __version__
from r2mkl.core.memory import peak_memory
from r2mkl.core.plugins import allowed_plugins, library_versions
from r2mkl.experiment.cache.keys import numerical_versions
from r2mkl.experiment.config.python_objects import as_text
from r2mkl.experiment.plan.planner import Plan
from r2mkl.experiment.results.files import FORMAT_VERSION
from r2mkl.experiment.results.folder import config_digest


def describe_run(plan: Plan, seconds: float, n_computed: int) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "config_digest": config_digest(as_text(plan.config.model_dump())),
        "axes": plan.axes,
        "foldings": plan.foldings,
        "metrics": plan.metrics,
        "seconds": round(seconds, 1),
        "tasks_computed": n_computed,
        "peak_memory_gb": round(peak_memory() / 1e9, 2),
        "versions": {"r2mkl": __version__, "python": platform.python_version()}
        | numerical_versions()
        | _outside_versions(plan),
        "plugins": {name: own for each in allowed_plugins() for name, own in each.digests.items()},
        "hardware": hardware(),
        "data": [
            {
                "name": loaded.name,
                "shape": loaded.data.X.shape,
                "fingerprint": loaded.fingerprint,
                "caveat": loaded.data.caveat,
                "warnings": list(loaded.warnings),
                "views": {name: len(own) for name, own in loaded.data.layout.views.items()},
                "subset": loaded.data.subset,
                "grouped_by": loaded.grouped_by,
                "n_repeats": loaded.n_repeats,
                "n_copies": loaded.n_copies,
            }
            for loaded in plan.datasets
        ],
    }


def _outside_versions(plan: Plan) -> dict[str, str]:
    """Return the versions of the libraries that plugins and other outside estimators bring in."""
    estimators = [each for job in plan.jobs for each in (job.estimator, *job.features.steps)]
    modules = {type(each).__module__.partition(".")[0] for each in estimators}
    modules = modules.union(*(plugin.libraries for plugin in allowed_plugins()))
    return library_versions(modules - {"r2mkl", "sklearn"})


def hardware() -> dict[str, Any]:
    libraries = [library for library in threadpool_info() if library["user_api"] == "blas"]
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": get_host_cpu_name(),  # what the loops are compiled for, which decides rounding
        "cores": joblib.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "blas": sorted({f"{lib['internal_api']} {lib['version']}" for lib in libraries}),
    }

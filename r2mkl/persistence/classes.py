"""The only classes that can be stored, and what is stored of their objects."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.registry import Registry
from r2mkl.features.registry import STEPS
from r2mkl.models.registry import CLASSIFIERS

State: TypeAlias = dict[str, Any]

# The names on the left are in users' files and never change. A class may move or be renamed.
_LISTED = {
    # Estimators and pipelines
    "Calibrator": "r2mkl.models.calibration:Calibrator",
    "PairwiseCalibrator": "r2mkl.models.kernel_svm.coupling:PairwiseCalibrator",
    "Model": "r2mkl.persistence.model:Model",
    "Layout": "r2mkl.core.layout:Layout",
    "Pipeline": "sklearn.pipeline:Pipeline",
    "ViewSelector": "r2mkl.features.views:ViewSelector",
    "Views": "r2mkl.features.views:Views",
    # Kernels, their families and regularisers
    "Candidate": "r2mkl.kernels.bank:Candidate",
    "ChiSquaredKernel": "r2mkl.kernels.base:ChiSquared",
    "ElasticNetRegularizer": "r2mkl.kernels.learning.regularizers:ElasticNet",
    "ExponentKernel": "r2mkl.kernels.base:_Exponent",
    "GramKernel": "r2mkl.kernels.gram:GramColumns",
    "L1Regularizer": "r2mkl.kernels.learning.regularizers:L1",
    "L2Regularizer": "r2mkl.kernels.learning.regularizers:L2",
    "LaplaceKernel": "r2mkl.kernels.base:Laplace",
    "LinearKernel": "r2mkl.kernels.base:Linear",
    "LogDetRegularizer": "r2mkl.kernels.learning.regularizers:LogDet",
    "LpRegularizer": "r2mkl.kernels.learning.regularizers:Lp",
    "PolynomialFamily": "r2mkl.kernels.learning.families:PolynomialOfSum",
    "PolynomialKernel": "r2mkl.kernels.base:Polynomial",
    "PrecomputedDistance": "r2mkl.kernels.precomputed:PrecomputedDistance",
    "PrecomputedKernel": "r2mkl.kernels.precomputed:PrecomputedKernel",
    "ProductFamily": "r2mkl.kernels.learning.families:Product",
    "RBFKernel": "r2mkl.kernels.base:RBF",
    "RescaledKernel": "r2mkl.kernels.base:Rescaled",
    "SigmoidKernel": "r2mkl.kernels.base:Sigmoid",
    "StoredMatrix": "r2mkl.kernels.precomputed:StoredMatrix",
    "SumFamily": "r2mkl.kernels.learning.families:Sum",
    "TiledKernel": "r2mkl.kernels.tiled:TiledKernel",
    # Parts of AutoMKL
    "AutoCategories": "r2mkl.models.auto_mkl.cells:Categories",
    "AutoColumnCoder": "r2mkl.models.auto_mkl.column_coder:ColumnCoder",
    "AutoEnsemble": "r2mkl.models.auto_mkl.ensemble:Ensemble",
    "AutoIntervals": "r2mkl.models.auto_mkl.uncertainty:Intervals",
    "AutoLink": "r2mkl.models.auto_mkl.uncertainty:Link",
    "AutoMember": "r2mkl.models.auto_mkl.members:Member",
    "AutoCodedRows": "r2mkl.models.auto_mkl.coded_rows:CodedRows",
    "Expert": "r2mkl.kernels.leave_out.experts:Expert",
    "Knots": "r2mkl.kernels.leave_out.warping:Knots",
    "LaplaceProductKernel": "r2mkl.kernels.leave_out.radial:LaplaceProduct",
    "MaternKernel": "r2mkl.kernels.leave_out.radial:Matern",
    "Regions": "r2mkl.kernels.leave_out.experts:Regions",
    "WarpedKernel": "r2mkl.kernels.leave_out.families:WarpedKernel",
    # Parts of fitted estimators
    "BoostingVote": "r2mkl.solvers.baselines.boosting:Vote",
    "PixelComparison": "r2mkl.solvers.baselines.comparisons:PixelComparison",
    "ColumnRescaling": "r2mkl.rows.rescaling:ColumnRescaling",
    "ConstantRule": "r2mkl.solvers.baselines.boosting:Constant",
    "DCNModule": "r2mkl.solvers.dcn.module:Module",
    "FeatureSVM": "r2mkl.models.baselines.feature_svm:FeatureSVM",
    "KernelExpansions": "r2mkl.models.kernel_svm.prediction:KernelExpansions",
    "LinearFit": "r2mkl.solvers.linear_svm.problem:LinearFit",
    "RowSubset": "r2mkl.kernels.tiled:Subset",
    "Stump": "r2mkl.solvers.baselines.stumps:Stump",
    "UnitScaling": "r2mkl.models.units:UnitScaling",
    "Voters": "r2mkl.models.kernel_svm.prediction:PairwiseSVMs",
    "WideStack": "r2mkl.solvers.r2svm.wide_stack:WideStack",
    "Wiring": "r2mkl.solvers.r2svm.stacking:Wiring",
}
# What a config can name is stored under its class's name. To rename one, list its old name above.
_REGISTERED = {
    location.partition(":")[2]: location
    for location in (*CLASSIFIERS.entries.values(), *STEPS.entries.values())
    if location not in _LISTED.values()
}
CLASSES = Registry("stored class", _REGISTERED | _LISTED)
_NAME_OF = {location: name for name, location in CLASSES.entries.items()}

# These serve only the training, and are large or differ between equal fits.
_LEFT_OUT = frozenset({"_metadata_request", "checkpoint", "layer_seconds_", "weight_history_"})


def location_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def stored_name(kind: type) -> str | None:
    """Return None for a class that is not listed, as no subclass of a listed one is."""
    return _NAME_OF.get(location_of(kind))


def state_of(instance: Any) -> State:
    kind = type(instance)
    match stored_name(kind):
        case "Pipeline":  # its other attributes are scikit-learn's to change
            return {"steps": list(instance.steps)}
        case "RowSubset" if len(instance) < instance.X.shape[0]:  # X may be all the training rows
            kept, indices = np.unique(instance.indices, return_inverse=True)
            return {"X": instance.X[kept], "indices": indices}
    return {
        name: value
        for name, value in sorted(vars(instance).items())
        if name not in _LEFT_OUT and not isinstance(getattr(kind, name, None), cached_property)
    }


def instance_of(name: str, state: State) -> Any:
    kind: Any = CLASSES[name]
    if name == "Pipeline":
        return kind(state["steps"])
    instance = object.__new__(kind)  # a constructor might read a file, as StoredMatrix's does
    vars(instance).update(state)
    return instance

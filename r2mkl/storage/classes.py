"""The only classes that can be stored, and what is stored of their objects."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from r2mkl.core.registry import Registry

State: TypeAlias = dict[str, Any]

# The names on the left are in users' files and never change. A class may move or be renamed.
CLASSES = Registry(
    "stored class",
    {
        # Estimators
        "ApproximateGMKLClassifier": (
            "r2mkl.models.kernel_learning.approximate:ApproximateGMKLClassifier"
        ),
        "BAHSICClassifier": "r2mkl.models.baselines.bahsic:BAHSICClassifier",
        "BoostingClassifier": "r2mkl.models.baselines.adaboost:BoostingClassifier",
        "Calibrator": "r2mkl.models.calibration:Calibrator",
        "DCNClassifier": "r2mkl.models.dcn:DCNClassifier",
        "FineTunedR2SVMClassifier": "r2mkl.models.fine_tuned:FineTunedR2SVMClassifier",
        "GMKLClassifier": "r2mkl.models.kernel_learning.gmkl:GMKLClassifier",
        "GMKLRegressor": "r2mkl.models.kernel_learning.gmkl:GMKLRegressor",
        "KernelSVMClassifier": "r2mkl.models.kernel_svm:KernelSVMClassifier",
        "L1LogisticClassifier": "r2mkl.models.baselines.l1_logistic:L1LogisticClassifier",
        "LPSVMClassifier": "r2mkl.models.baselines.lp_svm:LPSVMClassifier",
        "LinearSVMClassifier": "r2mkl.models.linear:LinearSVMClassifier",
        "MKLClassifier": "r2mkl.models.kernel_learning.mkl:MKLClassifier",
        "MKLRegressor": "r2mkl.models.kernel_learning.mkl:MKLRegressor",
        "MajorityClassifier": "r2mkl.models.baselines.constant:MajorityClassifier",
        "MeanRegressor": "r2mkl.models.baselines.constant:MeanRegressor",
        "Model": "r2mkl.storage.model:Model",
        "NearestNeighbourClassifier": "r2mkl.models.baselines.nearest:NearestNeighbourClassifier",
        "PixelComparisonClassifier": "r2mkl.models.baselines.baluja:PixelComparisonClassifier",
        "R2SVMClassifier": "r2mkl.models.r2svm:R2SVMClassifier",
        "SparseSVMClassifier": "r2mkl.models.baselines.sparse_svm:SparseSVMClassifier",
        "UniformGMKLClassifier": "r2mkl.models.kernel_learning.uniform:UniformGMKLClassifier",
        "UniformMKLClassifier": "r2mkl.models.kernel_learning.uniform:UniformMKLClassifier",
        # Pipelines and their steps
        "BagOfWords": "r2mkl.features.bag_of_words:BagOfWords",
        "CategoryEncoder": "r2mkl.features.tables:CategoryEncoder",
        "ConfoundRemover": "r2mkl.features.tables:ConfoundRemover",
        "Gist": "r2mkl.features.gist:Gist",
        "GreyImages": "r2mkl.features.grey:GreyImages",
        "HOG": "r2mkl.features.hog:HOG",
        "KernelFeatures": "r2mkl.features.tables:KernelFeatures",
        "Layout": "r2mkl.core.layout:Layout",
        "MFCC": "r2mkl.features.mfcc:MFCC",
        "MeanImputer": "r2mkl.features.tables:MeanImputer",
        "PatchCoder": "r2mkl.features.patches:PatchCoder",
        "Pipeline": "sklearn.pipeline:Pipeline",
        "RowStandardizer": "r2mkl.features.standardize_rows:RowStandardizer",
        "SquareRoot": "r2mkl.features.square_root:SquareRoot",
        "Standardizer": "r2mkl.features.standardize:Standardizer",
        "ThresholdCoder": "r2mkl.features.coding:ThresholdCoder",
        "Thumbnail": "r2mkl.features.thumbnail:Thumbnail",
        "ViewSelector": "r2mkl.features.views:ViewSelector",
        "Views": "r2mkl.features.views:Views",
        "WindowedPatchCoder": "r2mkl.features.patch_windows:WindowedPatchCoder",
        "ZCAWhitener": "r2mkl.features.whiten:ZCAWhitener",
        # Kernels, their families and regularisers
        "Candidate": "r2mkl.kernels.bank:Candidate",
        "ChiSquaredKernel": "r2mkl.kernels.base:ChiSquared",
        "ElasticNetRegularizer": "r2mkl.kernels.regularizers:ElasticNet",
        "ExponentKernel": "r2mkl.kernels.base:_Exponent",
        "L1Regularizer": "r2mkl.kernels.regularizers:L1",
        "L2Regularizer": "r2mkl.kernels.regularizers:L2",
        "LinearKernel": "r2mkl.kernels.base:Linear",
        "LogDetRegularizer": "r2mkl.kernels.regularizers:LogDet",
        "LpRegularizer": "r2mkl.kernels.regularizers:Lp",
        "PolynomialFamily": "r2mkl.kernels.families:PolynomialOfSum",
        "PolynomialKernel": "r2mkl.kernels.base:Polynomial",
        "PrecomputedDistance": "r2mkl.kernels.precomputed:PrecomputedDistance",
        "PrecomputedKernel": "r2mkl.kernels.precomputed:PrecomputedKernel",
        "ProductFamily": "r2mkl.kernels.families:Product",
        "RBFKernel": "r2mkl.kernels.base:RBF",
        "StoredMatrix": "r2mkl.kernels.precomputed:StoredMatrix",
        "SumFamily": "r2mkl.kernels.families:Sum",
        "TiledKernel": "r2mkl.kernels.tiled:TiledKernel",
        # Parts of fitted estimators
        "BoostingVote": "r2mkl.solvers.boosting:Vote",
        "PixelComparison": "r2mkl.solvers.comparisons:Comparison",
        "ConstantRule": "r2mkl.solvers.boosting:Constant",
        "DCNModule": "r2mkl.solvers.dcn_module:Module",
        "FeatureSVM": "r2mkl.models.baselines.feature_svm:FeatureSVM",
        "LinearFit": "r2mkl.solvers.linear_svm:LinearFit",
        "RowSubset": "r2mkl.kernels.tiled:Subset",
        "Stump": "r2mkl.solvers.stumps:Stump",
        "Voters": "r2mkl.models.one_vs_one.voting:Voters",
        "WideStack": "r2mkl.solvers.wide_stack:WideStack",
        "Wiring": "r2mkl.solvers.stacking:Wiring",
    },
)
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
        case "RowSubset" if len(instance) < len(instance.X):  # X may be all the training rows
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

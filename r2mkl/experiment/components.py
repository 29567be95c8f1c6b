"""The classifiers, pipeline steps and figures that a config can name."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from r2mkl.core.registry import Registry

CLASSIFIERS = Registry(
    "classifier type",
    {
        "adaboost": "r2mkl.models.baselines.adaboost:BoostingClassifier",
        "bahsic": "r2mkl.models.baselines.bahsic:BAHSICClassifier",
        "baluja": "r2mkl.models.baselines.baluja:PixelComparisonClassifier",
        "dcn": "r2mkl.models.dcn:DCNClassifier",
        "gmkl": "r2mkl.models.kernel_learning.gmkl:GMKLClassifier",
        "gmkl_approximate": "r2mkl.models.kernel_learning.approximate:ApproximateGMKLClassifier",
        "gmkl_regressor": "r2mkl.models.kernel_learning.gmkl:GMKLRegressor",
        "l1_logreg": "r2mkl.models.baselines.l1_logistic:L1LogisticClassifier",
        "linear": "r2mkl.models.linear:LinearSVMClassifier",
        "lp_svm": "r2mkl.models.baselines.lp_svm:LPSVMClassifier",
        "majority": "r2mkl.models.baselines.constant:MajorityClassifier",
        "mean": "r2mkl.models.baselines.constant:MeanRegressor",
        "mkl": "r2mkl.models.kernel_learning.mkl:MKLClassifier",
        "mkl_regressor": "r2mkl.models.kernel_learning.mkl:MKLRegressor",
        "nearest_neighbour": "r2mkl.models.baselines.nearest:NearestNeighbourClassifier",
        "r2svm": "r2mkl.models.r2svm:R2SVMClassifier",
        "r2svm_finetuned": "r2mkl.models.fine_tuned:FineTunedR2SVMClassifier",
        "rbf": "r2mkl.models.kernel_svm:KernelSVMClassifier",
        "sparse_svm": "r2mkl.models.baselines.sparse_svm:SparseSVMClassifier",
        "uniform_gmkl": "r2mkl.models.kernel_learning.uniform:UniformGMKLClassifier",
        "uniform_mkl": "r2mkl.models.kernel_learning.uniform:UniformMKLClassifier",
    },
)

STEPS = Registry(
    "pipeline step",
    {
        "bag_of_words": "r2mkl.features.bag_of_words:BagOfWords",
        "gist": "r2mkl.features.gist:Gist",
        "grey": "r2mkl.features.grey:GreyImages",
        "hog": "r2mkl.features.hog:HOG",
        "impute": "r2mkl.features.tables:MeanImputer",
        "kernel_features": "r2mkl.features.tables:KernelFeatures",
        "mfcc": "r2mkl.features.mfcc:MFCC",
        "one_hot": "r2mkl.features.tables:CategoryEncoder",
        "patch_coding": "r2mkl.features.patches:PatchCoder",
        "remove_confounds": "r2mkl.features.tables:ConfoundRemover",
        "square_root": "r2mkl.features.square_root:SquareRoot",
        "standardize": "r2mkl.features.standardize:Standardizer",
        "standardize_rows": "r2mkl.features.standardize_rows:RowStandardizer",
        "threshold_coding": "r2mkl.features.coding:ThresholdCoder",
        "thumbnail": "r2mkl.features.thumbnail:Thumbnail",
        "whiten": "r2mkl.features.whiten:ZCAWhitener",
        "windowed_patch_coding": "r2mkl.features.patch_windows:WindowedPatchCoder",
    },
)

Subject: TypeAlias = Literal["model", "pipeline", "predictions", "weights", "table"]

# What each figure looks into. For the first three, the function of its name in `probes` does that.
_SUBJECTS: dict[str, Subject] = {
    "boundaries": "model",
    "class_weight_maps": "weights",
    "codebook": "pipeline",
    "confusion": "predictions",
    "kernel_weights": "weights",
    "objective_surface": "model",
    "prediction_time": "table",
    "weight_maps": "weights",
}
FIGURES = Registry("figure", {name: f"r2mkl.experiment.probes:{name}" for name in _SUBJECTS})


def figures_of(subject: Subject, names: Iterable[str]) -> list[str]:
    return [name for name in names if _SUBJECTS.get(name) == subject]

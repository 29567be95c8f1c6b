"""The classifiers, pipeline steps and figures that a config can name."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from r2mkl.core.registry import Registry

CLASSIFIERS = Registry(
    "classifier type",
    {
        "adaboost": "r2mkl.models.baselines.adaboost:BoostingClassifier",
        "bahsic": "r2mkl.models.baselines.bahsic:BAHSICClassifier",
        "dcn": "r2mkl.models.dcn:DCNClassifier",
        "gmkl": "r2mkl.models.kernel_learning.gmkl:GMKLClassifier",
        "l1_logreg": "r2mkl.models.baselines.l1_logistic:L1LogisticClassifier",
        "linear": "r2mkl.models.linear:LinearSVMClassifier",
        "lp_svm": "r2mkl.models.baselines.lp_svm:LPSVMClassifier",
        "mkl": "r2mkl.models.kernel_learning.mkl:MKLClassifier",
        "nearest_neighbour": "r2mkl.models.baselines.nearest:NearestNeighbourClassifier",
        "r2svm": "r2mkl.models.r2svm:R2SVMClassifier",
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
        "grey": "r2mkl.features.grey:GreyImages",
        "hog": "r2mkl.features.hog:HOG",
        "mfcc": "r2mkl.features.mfcc:MFCC",
        "patch_coding": "r2mkl.features.patches:PatchCoder",
        "square_root": "r2mkl.features.square_root:SquareRoot",
        "standardize": "r2mkl.features.standardize:Standardizer",
        "threshold_coding": "r2mkl.features.coding:ThresholdCoder",
        "whiten": "r2mkl.features.whiten:ZCAWhitener",
    },
)

Subject: TypeAlias = Literal["model", "pipeline", "predictions"]

# What each figure looks into. Its probe is the function of that name in `probes`.
_SUBJECTS: dict[str, Subject] = {
    "boundaries": "model",
    "codebook": "pipeline",
    "confusion": "predictions",
    "objective_surface": "model",
}
FIGURES = Registry("figure", {name: f"r2mkl.experiment.probes:{name}" for name in _SUBJECTS})


def figures_of(subject: Subject, names: Iterable[str]) -> list[str]:
    return [name for name in names if _SUBJECTS.get(name) == subject]

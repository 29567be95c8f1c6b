"""The classifiers and pipeline steps that a config can name. Their keys are their parameters."""

from r2mkl.core.registry import Registry

CLASSIFIERS = Registry(
    "classifier type",
    {
        "linear": "r2mkl.models.linear:LinearSVMClassifier",
        "r2svm": "r2mkl.models.r2svm:R2SVMClassifier",
    },
)

STEPS = Registry(
    "pipeline step",
    {
        "patch_coding": "r2mkl.features.patches:PatchCoder",
        "standardize": "r2mkl.features.standardize:Standardizer",
        "threshold_coding": "r2mkl.features.coding:ThresholdCoder",
        "whiten": "r2mkl.features.whiten:ZCAWhitener",
    },
)

"""The pipeline steps by name. A line here lets configs use one, and files store it."""

from r2mkl.core.registry import Registry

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

"""The pipeline steps by name. A line here lets configs use one, and files store it."""

from r2mkl.core.registry import Registry

STEPS = Registry(
    "pipeline step",
    {
        "bag_of_words": "r2mkl.features.images.bag_of_words:BagOfWords",
        "gist": "r2mkl.features.images.gist:Gist",
        "grey": "r2mkl.features.images.grey:GreyImages",
        "hog": "r2mkl.features.images.hog:HOG",
        "impute": "r2mkl.features.table_steps:MeanImputer",
        "kernel_features": "r2mkl.features.table_steps:KernelFeatures",
        "mfcc": "r2mkl.features.speech.mfcc:MFCC",
        "one_hot": "r2mkl.features.table_steps:CategoryEncoder",
        "patch_coding": "r2mkl.features.images.patches:PatchCoder",
        "remove_confounds": "r2mkl.features.table_steps:ConfoundRemover",
        "row_coordinates": "r2mkl.features.row_coordinates:RowCoordinates",
        "scale_max_abs": "r2mkl.features.scale_max_abs:MaxAbsScaler",
        "square_root": "r2mkl.features.square_root:SquareRoot",
        "standardize": "r2mkl.features.standardize:Standardizer",
        "standardize_rows": "r2mkl.features.standardize_rows:RowStandardizer",
        "threshold_coding": "r2mkl.features.coding:ThresholdCoder",
        "thumbnail": "r2mkl.features.images.thumbnail:Thumbnail",
        "to_dense": "r2mkl.features.to_dense:ToDense",
        "whiten": "r2mkl.features.whiten:ZCAWhitener",
        "windowed_patch_coding": "r2mkl.features.images.patch_windows:WindowedPatchCoder",
    },
)

"""Random Recursive SVMs and multiple kernel learning for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from r2mkl.core.errors import InputError as InputError
    from r2mkl.experiment.final import fit_model as fit_model
    from r2mkl.features.bag_of_words import BagOfWords as BagOfWords
    from r2mkl.features.coding import ThresholdCoder as ThresholdCoder
    from r2mkl.features.frames import Frames as Frames
    from r2mkl.features.gist import Gist as Gist
    from r2mkl.features.grey import GreyImages as GreyImages
    from r2mkl.features.hog import HOG as HOG
    from r2mkl.features.mfcc import MFCC as MFCC
    from r2mkl.features.patch_windows import WindowedPatchCoder as WindowedPatchCoder
    from r2mkl.features.patches import PatchCoder as PatchCoder
    from r2mkl.features.square_root import SquareRoot as SquareRoot
    from r2mkl.features.standardize import Standardizer as Standardizer
    from r2mkl.features.standardize_rows import RowStandardizer as RowStandardizer
    from r2mkl.features.thumbnail import Thumbnail as Thumbnail
    from r2mkl.features.views import Views as Views
    from r2mkl.features.whiten import ZCAWhitener as ZCAWhitener
    from r2mkl.kernels.base import BaseKernel as BaseKernel
    from r2mkl.kernels.families import KernelFamily as KernelFamily
    from r2mkl.kernels.regularizers import Regularizer as Regularizer
    from r2mkl.models.baselines.adaboost import BoostingClassifier as BoostingClassifier
    from r2mkl.models.baselines.bahsic import BAHSICClassifier as BAHSICClassifier
    from r2mkl.models.baselines.baluja import PixelComparisonClassifier as PixelComparisonClassifier
    from r2mkl.models.baselines.l1_logistic import L1LogisticClassifier as L1LogisticClassifier
    from r2mkl.models.baselines.lp_svm import LPSVMClassifier as LPSVMClassifier
    from r2mkl.models.baselines.nearest import (
        NearestNeighbourClassifier as NearestNeighbourClassifier,
    )
    from r2mkl.models.baselines.sparse_svm import SparseSVMClassifier as SparseSVMClassifier
    from r2mkl.models.calibration import Calibrator as Calibrator
    from r2mkl.models.dcn import DCNClassifier as DCNClassifier
    from r2mkl.models.fine_tuned import FineTunedR2SVMClassifier as FineTunedR2SVMClassifier
    from r2mkl.models.kernel_learning.approximate import (
        ApproximateGMKLClassifier as ApproximateGMKLClassifier,
    )
    from r2mkl.models.kernel_learning.gmkl import GMKLClassifier as GMKLClassifier
    from r2mkl.models.kernel_learning.gmkl import GMKLRegressor as GMKLRegressor
    from r2mkl.models.kernel_learning.mkl import MKLClassifier as MKLClassifier
    from r2mkl.models.kernel_learning.mkl import MKLRegressor as MKLRegressor
    from r2mkl.models.kernel_learning.uniform import UniformGMKLClassifier as UniformGMKLClassifier
    from r2mkl.models.kernel_learning.uniform import UniformMKLClassifier as UniformMKLClassifier
    from r2mkl.models.kernel_svm import KernelSVMClassifier as KernelSVMClassifier
    from r2mkl.models.linear import LinearSVMClassifier as LinearSVMClassifier
    from r2mkl.models.r2svm import R2SVMClassifier as R2SVMClassifier
    from r2mkl.storage.model import Model as Model
    from r2mkl.storage.model_file import load_model as load_model
    from r2mkl.storage.model_file import save_model as save_model

__version__ = "0.1.0"

# Imported on first use, so that the command line starts without scikit-learn and numba.
_MODULE_OF = {
    "ApproximateGMKLClassifier": "models.kernel_learning.approximate",
    "BAHSICClassifier": "models.baselines.bahsic",
    "BagOfWords": "features.bag_of_words",
    "BaseKernel": "kernels.base",
    "BoostingClassifier": "models.baselines.adaboost",
    "Calibrator": "models.calibration",
    "DCNClassifier": "models.dcn",
    "FineTunedR2SVMClassifier": "models.fine_tuned",
    "Frames": "features.frames",
    "GMKLClassifier": "models.kernel_learning.gmkl",
    "GMKLRegressor": "models.kernel_learning.gmkl",
    "Gist": "features.gist",
    "GreyImages": "features.grey",
    "HOG": "features.hog",
    "InputError": "core.errors",
    "KernelFamily": "kernels.families",
    "KernelSVMClassifier": "models.kernel_svm",
    "L1LogisticClassifier": "models.baselines.l1_logistic",
    "LPSVMClassifier": "models.baselines.lp_svm",
    "LinearSVMClassifier": "models.linear",
    "MFCC": "features.mfcc",
    "MKLClassifier": "models.kernel_learning.mkl",
    "MKLRegressor": "models.kernel_learning.mkl",
    "Model": "storage.model",
    "NearestNeighbourClassifier": "models.baselines.nearest",
    "PatchCoder": "features.patches",
    "PixelComparisonClassifier": "models.baselines.baluja",
    "R2SVMClassifier": "models.r2svm",
    "Regularizer": "kernels.regularizers",
    "RowStandardizer": "features.standardize_rows",
    "SparseSVMClassifier": "models.baselines.sparse_svm",
    "SquareRoot": "features.square_root",
    "Standardizer": "features.standardize",
    "ThresholdCoder": "features.coding",
    "Thumbnail": "features.thumbnail",
    "UniformGMKLClassifier": "models.kernel_learning.uniform",
    "UniformMKLClassifier": "models.kernel_learning.uniform",
    "Views": "features.views",
    "WindowedPatchCoder": "features.patch_windows",
    "ZCAWhitener": "features.whiten",
    "fit_model": "experiment.final",
    "load_model": "storage.model_file",
    "save_model": "storage.model_file",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

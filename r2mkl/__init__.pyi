# The public names. Type checkers read this file, and so does `__init__.py`.

from .api.functions import compare as compare
from .api.functions import run as run
from .api.result import Result as Result
from .api.result import RunError as RunError
from .core.errors import InputError as InputError
from .experiment.fit import fit_model as fit_model
from .features.coding import ThresholdCoder as ThresholdCoder
from .features.images.bag_of_words import BagOfWords as BagOfWords
from .features.images.gist import Gist as Gist
from .features.images.grey import GreyImages as GreyImages
from .features.images.hog import HOG as HOG
from .features.images.patch_windows import WindowedPatchCoder as WindowedPatchCoder
from .features.images.patches import PatchCoder as PatchCoder
from .features.images.thumbnail import Thumbnail as Thumbnail
from .features.scale_max_abs import MaxAbsScaler as MaxAbsScaler
from .features.speech.frames import Frames as Frames
from .features.speech.mfcc import MFCC as MFCC
from .features.square_root import SquareRoot as SquareRoot
from .features.standardize import Standardizer as Standardizer
from .features.standardize_rows import RowStandardizer as RowStandardizer
from .features.views import Views as Views
from .features.whiten import ZCAWhitener as ZCAWhitener
from .kernels.base import BaseKernel as BaseKernel
from .kernels.learning.families import KernelFamily as KernelFamily
from .kernels.learning.regularizers import Regularizer as Regularizer
from .models.auto_mkl.estimators import AutoMKLClassifier as AutoMKLClassifier
from .models.auto_mkl.estimators import AutoMKLRegressor as AutoMKLRegressor
from .models.baselines.adaboost import BoostingClassifier as BoostingClassifier
from .models.baselines.bahsic import BAHSICClassifier as BAHSICClassifier
from .models.baselines.baluja import PixelComparisonClassifier as PixelComparisonClassifier
from .models.baselines.elastic_net import ElasticNetClassifier as ElasticNetClassifier
from .models.baselines.elastic_net import ElasticNetRegressor as ElasticNetRegressor
from .models.baselines.l1_logistic import L1LogisticClassifier as L1LogisticClassifier
from .models.baselines.lp_svm import LPSVMClassifier as LPSVMClassifier
from .models.baselines.nearest import NearestNeighbourClassifier as NearestNeighbourClassifier
from .models.baselines.sparse_svm import SparseSVMClassifier as SparseSVMClassifier
from .models.calibration import Calibrator as Calibrator
from .models.dcn import DCNClassifier as DCNClassifier
from .models.kernel_learning.approximate import (
    ApproximateGMKLClassifier as ApproximateGMKLClassifier,
)
from .models.kernel_learning.gmkl import GMKLClassifier as GMKLClassifier
from .models.kernel_learning.gmkl import GMKLRegressor as GMKLRegressor
from .models.kernel_learning.mkl import MKLClassifier as MKLClassifier
from .models.kernel_learning.mkl import MKLRegressor as MKLRegressor
from .models.kernel_learning.uniform import UniformGMKLClassifier as UniformGMKLClassifier
from .models.kernel_learning.uniform import UniformMKLClassifier as UniformMKLClassifier
from .models.kernel_ridge import KernelRidgeClassifier as KernelRidgeClassifier
from .models.kernel_svm.classifier import KernelSVMClassifier as KernelSVMClassifier
from .models.kernel_svm.regressor import KernelSVMRegressor as KernelSVMRegressor
from .models.linear import LinearSVMClassifier as LinearSVMClassifier
from .models.r2svm.classifier import R2SVMClassifier as R2SVMClassifier
from .models.r2svm.fine_tuned import FineTunedR2SVMClassifier as FineTunedR2SVMClassifier
from .models.r2svm.self_tuning import R2SVMClassifierCV as R2SVMClassifierCV
from .persistence.model import Model as Model
from .persistence.model_file import load_model as load_model
from .persistence.model_file import save_model as save_model

__version__: str

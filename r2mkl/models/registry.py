"""The classifiers and regressors by name. A line here lets configs use one, and files store it."""

from r2mkl.core.registry import Registry

CLASSIFIERS = Registry(
    "classifier type",
    {
        "adaboost": "r2mkl.models.baselines.adaboost:BoostingClassifier",
        "auto_mkl": "r2mkl.models.auto_mkl.estimators:AutoMKLClassifier",
        "auto_mkl_regressor": "r2mkl.models.auto_mkl.estimators:AutoMKLRegressor",
        "bahsic": "r2mkl.models.baselines.bahsic:BAHSICClassifier",
        "baluja": "r2mkl.models.baselines.baluja:PixelComparisonClassifier",
        "dcn": "r2mkl.models.dcn:DCNClassifier",
        "elastic_net": "r2mkl.models.baselines.elastic_net:ElasticNetClassifier",
        "elastic_net_regressor": "r2mkl.models.baselines.elastic_net:ElasticNetRegressor",
        "gmkl": "r2mkl.models.kernel_learning.gmkl:GMKLClassifier",
        "gmkl_approximate": "r2mkl.models.kernel_learning.approximate:ApproximateGMKLClassifier",
        "gmkl_regressor": "r2mkl.models.kernel_learning.gmkl:GMKLRegressor",
        "kernel_ridge": "r2mkl.models.kernel_ridge:KernelRidgeClassifier",
        "l1_logreg": "r2mkl.models.baselines.l1_logistic:L1LogisticClassifier",
        "linear": "r2mkl.models.linear:LinearSVMClassifier",
        "lp_svm": "r2mkl.models.baselines.lp_svm:LPSVMClassifier",
        "majority": "r2mkl.models.baselines.constant:MajorityClassifier",
        "mean": "r2mkl.models.baselines.constant:MeanRegressor",
        "mkl": "r2mkl.models.kernel_learning.mkl:MKLClassifier",
        "mkl_regressor": "r2mkl.models.kernel_learning.mkl:MKLRegressor",
        "nearest_neighbour": "r2mkl.models.baselines.nearest:NearestNeighbourClassifier",
        "r2svm": "r2mkl.models.r2svm.classifier:R2SVMClassifier",
        "r2svm_cv": "r2mkl.models.r2svm.self_tuning:R2SVMClassifierCV",
        "r2svm_finetuned": "r2mkl.models.r2svm.fine_tuned:FineTunedR2SVMClassifier",
        "rbf": "r2mkl.models.kernel_svm.classifier:KernelSVMClassifier",
        "rbf_regressor": "r2mkl.models.kernel_svm.regressor:KernelSVMRegressor",
        "sparse_svm": "r2mkl.models.baselines.sparse_svm:SparseSVMClassifier",
        "uniform_gmkl": "r2mkl.models.kernel_learning.uniform:UniformGMKLClassifier",
        "uniform_mkl": "r2mkl.models.kernel_learning.uniform:UniformMKLClassifier",
    },
)

"""Data sources by name.

A source is a function that returns a `Dataset`. The keys under `dataset` in a config are its
arguments. A source that can keep related rows together takes `groups`, the name of what relates
them, which a config sets as `evaluation.groups`.
"""

from r2mkl.core.registry import Registry

SOURCES = Registry(
    "data source",
    {
        "arctic": "r2mkl.datasets.speech.arctic:arctic",
        "audio": "r2mkl.datasets.speech.audio:audio",
        "breast_cancer": "r2mkl.datasets.bundled:breast_cancer",
        "caltech101": "r2mkl.datasets.caltech101:caltech101",
        "chars74k": "r2mkl.datasets.chars74k:chars74k",
        "cifar10": "r2mkl.datasets.cifar10:cifar10",
        "digits": "r2mkl.datasets.bundled:digits",
        "fairface": "r2mkl.datasets.faces:fairface",
        "feret": "r2mkl.datasets.faces:feret",
        "images": "r2mkl.datasets.image_folder:images",
        "ionosphere": "r2mkl.datasets.uci:ionosphere",
        "iris": "r2mkl.datasets.bundled:iris",
        "mfeat": "r2mkl.datasets.mfeat:mfeat",
        "moons": "r2mkl.datasets.synthetic:moons",
        "musk": "r2mkl.datasets.uci:musk",
        "npz": "r2mkl.datasets.npz:npz",
        "parkinsons": "r2mkl.datasets.uci:parkinsons",
        "sonar": "r2mkl.datasets.uci:sonar",
        "spirals": "r2mkl.datasets.synthetic:spirals",
        "table": "r2mkl.datasets.table:table",
        "timit": "r2mkl.datasets.speech.timit:timit",
        "torchvision": "r2mkl.datasets.torchvision_sets:torchvision",
        "wine": "r2mkl.datasets.bundled:wine",
        "wpbc": "r2mkl.datasets.uci:wpbc",
        "xor": "r2mkl.datasets.synthetic:xor",
    },
)

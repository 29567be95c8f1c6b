"""Data sources by name.

A source is a function that returns a `Dataset`. The keys under `dataset` in a config are its
arguments. A source that can keep related rows together takes `groups`, the name of what relates
them, which a config sets as `evaluation.groups`.
"""

from r2mkl.core.registry import Registry

SOURCES = Registry(
    "data source",
    {
        "arctic": "r2mkl.datasets.published.arctic:arctic",
        "audio": "r2mkl.datasets.speech.audio:audio",
        "breast_cancer": "r2mkl.datasets.published.bundled:breast_cancer",
        "caltech101": "r2mkl.datasets.published.caltech101:caltech101",
        "chars74k": "r2mkl.datasets.published.chars74k:chars74k",
        "cifar10": "r2mkl.datasets.published.cifar10:cifar10",
        "digits": "r2mkl.datasets.published.bundled:digits",
        "fairface": "r2mkl.datasets.published.faces:fairface",
        "feret": "r2mkl.datasets.published.faces:feret",
        "images": "r2mkl.datasets.images.folder:images",
        "ionosphere": "r2mkl.datasets.published.uci:ionosphere",
        "iris": "r2mkl.datasets.published.bundled:iris",
        "mfeat": "r2mkl.datasets.published.mfeat:mfeat",
        "moons": "r2mkl.datasets.published.synthetic:moons",
        "musk": "r2mkl.datasets.published.uci:musk",
        "npz": "r2mkl.datasets.npz:npz",
        "parkinsons": "r2mkl.datasets.published.uci:parkinsons",
        "sonar": "r2mkl.datasets.published.uci:sonar",
        "spirals": "r2mkl.datasets.published.synthetic:spirals",
        "table": "r2mkl.datasets.tables.load:table",
        "timit": "r2mkl.datasets.published.timit:timit",
        "torchvision": "r2mkl.datasets.published.torchvision_sets:torchvision",
        "wine": "r2mkl.datasets.published.bundled:wine",
        "wpbc": "r2mkl.datasets.published.uci:wpbc",
        "xor": "r2mkl.datasets.published.synthetic:xor",
    },
)

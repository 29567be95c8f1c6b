"""The classifiers and pipeline steps that a config can name."""

from r2mkl.features.registry import STEPS as STEPS
from r2mkl.models.registry import CLASSIFIERS as CLASSIFIERS

import inspect

import pytest
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator, clone
from sklearn.svm import SVC

from r2mkl.core.capabilities import Capabilities, capabilities_of, offers
from r2mkl.core.errors import InputError
from r2mkl.core.estimator import estimator_class
from r2mkl.core.parameters import Count, Positive, check_params


@offers(cost=True, path="depth")
@estimator_class(kw_only=True)
class Base(BaseEstimator):
    """A base.

    Parameters
    ----------
    depth : int
        The number of layers.

        A second paragraph.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The weights.

    Notes
    -----
    Only of the base.
    """

    depth: Count = 1


@offers(path=None, device=True)
@estimator_class(kw_only=True)
class Heir(Base):
    """An heir.

    Parameters
    ----------
    C, ridge : float
        A penalty.
    """

    depth: Count = 5
    C: Positive = 2.0
    ridge: Positive = 0.5


def test_a_docstring_inherits_its_entries_and_shows_its_own_defaults():
    parsed = NumpyDocString(Heir.__doc__)
    assert [tuple(entry) for entry in parsed["Parameters"]] == [
        ("depth", "int, default=5", ["The number of layers.", "", "A second paragraph."]),
        ("C", "float, default=2.0", ["A penalty."]),
        ("ridge", "float, default=0.5", ["A penalty."]),
    ]
    assert [entry.name for entry in parsed["Attributes"]] == ["coef_"]
    assert (parsed["Summary"], parsed["Notes"]) == (["An heir."], [])


def test_the_signature_is_plain_and_the_annotations_still_check():
    assert str(inspect.signature(Heir)) == "(*, depth=5, C=2.0, ridge=0.5)"
    with pytest.raises(InputError, match="depth must be"):
        check_params(clone(Heir(depth=0)))


def test_capabilities_add_to_those_of_the_bases():
    assert capabilities_of(Base) == Capabilities(cost=True, path="depth")
    assert capabilities_of(Heir()) == Capabilities(cost=True, device=True)
    assert capabilities_of(SVC()) == Capabilities()
    with pytest.raises(TypeError, match="devise"):
        offers(devise=True)

"""`help` describes every public name in full, and its examples run."""

import doctest
import inspect
import pydoc

import pytest
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator

import r2mkl

PUBLIC = {name: getattr(r2mkl, name) for name in r2mkl.__all__}
CALLED = [
    name
    for name, target in PUBLIC.items()
    if inspect.isfunction(target) or issubclass(target, BaseEstimator)
]


@pytest.mark.parametrize("name", CALLED)
def test_every_parameter_has_a_type_and_a_description(name):
    entries = NumpyDocString(inspect.getdoc(PUBLIC[name]))["Parameters"]
    described = {
        each.lstrip("*")
        for entry in entries
        if entry.desc and entry.type.partition(", default=")[0].strip()
        for each in entry.name.split(", ")
    }
    assert described == set(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", CALLED)
def test_every_attribute_has_a_type_and_a_description(name):
    entries = NumpyDocString(inspect.getdoc(PUBLIC[name]))["Attributes"]
    assert [entry.name for entry in entries if not (entry.type and entry.desc)] == []


@pytest.mark.parametrize("name", CALLED)
def test_help_shows_no_annotation_internals(name):
    text = pydoc.render_doc(PUBLIC[name])
    assert [word for word in ("FieldInfo", "Annotated[", "pydantic") if word in text] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.DocTestRunner(optionflags=flags).run(examples)
    assert not failed
    assert attempted or name not in CALLED

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from r2mkl.core.layout import Layout
from r2mkl.features.row_coordinates import RowCoordinates


def test_each_view_keeps_its_distances_and_inner_products_with_the_training_rows():
    X = np.random.default_rng(0).normal(size=(14, 53))
    X[1] = X[0]
    layout = Layout(views={"wide": range(30), "narrow": range(30, 33), "other": range(33, 53)})
    step = RowCoordinates(layout).fit(X[:10])
    Z, views = step.transform(X), step.output_layout(layout).views
    assert {name: len(own) for name, own in views.items()} == {"wide": 10, "narrow": 3, "other": 10}
    for name, columns in layout.views.items():
        before, after = X[:, columns], Z[:, views[name]]
        assert_allclose(cdist(after, after[:10]), cdist(before, before[:10]), atol=1e-5)
        assert_allclose(after @ after[:10].T, before @ before[:10].T, atol=1e-5)

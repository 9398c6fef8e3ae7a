import numpy as np

from funcreg.numerics.chebyshev import Box, ChebyshevSeries


def functions(x, y, z):
    return np.stack([np.sin(x) * np.exp(y) + z, np.log1p(np.exp(x - z)) + 0 * y], axis=-1)


def test_a_series_gives_smooth_functions_anywhere_in_its_box(rng):
    places = rng.normal([1, -2, 0], [0.3, 0.1, 0.5], (50, 3))
    box = Box.around(places, np.array([1.5, 1.5, 2]))
    series = ChebyshevSeries.of(lambda grid: functions(*np.meshgrid(*grid, indexing="ij")), box, (12, 9, 24))
    assert box.holds(places) and not box.holds(places + [0, 1, 0])
    np.testing.assert_allclose([series.at(place) for place in places], functions(*places.T), atol=1e-7)

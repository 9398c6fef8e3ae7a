"""The estimators for scikit-learn."""

import importlib
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from funcreg.errors import InputError
from funcreg.sklearn import FunctionalClassifier, FunctionalRegressor
from tests.helpers import T, curves, noise, quick_regression

QUICK = {"method": "laplace", "options": {"smoothness": "uniform"}}
EXPECTED_FAILURES = {
    "check_estimators_pickle": "it takes an end from curves of three points, and so much of a curve is not filled in",
}


def checks_of(estimator):
    """Those that run with several kinds of array run with one."""
    by_name = {check.func.__name__: (own, check) for own, check in estimator_checks_generator(estimator)}
    return [
        pytest.param(*pair, id=f"{type(estimator).__name__}-{name}")
        for name, pair in by_name.items()
        if name not in EXPECTED_FAILURES
    ]


@pytest.mark.parametrize(
    ("estimator", "check"),
    checks_of(FunctionalRegressor(**QUICK)) + checks_of(FunctionalClassifier(**QUICK)),
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_regressor_is_the_public_fit_and_can_be_pickled(rng):
    X = noise(rng, 40)
    y = X @ np.sin(6 * T) + rng.standard_normal(40)
    X[3, 10:12] = np.nan
    subject = np.arange(40) // 4
    regressor = pickle.loads(pickle.dumps(FunctionalRegressor(T, **QUICK).fit(X, y, groups=subject)))
    expected = quick_regression(curves(X, y=y, subject=subject), "y ~ A(x)").predict(curves(X))
    np.testing.assert_allclose(regressor.predict(X), expected["mean"])
    np.testing.assert_allclose(regressor.predict_interval(X), expected[["lower", "upper"]])
    assert regressor.fit_.summary["groupings"] == {"subject": 10}


@pytest.mark.parametrize("labels", [["NA", "control"], [7, -1], list("abcdefghijk")])
def test_probabilities_come_in_the_order_of_the_classes(rng, labels):
    codes = np.arange(12 * len(labels)) % len(labels)
    angle = 2 * np.pi * codes / len(labels)
    X = 20 * (np.cos(angle)[:, None] + np.outer(np.sin(angle), 3 * T - 1.5)) + noise(rng, len(codes))
    y = np.array(labels)[codes]
    classifier = FunctionalClassifier(**QUICK).fit(X, y)
    probabilities = classifier.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert (classifier.classes_[probabilities.argmax(1)] == y).mean() > 0.9


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, "funcreg.sklearn")
    with pytest.raises(ImportError, match="extra sklearn"):
        importlib.import_module("funcreg.sklearn")


def graded(rng, labels):
    X = noise(rng, 90)
    score = X.mean(1) + 0.15 * rng.standard_normal(90)
    return X, pd.Series(pd.qcut(score, len(labels), labels=labels))


def test_grades_are_ordered_by_their_meaning_or_as_stated(rng):
    X, y = graded(rng, ["low", "medium", "high"])
    classifier = FunctionalClassifier(method="laplace", options={"family": "ordinal"})
    by_number = classifier.fit(X, y.cat.codes).predict_proba(X)
    np.testing.assert_allclose(classifier.fit(X, y.astype(str)).predict_proba(X)[:, [1, 2, 0]], by_number)
    medals = y.cat.rename_categories(["bronze", "silver", "gold"])
    np.testing.assert_allclose(classifier.fit(X, medals).predict_proba(X)[:, [0, 2, 1]], by_number)
    with pytest.raises(InputError, match="cannot be told"):
        classifier.fit(X, medals.astype(str))


@pytest.mark.parametrize("options", [{"event": "ill"}, {"event": "well"}, {"family": "ordinal"}])
def test_options_do_not_swap_two_classes(rng, options):
    X, y = graded(rng, ["well", "ill"])
    assert FunctionalClassifier(method="laplace", options=options).fit(X, y).score(X, y) > 0.8


def test_a_transformed_response_is_refused(rng):
    with pytest.raises(InputError, match="must be y itself"):
        FunctionalRegressor(formula="log(y) ~ A(x)").fit(noise(rng, 20), rng.uniform(1, 2, 20))


def test_a_regressor_takes_no_family_of_classes(rng):
    with pytest.raises(InputError, match="FunctionalClassifier"):
        FunctionalRegressor(options={"family": "ordinal"}).fit(noise(rng, 12), np.arange(12) % 3)

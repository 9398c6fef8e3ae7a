"""Scalar regressions as scikit-learn estimators. A row of X is one curve."""

from typing import Any, Self

import numpy as np
import pandas as pd

from funcreg.api.scalars import fit_scalar_on_function
from funcreg.curves.dataset import Curves
from funcreg.curves.trajectories import FEWEST_POINTS
from funcreg.errors import InputError, listing, not_found
from funcreg.families.grades import natural_order

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "funcreg.sklearn needs scikit-learn 1.6 or later. Install the extra sklearn, or: pip install -U scikit-learn"
    ) from error


class _FunctionalEstimator(BaseEstimator):
    def __init__(
        self,
        t: Any = None,
        *,
        formula: str = "y ~ A(x)",
        method: str = "nuts",
        seed: int = 1,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.t = t
        self.formula = formula
        self.method = method
        self.seed = seed
        self.options = options

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, y: Any, **checks: Any) -> tuple[np.ndarray, np.ndarray]:
        return validate_data(
            self,
            X,
            y,
            dtype=float,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
            ensure_min_features=2,
            **checks,
        )

    def _options(self, **defaults: Any) -> dict[str, Any]:
        # A resample holds rows twice on purpose.
        return {"method": self.method, "seed": self.seed, "copies": "keep", **defaults, **(self.options or {})}

    def _fit(self, X: np.ndarray, y: Any, groups: Any, options: dict[str, Any]) -> None:
        if (self.formula or "").rpartition("~")[0].strip() not in ("", "y"):
            raise InputError(
                f"The response of '{self.formula}' must be y itself, which is what an estimator predicts. To "
                "transform it, use scikit-learn's TransformedTargetRegressor."
            )
        covariates = {"y": y}
        if groups is None:
            options = {"subject": "none", **options}
        else:
            covariates["subject"] = np.asarray(groups)
        self.fit_ = fit_scalar_on_function(self._curves(X, covariates), self.formula, **options)

    def _predictions(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        return self.fit_.predict(self._curves(X))

    def _curves(self, X: np.ndarray, covariates: dict[str, np.ndarray] | None = None) -> Curves:
        """Two or three points, as an earlier step of a pipeline may leave, are joined by straight lines."""
        t = np.arange(X.shape[1], dtype=float) if self.t is None else np.asarray(self.t)
        while X.shape[1] < FEWEST_POINTS:
            X = _with_midpoints(X)
            t = _with_midpoints(t.astype(float))
        return Curves(X, t, covariates)


class FunctionalRegressor(RegressorMixin, _FunctionalEstimator):
    """Predicts a number from a curve.

    `t` is the axis, 0, 1, ... by default. In the `formula`, the curves are `x` and the response is `y`. `options` are
    further keywords of `funcreg.fit_scalar_on_function`, whose result is `fit_` afterwards.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's subject, where a subject has several. Without it, the rows are independent."""
        X, y = self._checked(X, y, y_numeric=True)
        options = self._options(family="gaussian")
        if options["family"] in ("ordinal", "categorical"):
            raise InputError(f"The family {options['family']} predicts classes. Use FunctionalClassifier.")
        self._fit(X, y.astype(float), groups, options)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._predictions(X)["mean"].to_numpy(copy=True)

    def predict_interval(self, X: Any) -> np.ndarray:
        """Rows x (lower, upper), for a new observation."""
        return self._predictions(X)[["lower", "upper"]].to_numpy(copy=True)


class FunctionalClassifier(ClassifierMixin, _FunctionalEstimator):
    """Predicts a class from a curve. Its parameters are those of `FunctionalRegressor`.

    In `fit_`, the classes are called class0, class1, ..., in the order of `classes_`.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` gives each row's subject, where a subject has several. Without it, the rows are independent."""
        dtype = getattr(y, "dtype", None)
        X, y = self._checked(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) == 1:
            raise InputError(f"y holds one class ({self.classes_[0]}), and a classifier needs at least two.")
        # Labels such as 1 and "NA" would be read as a number and as missing.
        names = self._class_names()
        options = self._options(family="bernoulli" if len(names) == 2 else "categorical", labels="exact")
        named: Any = names[codes]
        if options["family"] == "ordinal":
            named = pd.Categorical(named, names[self._low_to_high(dtype)], ordered=True)
        if options["family"] == "bernoulli":
            options["event"] = names[self._place_of(options.get("event", self.classes_[1]))]
        self._fit(X, named, groups, options)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows x classes."""
        table = self._predictions(X)
        event = self.fit_.response.event
        if event is not None:
            return np.where(self._class_names() == event, table[["mean"]], 1 - table[["mean"]])
        return table[[f"p({name})" for name in self._class_names()]].to_numpy(copy=True)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def _class_names(self) -> np.ndarray:
        return np.array([f"class{number}" for number in range(len(self.classes_))])

    def _place_of(self, label: Any) -> int:
        labels = self.classes_.tolist()
        if label not in labels:
            raise not_found("class called", str(label), [str(own) for own in labels])
        return labels.index(label)

    def _low_to_high(self, dtype: Any) -> list[int]:
        """Places in `classes_`, where words stand in the alphabet's order. `dtype` is that of y as it was given."""
        labels = self.classes_.tolist()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            return [labels.index(label) for label in dtype.categories if label in labels]
        order = natural_order(labels) if isinstance(labels[0], str) else labels
        if order is None:
            raise InputError(
                f"The order of the classes ({listing(labels)}) cannot be told from their names. Give y as numbers, "
                "or as a pandas categorical with an order."
            )
        return [labels.index(label) for label in order]


def _with_midpoints(values: np.ndarray) -> np.ndarray:
    midpoints = (values[..., 1:] + values[..., :-1]) / 2
    return np.insert(values, np.arange(1, values.shape[-1]), midpoints, axis=-1)

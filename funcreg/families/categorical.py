"""Classes with no order:  y ~ Categorical(softmax(eta)),  with an eta for each class. They sum to zero."""

import numpy as np

from funcreg.errors import listing
from funcreg.families.classes import ClassFamily
from funcreg.families.family import Family, Outcomes, Shape
from funcreg.families.grades import natural_order
from funcreg.families.shaped import NO_SHAPE, Derivatives, ShapePrior
from funcreg.journal import Journal


class Categorical(ClassFamily):
    name = "categorical"
    stan_code = 3
    takes_offsets = False

    def is_default_for(self, outcomes: Outcomes, noise_is_known: bool) -> bool:
        return bool(outcomes.variable.levels) and len(outcomes.distinct) > 2

    def suited_to(self, outcomes: Outcomes, stated_event: str | None, journal: Journal) -> Family:
        classes = self.checked_classes(outcomes, stated_event)
        order = natural_order(classes)
        hint = " They look ordered: --family ordinal would use that, and needs fewer rows." if order else ""
        classes = order or classes
        journal.note(
            f"'{outcomes.variable.name}' has {len(classes)} classes, and the family is categorical: "
            f"{listing(classes)}.{hint}"
        )
        return self.with_classes(classes)

    @property
    def contrasts(self) -> np.ndarray:
        """Being orthonormal, they give every class the same prior, so that none is a reference."""
        from scipy.linalg import helmert

        return helmert(len(self.classes))

    def level(self, y: np.ndarray, offset: np.ndarray) -> float:
        return 0.0

    def shape_prior(self, y: np.ndarray) -> ShapePrior:
        return NO_SHAPE

    def shape(self, y: np.ndarray, values: np.ndarray) -> Shape:
        return {}

    def parameters(self, shape: Shape) -> dict[str, np.ndarray]:
        return {}

    def probabilities(self, eta: np.ndarray, shape: Shape) -> np.ndarray:
        odds = np.exp(eta - eta.max(0))
        return odds / odds.sum(0)

    def log_likelihood(self, y: np.ndarray, eta: np.ndarray, shape: Shape) -> np.ndarray:
        below_top = eta - eta.max(0)
        return below_top[y.astype(int), np.arange(len(y))] - np.log(np.exp(below_top).sum(0))

    def derivatives(self, y: np.ndarray, eta: np.ndarray, values: np.ndarray) -> Derivatives:
        """The slope is  y - p,  and the information  diag(p) - p p'."""
        draws = self.probabilities(eta, {}).transpose(1, 0, 2)
        p = draws.mean(2)
        return Derivatives(
            slope=self.as_numbers(y) - p,
            information=p[:, None] * np.eye(len(eta)) - draws @ draws.mT / draws.shape[2],
            across=np.empty((*p.shape, 0)),
            shape_slope=np.empty(0),
            shape_information=np.empty((0, 0)),
        )

    def as_numbers(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes))[y.astype(int)]

    def precision_root(self, fitted: np.ndarray, sigma: float) -> np.ndarray:
        """A row's doubt lies mostly between two of the classes."""
        return np.sqrt(fitted * (1 - fitted) * 2 / len(self.classes))

    def likelihood_in_words(self, event: str | None) -> str:
        return f"a categorical likelihood for {len(self.classes)} classes and a softmax link (multinomial logit)"

    def shape_in_words(self, shape: Shape) -> str:
        return "Each class had its own coefficients, which summed to zero over the classes and shared their priors."

    def facts(self, response: str, event: str | None) -> list[str]:
        return [
            f"Effects are on the log odds of each class of {response} against the average class; the difference "
            "between two is on the log odds of one against the other."
        ]

    def effect_in_words(self, response: str) -> str:
        return "the log odds"

    def outcome_in_words(self, response: str, event: str | None) -> str:
        return "chance"


FAMILY: Family = Categorical()

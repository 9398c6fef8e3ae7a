"""The two kinds of event, each with its canonical link."""

from abc import ABC, abstractmethod

import numpy as np

LARGEST_ETA = 30.0  # in size: beyond it a probability would round to 1
LEAST_OVERDISPERSION = 1e-6  # with so little, the negative binomial is Poisson's distribution


class Link(ABC):
    family: str
    largest: float  # value
    quantity: str  # what the mean is called
    linked_quantity: str  # and its link

    @abstractmethod
    def of(self, mean: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def mean(self, eta: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def variance(self, mean: np.ndarray) -> np.ndarray:
        """Of one value. It is also the slope of the mean in eta."""

    @abstractmethod
    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        """The log likelihood of y is y eta less this."""

    @abstractmethod
    def moved(self, mean: np.ndarray, error: np.ndarray) -> np.ndarray:
        """The mean after an error of eta, taken on the scale of the cube root.

        There the likelihood of a few events is nearly normal. On the link's own scale it is far from that: having seen
        none bounds a rate from above, and not at all from below.
        """

    def moved_together(self, means: np.ndarray, error: np.ndarray) -> np.ndarray:
        """After an error that they share, on whichever scale moves them less, so that they never meet at a bound."""
        by_root = self.moved(means, error)
        lowest, highest = self.mean(np.array([-LARGEST_ETA, LARGEST_ETA]))
        by_link = self.mean(self.of(means.clip(lowest, highest)) + error)
        return np.where(np.abs(by_root - means) < np.abs(by_link - means), by_root, by_link)

    @abstractmethod
    def quantile(self, share: float, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Of one value."""


class Log(Link):
    family = "poisson"
    largest = 1e12  # a greater count would lie beyond LARGEST_ETA
    quantity = "rate"
    linked_quantity = "log rate"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean)

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(eta.clip(-LARGEST_ETA, LARGEST_ETA))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean

    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        return self.mean(eta)

    def moved(self, mean: np.ndarray, error: np.ndarray) -> np.ndarray:
        return mean * _factor(error)

    def quantile(self, share: float, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        from scipy.stats import nbinom

        excess = (variance / mean - 1).clip(LEAST_OVERDISPERSION)
        return nbinom.ppf(share, mean / excess, 1 / (1 + excess))


class Logit(Link):
    family = "bernoulli"
    largest = 1.0
    quantity = "probability"
    linked_quantity = "log odds"

    def of(self, mean: np.ndarray) -> np.ndarray:
        return np.log(mean / (1 - mean))

    def mean(self, eta: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-eta.clip(-LARGEST_ETA, LARGEST_ETA)))

    def variance(self, mean: np.ndarray) -> np.ndarray:
        return mean * (1 - mean)

    def cumulant(self, eta: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, eta)

    def moved(self, mean: np.ndarray, error: np.ndarray) -> np.ndarray:
        ones = mean * _factor((1 - mean) * error)
        zeros = (1 - mean) * _factor(-mean * error)
        return ones / (ones + zeros)

    def quantile(self, share: float, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return (share > 1 - mean).astype(float)


def _factor(error: np.ndarray) -> np.ndarray:
    """exp(error), to first order on the scale of the cube root."""
    root = np.maximum(1 + error / 3, 0)
    return root * root * root


LINKS: dict[str, Link] = {link.family: link for link in (Log(), Logit())}

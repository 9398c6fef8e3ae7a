"""Error rates of comparisons in crossed and nested studies, with no options: uv run python -m benchmarks.groupings

Each study is simulated with no true difference. No column is called anything that funcreg knows.
"""

import logging
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import funcreg
from benchmarks.scoring import ALPHA, print_header, print_row, rounded
from benchmarks.workloads import smooth_curves
from funcreg.engine.processes import run_all

N_POINTS = 40
LENGTH_SCALE = 0.12
N_STUDIES = 200

Study = Callable[[np.random.Generator], funcreg.Curves]


def effects(rng: np.random.Generator, level: np.ndarray, sd: float) -> np.ndarray:
    """A smooth random curve for each level, repeated down its rows."""
    return sd * smooth_curves(rng, level.max() + 1, N_POINTS, LENGTH_SCALE)[level]


def study_of(values: np.ndarray, is_second: np.ndarray, **levels: np.ndarray) -> funcreg.Curves:
    labels = {name: [f"{name[0]}{own}" for own in level] for name, level in levels.items()}
    return funcreg.Curves(values, None, {"condition": np.where(is_second, "b", "a"), **labels})


def crossed(rng: np.random.Generator, n_items: int, item_sd: float, kept: float = 1.0) -> funcreg.Curves:
    """Each item belongs to one condition, and each speaker has an effect of the condition."""
    cells = np.flatnonzero(rng.random(20 * n_items) < kept)
    speaker, item = np.divmod(cells, n_items)
    is_second = item % 2 == 1
    values = effects(rng, speaker, 2) + effects(rng, item, item_sd) + effects(rng, np.arange(len(cells)), 1)
    values += is_second[:, None] * effects(rng, speaker, 0.5)
    return study_of(values, is_second, speaker=speaker, word=item)


def counterbalanced(rng: np.random.Generator) -> funcreg.Curves:
    """Each item is in both conditions, for half of the speakers each, and both have random slopes."""
    speaker, item = np.divmod(np.arange(16 * 12), 12)
    is_second = (speaker + item) % 2 == 1
    values = effects(rng, speaker, 1) + effects(rng, item, 1) + effects(rng, np.arange(len(item)), 1)
    values += is_second[:, None] * (effects(rng, speaker, 0.6) + effects(rng, item, 0.6))
    return study_of(values, is_second, speaker=speaker, word=item)


def in_clinics(rng: np.random.Generator, sizes: list[int], is_by_clinic: bool) -> funcreg.Curves:
    """Two curves a walker. Where each clinic has both conditions, it has an effect of its own."""
    walker = np.arange(sum(sizes)).repeat(2)
    clinic = np.repeat(np.arange(len(sizes)), sizes)[walker]
    is_second = (clinic if is_by_clinic else walker) % 2 == 1
    values = effects(rng, clinic, 0.7) + effects(rng, walker, 1) + effects(rng, np.arange(len(walker)), 0.5)
    if not is_by_clinic:
        values += is_second[:, None] * effects(rng, clinic, 0.7)
    return study_of(values, is_second, walker=walker, clinic=clinic)


def in_sessions(rng: np.random.Generator) -> funcreg.Curves:
    session = np.arange(24).repeat(rng.integers(3, 20, 24))
    rodent = session // 3
    values = effects(rng, rodent, 0.5) + effects(rng, session, 0.7) + effects(rng, np.arange(len(session)), 1)
    return study_of(values, rodent % 2 == 1, rodent=rodent, sitting=session)


def one_with_many(rng: np.random.Generator) -> funcreg.Curves:
    walker = np.arange(12).repeat([60] + [2] * 11)
    values = effects(rng, walker, 0.3) + effects(rng, np.arange(len(walker)), 1)
    return study_of(values, walker >= 6, walker=walker)


STUDIES: dict[str, Study] = {
    "20 speakers crossed with 20 words": partial(crossed, n_items=20, item_sd=0.3),
    "the same with 8 words that differ much": partial(crossed, n_items=8, item_sd=1.0),
    "20 by 20, with half of the cells empty": partial(crossed, n_items=20, item_sd=0.3, kept=0.5),
    "20 by 20, with words that do not differ": partial(crossed, n_items=20, item_sd=0.0),
    "16 by 12, counterbalanced, both with slopes": counterbalanced,
    "12 clinics of 5, each in one arm": partial(in_clinics, sizes=[5] * 12, is_by_clinic=True),
    "10 clinics of 2 to 30, each in one arm": partial(
        in_clinics, sizes=[30, 2, 3, 12, 4, 2, 6, 3, 2, 5], is_by_clinic=True
    ),
    "10 clinics of 8, each with both arms": partial(in_clinics, sizes=[8] * 10, is_by_clinic=False),
    "8 animals, 3 sessions each of 3 to 19 trials": in_sessions,
    "one subject with 60 trials among 11 with 2": one_with_many,
}


def outcome(study: Study, seed: int) -> dict[str, float]:
    data = study(np.random.default_rng(seed))
    fit = funcreg.fit_function_on_scalar(data, "condition", method="laplace")
    curve = fit.curve("condition: b - a")
    return {
        "is_false": not fit.regions().empty,
        "test_is_false": fit.tests()["p"][0] <= ALPHA,
        "all_found": len(fit.summary["groupings"]) == len(data.covariates) - 1,
        "variance": (curve["sd"] ** 2).mean(),
        "squared_error": (curve["mean"] ** 2).mean(),
    }


def main(n_studies: int) -> None:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    print_header("study", "false region", "false test", "all groupings found", "stated sd / true sd")
    for name, study in STUDIES.items():
        means = pd.DataFrame(run_all(partial(outcome, study), range(n_studies), None, "study")).mean()
        ratio = np.sqrt(means["variance"] / means["squared_error"])
        print_row(name, *rounded(means[["is_false", "test_is_false"]], 3), *rounded([means["all_found"], ratio], 2))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else N_STUDIES)

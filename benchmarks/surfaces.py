"""Curves from curves, beside tuned peers: python -m benchmarks.surfaces [FILE RESPONSE PREDICTOR]"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import click
import numpy as np
import pandas as pd

import funcreg
from benchmarks.tuning import components_path, folds_of, held_out_rmse, pls_path, ridge, tuned
from benchmarks.workloads import smooth_curves

MOST_COMPONENTS = 15
PEERS = {
    "PLS": tuned(pls_path, MOST_COMPONENTS),
    "components": tuned(components_path, MOST_COMPONENTS),
    "ridge": ridge(np.logspace(-8, 4, 37)),
}
ROWS_OF_NULL_STUDIES = (12, 30, 100)


@dataclass(frozen=True)
class Pair:
    name: str
    x: np.ndarray  # rows x points
    y: np.ndarray  # rows x points

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat([pd.DataFrame(self.x).add_prefix("x_"), pd.DataFrame(self.y).add_prefix("y_")], axis=1)


def compare(pair: Pair) -> dict[str, object]:
    peers = {name: held_out_rmse(peer, pair.x, pair.y) for name, peer in PEERS.items()}
    table = pair.table.assign(fold=folds_of(len(pair.y)))
    ours = funcreg.cross_validate(table, "y ~ A(x)", fold_column="fold", subject="none", method="laplace").summary
    return {
        "data": pair.name,
        "rows": len(table),
        "funcreg": ours["rmse"],
        **peers,
        "over the best": ours["rmse"] / min(peers.values()),
        "intervals hold": ours["coverage"],
    }


def public_pairs() -> Iterator[Pair]:
    """Each of four muscles' forces from each other's, and the same for three ground forces. spm1d holds the data."""
    from spm1d.data import mv1d

    muscles = np.vstack(mv1d.hotellings2.Besier2009muscleforces().get_data())
    for x, y in permutations((0, 3, 6, 9), 2):
        yield Pair(f"muscle {y + 1} from {x + 1}", muscles[:, :, x], muscles[:, :, y])
    forces = mv1d.cca.Dorn2012().get_data()[0]
    for x, y in permutations(range(3), 2):
        yield Pair(f"ground force {y + 1} from {x + 1}", forces[:, :, x], forces[:, :, y])


def false_regions(n_rows: int, repeats: int, rng: np.random.Generator) -> dict[str, object]:
    """Where the response has nothing to do with the predictor, and its errors are smooth."""
    pairs = (
        Pair("", smooth_curves(rng, n_rows, 20, 0.15), smooth_curves(rng, n_rows, 25, 0.15)) for _ in range(repeats)
    )
    fits = (funcreg.fit_function_on_function(pair.table, "y ~ A(x)", method="laplace") for pair in pairs)
    return {"rows": n_rows, "studies": repeats, "with a false region": sum(not fit.regions().empty for fit in fits)}


def from_file(file: str, response: str, predictor: str) -> Pair:
    """A wide table, evenly sampled. The peers take no gaps, so rows with any are left out, and counted."""
    table = pd.read_csv(file)
    x, y = (table.loc[:, table.columns.str.startswith(f"{name}_")].to_numpy(float) for name in (predictor, response))
    if not (x.size and y.size):
        raise click.UsageError(f"{file} needs columns that start with '{response}_' and with '{predictor}_'.")
    is_whole = np.isfinite(np.c_[x, y]).all(1)
    click.echo(f"{is_whole.sum()} of {len(y)} rows have no gap, and are used.")
    return Pair(f"{response} from {predictor}", x[is_whole], y[is_whole])


@click.command(help=__doc__)
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.argument("response", default="y")
@click.argument("predictor", default="x")
@click.option("--repeats", default=40, help="Of each null study, which is run when no file is named.")
@click.option("--seed", default=1)
def main(file: str | None, response: str, predictor: str, repeats: int, seed: int) -> None:
    logging.getLogger("funcreg").setLevel(logging.ERROR)
    pairs = [from_file(file, response, predictor)] if file else public_pairs()
    click.echo(pd.DataFrame(map(compare, pairs)).to_string(index=False, float_format="{:.4g}".format))
    if not file:
        rng = np.random.default_rng(seed)
        nulls = pd.DataFrame(false_regions(n_rows, repeats, rng) for n_rows in ROWS_OF_NULL_STUDIES)
        click.echo("\n" + nulls.to_string(index=False))


if __name__ == "__main__":
    main()

"""Rows that are there twice, labels that went wrong, and rows that sum up the others."""

import numpy as np
import pandas as pd
import pytest

import funcreg
from funcreg.curves.slips import is_slip
from funcreg.io.screening import screened
from funcreg.journal import Journal
from funcreg.options.reading import ReadOptions
from tests.helpers import T, curves, noise, quick_mean, quick_regression, read_with, warned

IDS = [202401010000000001 + 10 * number for number in range(8)]


def wide(values, **covariates):
    return pd.concat([pd.DataFrame(covariates), pd.DataFrame(values, columns=T.round(3).astype(str))], axis=1)


def n_kept(data, **options):
    dataset = read_with(data, **options)
    return len(screened(dataset, ReadOptions.of(options), Journal(quiet=True), curves_are_response=True))


@pytest.mark.parametrize("labels", [{}, {"specimen": [f"c{row}" for row in range(30)]}, {"g": ["a", "b"] * 15}])
@pytest.mark.parametrize("pasted", [slice(None), slice(10, 16)])
def test_pasted_rows_count_once(rng, labels, pasted):
    once = wide(noise(rng, 30), **labels)
    twice = pd.concat([once, once[pasted]])
    assert n_kept(twice) == 30
    assert n_kept(twice.assign(number=range(len(twice)))) == 30
    assert n_kept(twice, copies="keep") == len(twice)
    assert n_kept(pd.concat([once, once]).sample(frac=1, random_state=0)) == 30


def test_a_regression_says_what_it_left_out(rng):
    once = wide(noise(rng, 30), y=rng.standard_normal(30))
    fit = quick_regression(pd.concat([once, once[:12]]))
    assert fit.summary["n_curves"] == 30
    assert warned(fit, "12 rows of 42 as exact copies")


def test_rows_that_are_equal_by_chance_stay(rng):
    population = noise(rng, 25)
    for size in rng.integers(4, 31, 300):
        assert n_kept(curves(rng.choice(population, size), g=np.resize(["a", "b"], size))) == size
    events = (rng.random((200, 30)) < 0.02).astype(float)
    assert n_kept(curves(events)) == n_kept(curves(events[np.lexsort(events.T)])) == 200
    second_pass = curves(np.tile(population, (2, 1)), answer=(rng.random(50) < 0.9).astype(int))
    assert n_kept(second_pass) == 50


def test_a_copied_file_is_refused(rng, tmp_path):
    for name, values in zip("abcd", noise(rng, 3)[[0, 1, 2, 1]]):
        pd.DataFrame({"time": T, "x": values}).to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.raises(funcreg.InputError, match="'d' is a copy of 'b'"):
        n_kept(sorted(tmp_path.iterdir()))


@pytest.mark.parametrize("column", ["subject", "barcode"])
def test_long_labels_stay_apart(rng, tmp_path, column):
    table = wide(noise(rng, 16), **{column: IDS * 2})
    (tmp_path / "in.csv").write_text(table.to_csv(index=False) + ",,\n")
    table.astype({column: str}).to_excel(tmp_path / "text.xlsx", index=False)
    ages = pd.DataFrame({column: IDS, "age": range(8)})
    for source in (table, tmp_path / "in.csv", tmp_path / "text.xlsx"):
        covariates = read_with(source, covariates=ages, missing="-999").covariates
        assert covariates[column].tolist() == [str(label) for label in IDS * 2]
        assert covariates["age"].tolist() == [*range(8)] * 2
    table.to_excel(tmp_path / "numbers.xlsx", index=False)
    for rounded in (table.astype({column: float}), tmp_path / "numbers.xlsx"):
        with pytest.raises(funcreg.InputError, match="only 15 digits"):
            read_with(rounded)


@pytest.mark.parametrize(("labels", "slip"), [(["s0", "s1", "s2"], "s00"), ([11, 12, 13], 111), (list("abc"), "q")])
def test_a_mistyped_row_of_a_long_table_is_refused(rng, labels, slip):
    table = wide(noise(rng, 3), subject=labels).melt("subject", var_name="time")
    table.loc[30, "subject"] = slip
    with pytest.raises(funcreg.InputError, match=f"'{slip}' has only 1 point, which '{labels[0]}' lacks"):
        n_kept(table)
    assert n_kept(table, labels="exact") == 4


def test_a_rare_label_beside_a_common_one_is_refused(rng):
    mice = ["m01"] * 4 + ["m02"] * 4 + ["m03"] * 3
    assert n_kept(curves(noise(rng, 12), animal=[*mice, "m04"])) == 12
    with pytest.raises(funcreg.InputError, match="'m3' looks like a slip for 'm03'"):
        quick_mean(curves(noise(rng, 12), animal=[*mice, "m3"]))


def test_what_counts_as_a_slip():
    slips = [("contorl", "control"), ("contrl", "control"), ("sO1", "s01"), ("s 1", "s1"), ("knock-out", "knockout")]
    others = [("s11", "s1"), ("siteB", "siteA"), ("type II", "type I"), ("A-", "A+"), ("male", "female"), ("-1", "1")]
    assert [pair for pair in slips if not is_slip(*pair)] == []
    assert [pair for pair in others if is_slip(*pair)] == []


def test_a_summary_is_told_by_its_numbers(rng):
    values = noise(rng, 4)
    names = ["Ana", "Bo", "Cy", "Max"]
    summaries = wide([values.mean(0).round(2), values.std(0, ddof=1), values.min(0)], name=["Mean", "SD", "Min"])
    assert len(read_with(wide(values, name=names))) == len(read_with(curves(values, name=names))) == 4
    assert len(read_with(pd.concat([wide(values, name=names), summaries]))) == 4
    assert len(read_with(wide([*values[:3], values[:3].max(0)], name=names))) == 3
    assert len(read_with(pd.DataFrame(values.T, columns=names).assign(time=T, Min=values.min(0)))) == 4
    with pytest.raises(funcreg.InputError, match="'Mean' names a summary"):
        read_with(wide(values, name=[*names[:3], "Mean"]))


def test_a_slip_counts_only_in_a_column_that_is_used_and_lacks_its_rows(rng):
    names = np.repeat(["Maria", "Jonas", "Petra", "Chloe", "Marta"], [4, 4, 4, 4, 1])
    comments = ["marker lost"] * 16 + ["markers lost"]
    assert n_kept(curves(noise(rng, 17), subject=names, comment=comments)) == 17


def long_table(rng):
    wide = pd.DataFrame(noise(rng, 8), columns=T).assign(subject=list("abcdefgh"), arm=["sham", "drug"] * 4)
    return wide.melt(["subject", "arm"], var_name="time", value_name="y").astype({"time": float})


def test_a_long_table_pasted_twice_counts_once(rng):
    table = long_table(rng)
    twice = quick_mean(pd.concat([table, table]))
    pd.testing.assert_frame_equal(twice.curves(), quick_mean(table).curves())
    assert "exact copies" in twice.summary["warnings"][0]


def test_a_label_that_changes_in_one_cell_of_a_curve_is_refused(rng):
    table = long_table(rng)
    table.loc[10, "arm"] = "Sham"
    with pytest.raises(funcreg.InputError, match="column 'arm': 'Sham' stands in a curve whose other rows say 'sham'"):
        quick_mean(table)

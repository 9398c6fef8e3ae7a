"""Groupings are found whatever their columns are called, and can be stated."""

import numpy as np
import pandas as pd
import patsy
import pytest
from scipy import stats

import funcreg
from funcreg.cli.main import main
from funcreg.formula.groupings.likeness import likeness
from funcreg.formula.parsing import parse_formula
from funcreg.journal import Journal
from funcreg.models.curve.study import read_curve_study
from funcreg.options.curves import FitMean
from tests.helpers import DATA, curves, noise


def found(data, formula=None, journal=None, **options):
    chosen = FitMean.of(options)
    journal = journal or Journal(quiet=True)
    study = read_curve_study(data, formula, chosen.reading, chosen.grouping, chosen.preparation, journal)
    return {grouping.name: grouping.n_levels for grouping in study.groupings if grouping.columns}


@pytest.fixture
def crossed(rng):
    """12 speakers in 6 clinics, by 10 words. `sex` and `mass` belong to the speakers, and `rater` does nothing."""
    who, word = np.divmod(np.arange(120), 10)
    values = 1.5 * noise(rng, 12)[who] + 0.7 * noise(rng, 10)[word] + noise(rng, 120)
    labels = {
        "eid": 100 + who,
        "word": word,
        "sex": np.where(who % 2, "f", "m"),
        "mass": 60 + who // 2,
        "rater": rng.choice(list("abcdefg"), 120),
        "clinic": [f"c{number}" for number in who // 2],
        "arm": np.where(who < 6, "a", "b"),
    }
    return curves(values, **labels)


def test_one_value_gives_the_classical_f_test(rng):
    level = np.arange(600) % 8
    values = rng.standard_normal((600, 1)) + 0.1 * rng.standard_normal(8)[level, None]
    expected = stats.f_oneway(*(values[level == own, 0] for own in range(8))).pvalue
    assert likeness(values, level, []).p == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("place", ["alone", "crossed", "outer", "inner"])
def test_a_label_without_effect_is_taken_in_one_study_of_twenty(rng, place):
    subject = np.arange(96) // 8
    label = {"alone": subject, "crossed": np.arange(96) % 8, "outer": subject // 2, "inner": np.arange(96) // 4}[place]
    known = [] if place == "alone" else [subject]
    shift = 0 if place == "alone" else 2
    p = [likeness(noise(rng, 96) + shift * noise(rng, 12)[subject], label, known).p for _ in range(300)]
    assert 0.015 < np.mean(np.array(p) < 0.05) < 0.09


def test_crossed_groupings_are_found_and_covariates_are_not(crossed):
    journal = Journal(quiet=True)
    assert list(found(crossed, journal=journal).items()) == [("eid", 12), ("word", 10)]
    assert any("'word'" in note and "crossed with 'eid'" in note for note in journal.notes)


def test_a_label_that_carries_a_term_is_a_grouping_untested(crossed):
    assert found(crossed, "arm") == {"eid": 12, "word": 10, "clinic": 6}


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("arm", {"random": "none"}, ["eid"]),
        ("arm", {"subject": "none"}, []),
        ("arm", {"subject": "none", "random": "Word"}, ["word"]),
        ("arm", {"random": "rater"}, ["eid", "rater"]),
        ("arm", {"subject": "eid", "random": ["clinic", "word"]}, ["eid", "clinic", "word"]),
        ("(arm | word) + arm", {}, ["eid", "word"]),
        ("arm + (1 | clinic) + (1 | eid)", {"subject": "none"}, ["clinic", "eid"]),
        ("arm + (1 | clinic) + (1 | word) + (1 | eid)", {}, ["eid", "clinic", "word"]),
        ("(1 | clinic/eid) + arm", {"subject": "eid"}, ["eid", "clinic"]),
    ],
)
def test_what_is_stated_stands(crossed, formula, options, expected):
    assert list(found(crossed, formula, **options)) == expected


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("arm", {"subject": ["eid", "word"]}, "given 2 times.*--random"),
        ("arm", {"random": "wrod"}, "Did you mean 'word'"),
        ("arm + (1 | arm)", {}, "both a term of the formula and a grouping"),
        ("arm * (1 | word)", {}, "a term of its own"),
        ("arm | word", {}, "Put brackets"),
        ("arm + (1 | log(word))", {}, "must name a column"),
        ("arm + (1 | eid * word)", {}, "joined by : or /"),
    ],
)
def test_wrong_statements(crossed, formula, options, message):
    with pytest.raises(funcreg.InputError, match=message):
        found(crossed, formula, **options)


def test_the_command_refuses_two_subjects(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["fit-mean", str(DATA / "reaches.csv"), "--subject", "subject", "--subject", "trial"])
    assert "--random" in capsys.readouterr().err


@pytest.mark.parametrize("code", ["a/b/c", "a/b:c", "a:b/c", "a/(b/c)", "(a/b):c", "a:b:c"])
def test_nested_groupings_expand_as_patsys_terms_do(code):
    terms = patsy.ModelDesc.from_formula(f"0 + {code}").rhs_termlist
    expected = [tuple(factor.code for factor in term.factors) for term in terms]
    assert parse_formula(f"x + (1 | {code})", []).groupings == expected[::-1]


def test_a_bar_in_a_level_is_text():
    assert parse_formula("C(g, levels=['a|b', 'c']) + (1 | Rat ID)", ["Rat ID"]).groupings == [("Rat ID",)]


def test_subjects_with_only_a_slope_of_their_own_are_found(rng):
    who, is_after = np.arange(160) // 16, np.arange(160) % 2 == 1
    values = noise(rng, 160) + (is_after - 0.5)[:, None] * 2 * noise(rng, 10)[who]
    assert found(curves(values, who=who, visit=np.where(is_after, "post", "pre")), "visit") == {"who": 10}


def test_few_levels_are_individuals_or_conditions(rng):
    level = np.arange(80) // 20
    values = noise(rng, 80) + 2 * noise(rng, 4)[level]
    words = np.array(["slow", "normal", "fast", "run"])[level]
    assert found(curves(values, tag=[f"m{own}" for own in level])) == {"tag": 4}
    assert found(curves(values, tag=words, genotype=np.where(level < 2, "wt", "ko")), "genotype") == {"tag": 4}
    journal = Journal(quiet=True)
    assert found(curves(values, tag=words), journal=journal) == {}
    assert "--random tag" in journal.warnings[0]
    # Conditions that every subject goes through stay conditions, also where the formula takes only a part of them.
    assert found(curves(values, tag=words, is_quick=level > 1, subject=np.arange(80) % 10), "is_quick") == {
        "subject": 10
    }


def test_sparse_curves_show_their_grouping(rng):
    curve = np.arange(240) // 4
    table = pd.DataFrame({"id": curve, "time": rng.random(240), "litter": [f"l{own}" for own in curve // 6]})
    table["y"] = np.sin(5 * table["time"]) + rng.standard_normal(10)[curve // 6] + 0.5 * rng.standard_normal(240)
    assert found(table) == {"litter": 10}


def test_numbered_groups_off_a_line_are_refused_and_a_true_slope_is_not(rng):
    group = np.repeat([1, 2, 3], 15)
    with pytest.raises(funcreg.InputError, match=r"C\(group\).*I\(group\)"):
        found(curves(noise(rng, 45) + 2 * (group == 2)[:, None], group=group), "group")
    assert found(curves(noise(rng, 45) + 2 * (group == 2)[:, None], group=group), "I(group)") == {}
    assert found(curves(noise(rng, 45) + 5 * group[:, None], group=group), "group") == {}


@pytest.mark.parametrize("labels", [["R1", "R2", "R3", "R4"], list("ABCD")])
def test_few_individuals_are_found_around_their_sessions_and_across_words(rng, labels):
    who, session = np.arange(192) // 48, np.arange(192) // 8
    word = np.array(["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"])[np.arange(192) % 8]
    values = 2 * noise(rng, 4)[who] + noise(rng, 192)
    tag = np.array(labels)[who]
    in_sessions = curves(values + noise(rng, 24)[session], tag=tag, session=[f"s{own}" for own in session])
    assert list(found(in_sessions).items()) == [("tag", 4), ("session", 24)]
    assert found(curves(values + noise(rng, 8)[np.arange(192) % 8], tag=tag, word=word)) == {"tag": 4, "word": 8}


def test_what_describes_the_patients_does_not_group_them(rng):
    is_patient = np.arange(40) >= 20
    labels = {
        "subject": np.arange(40),
        "leg": np.where(is_patient, np.tile(["left", "right"], 20), "none"),
        "kl": np.where(is_patient, np.arange(40) % 3 + 2, np.arange(40) % 2),
    }
    assert found(curves(noise(rng, 40) + is_patient[:, None], is_patient=is_patient, **labels), "is_patient") == {}


def test_numbered_sessions_that_alternate_the_drug_are_no_grouping(rng):
    who, session = np.divmod(np.arange(240) // 5, 4)
    data = curves(noise(rng, 12)[who] + noise(rng, 240), who=who, session=session, drug=session % 2 == 1)
    assert found(data, "drug") == {"who": 12}


def test_patients_numbered_again_in_each_site(rng):
    site, patient = np.divmod(np.arange(96) // 2, 8)
    data = curves(noise(rng, 96) + noise(rng, 48)[np.arange(96) // 2], site=site, patient=patient, arm=patient < 4)
    assert list(found(data, "arm + (1 | site/patient)").items()) == [("site:patient", 48), ("site", 6)]

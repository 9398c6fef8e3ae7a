import pytest

import funcreg
from funcreg.options.commands import GROUPS
from funcreg.options.declaring import flag_of
from funcreg.options.preparation import RecordingOptions
from funcreg.options.scalars import PredictorOptions


@pytest.mark.parametrize("value", [5, -1.5, "text", (1, 2, 3), ["a", "b"], {"a": 1}, object(), float("nan")])
def test_any_value_of_any_option_is_taken_or_refused_in_words(value):
    for group in GROUPS:
        for name in group.declared():
            try:
                group.of({name: value})
            except funcreg.InputError as error:
                assert flag_of(name) in str(error)


def test_the_wrong_one_of_several_windows_is_shown_alone():
    with pytest.raises(funcreg.InputError, match=r"--between is \(80, 20\), but must be two numbers"):
        RecordingOptions.of({"between": [(0, 10), (80, 20)]})


def test_a_domain_has_a_length():
    with pytest.raises(funcreg.InputError, match="--domain is"):
        PredictorOptions.of({"domain": (1, 1)})


@pytest.mark.parametrize("wrong", [{"prior_only": "no"}, {"formula": list(range(500))}])
def test_a_keyword_of_another_type_is_refused_briefly(wrong):
    with pytest.raises(funcreg.InputError, match="but must be") as refusal:
        funcreg.fit_scalar_on_function("never-read.csv", **wrong)
    assert len(str(refusal.value)) < 100

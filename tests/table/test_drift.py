import json

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crowdlearn.errors import InputError
from crowdlearn.table.drift import conform, profile
from crowdlearn.table.schema import describe
from crowdlearn.table.tidy import Tidy


def dated(spelling):
    return lambda t: t.assign(placed=pd.to_datetime(t["placed"]).dt.strftime(spelling))


def priced(spell):
    return lambda t: t.assign(amount=t["amount"].astype(float).map(spell))


STYLES = {
    "clean": lambda t: t,
    "decimal commas": priced(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,"))),
    "dollars": priced("${:,.2f}".format),
    "percent": lambda t: t.assign(share=t["share"] + "%"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%Y"),
    "capitals": lambda t: t.rename(columns=str.upper),
}


def trained_on(table):
    schema = describe(table)
    return Tidy(**schema.tidy), json.loads(json.dumps(profile(table, schema), allow_nan=False))


@pytest.mark.parametrize("training", ["clean", "decimal commas", "dollars", "day first"])
def test_any_style_of_new_rows_gives_the_clean_values(orders, training):
    tidy, facts = trained_on(STYLES[training](orders))
    expected = trained_on(orders)[0].transform(orders)
    for restyle in STYLES.values():
        assert_frame_equal(tidy.transform(conform(restyle(orders), facts)[0]), expected)


def test_signs_that_can_be_read_two_ways_follow_the_training_values():
    facts = trained_on(pd.DataFrame({"small": [0.2, 0.5, 1.5], "large": [900, 1500, 4000]}))[1]
    for cells, values in [(["1,250", "1,250"], [1.25, 1250]), (["50%", "950%"], [0.5, 950])]:
        frame, notes = conform(pd.DataFrame([cells], columns=["small", "large"]), facts)
        assert frame.iloc[0].tolist() == values and len(notes) == 2


@pytest.mark.parametrize("rows", [0, 1, 12, 40])
def test_familiar_rows_get_no_notes(orders, rows):
    assert conform(orders[:rows], trained_on(orders)[1])[1] == []


@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda t: t.assign(amount=""), "'amount' is empty in 100%"),
        (lambda t: t.assign(city=None), "'city' is empty in 100%"),
        (priced(lambda x: x * 100), "other units"),
        (lambda t: t.assign(city="Rome"), "such as 'Rome'"),
        (lambda t: t.assign(share=["ask", *t["share"][1:]]), "'ask', cannot be read so"),
    ],
)
def test_shifts_get_a_note(orders, change, note):
    (said,) = conform(change(orders), trained_on(orders)[1])[1]
    assert note in said


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="share"), "needs 'share'"),
        (lambda t: t.assign(share="high"), "'share' held numbers"),
        (lambda t: t.assign(share=t["share"] + " kg"), "'share' held numbers"),
        (priced("€{}".format), "'amount' held numbers in '\\$'"),
        (lambda t: t.assign(placed="45000"), "'placed' held dates"),
        (lambda t: t.assign(placed="01/02/2024"), "the day or the month first"),
    ],
)
def test_what_cannot_be_read_as_trained_is_an_error(orders, change, message):
    with pytest.raises(InputError, match=message):
        conform(change(orders), trained_on(STYLES["dollars"](orders))[1])


def test_the_profile_holds_no_categories(orders):
    assert "York" not in json.dumps(trained_on(orders)[1])

import gzip
import io
import pickle

import pandas as pd
import pytest

from tccast.data.reading import Ambiguous, ReadError, limits


def daily(*cells, header="date,sales", delimiter=","):
    return header + "\n" + "".join(f"2024-01-{day:02}{delimiter}{cell}\n" for day, cell in enumerate(cells, 1))


TEN = daily(*range(10, 22))


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("date,y\n01/01/2024,1\n02/01/2024,2\n03/01/2024,3\n", "day_first"),
        (daily("1.234", "987", "2.500", header="date;y", delimiter=";"), "decimal"),
        (daily(5, "about 6", 7, 8), "missing"),
        (daily(5, "1O", 7, 8), "missing"),
        (daily("$5", "$6", "€7", "$8"), "missing"),
        (TEN.replace("2024-01-05", "2024-01-45"), "missing"),
        (TEN.replace("2024-01-05", ""), "missing"),
        (daily(5, -999, 7, 8, 6), "sentinels"),
        (TEN + "2024-01-05,3\n", "duplicates"),
        ("time,sales\n2024-01-01 09:12,1\n2024-01-01 15:47,2\n2024-01-02 10:05,3\n2024-01-04 08:31,3\n", "resample"),
        ("Month,y\nJan,1\nFeb,2\nMar,4\n", "layout"),
        ("day,y\n30-Jan,1\n31-Jan,2\n01-Feb,4\n02-Feb,3\n", "layout"),
    ],
)
def test_a_question_names_the_option_that_settles_it(load, text, option):
    with pytest.raises(Ambiguous, match=f"`{option}") as caught:
        load(text)
    question = pickle.loads(pickle.dumps(caught.value))
    assert (question.option, len(question.columns)) == (option, 2)
    answer = question.choices[0]
    assert load(text, **{option: [answer] if option == "missing" else answer}).steps > 2


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("", {}, "empty"),
        ("date,sales\n", {}, "no rows"),
        (daily(1), {}, "needs more"),
        (TEN.replace(",14", ",1,400"), {}, "Row 6 has 3 cells"),
        (daily("1,a", '2,"b', "3,c", '4,d"', "5,e", header="date,y,note"), {}, "Row 3 opens a quote"),
        (TEN.replace("2024-01-12", "2042-01-12"), {}, "row 13 lies far"),
        ("date,y\n13/01/2024,1\n14/01/2024,1\n01/15/2024,1\n16/01/2024,1\n", {}, "Row 4"),
        ("<!DOCTYPE html><html>Sign in</html>", {}, "web page"),
        (bytes(range(256)) * 9, {}, "not text"),
        (gzip.compress(TEN.encode())[:40], {}, "damaged"),
        (b"PAR1 and no more", {}, "damaged"),
        (b"PK\x03\x04 and no more", {}, "damaged"),
        (TEN, {"target": ["sale"]}, "Did you mean 'sales'"),
        (TEN, {"target": ["sales"], "known": ["sales"]}, "both"),
        (TEN, {"series": ["x"]}, "`series`"),
        (TEN, {"country": "Narnia"}, "`country`"),
        (TEN, {"timezone": "Mars/Base"}, "`timezone`"),
        (TEN, {"encoding": "nonsense"}, "`encoding`"),
        (TEN, {"resample": "often"}, "`resample`"),
        (TEN, {"resample": "h"}, "finer"),
        (TEN, {"frequency": "B"}, "not on a grid"),
        (TEN, {"date_format": "%d.%m"}, "no readable time"),
        (TEN, {"layout": "across"}, "`layout`"),
        (daily("1,1", "2,2", "3,1", header="date,y,a"), {"static": ["a"]}, "changes within"),
        ("t,y\n2000-01-01 00:00:00,1\n2000-01-01 00:00:01,2\n2100-01-01 00:00:00,3\n", {}, "5,000,000 steps"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_bad_input_gets_one_clear_error(load, source, options, message):
    with pytest.raises(ReadError, match=message):
        load(source, **options)


@pytest.mark.parametrize("limit", [limit for limit in limits.LIMITS if "workbook" not in limit])
def test_past_a_limit_the_error_names_it(load, monkeypatch, limit):
    monkeypatch.setitem(limits.LIMITS, limit, 2)
    with pytest.raises(ReadError) as caught:
        load(gzip.compress(daily(*["1,2,3"] * 9, header="date,a,b,c").encode()))
    assert f"limit of 2 {limit}," in str(caught.value)


def test_a_stray_cell_in_a_far_corner_is_refused_before_the_sheet_is_loaded(load):
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook, engine="xlsxwriter") as writer:
        pd.DataFrame({"y": [1, 2]}).to_excel(writer)
        writer.sheets["Sheet1"].write(1_048_575, 16_383, "x")
    with pytest.raises(ReadError, match="cells"):
        load(workbook.getvalue())

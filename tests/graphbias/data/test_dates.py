import pandas as pd
import pytest

from graphbias.data.dates import check_date_options, period_names, read_days
from graphs import UserError


def days(*texts, name="when", **options):
    found = read_days(pd.Series(texts, dtype="string[pyarrow]"), name, **options)
    return None if found is None else found.dt.strftime("%Y-%m-%d").fillna("").tolist()


@pytest.mark.parametrize(
    "text",
    [
        *("2024-12-31", "2024/12/31", "2024-12-31 23:59", "2024-12-31T23:59:59.123Z"),
        *("2024-12-31T23:30:00-05:00", "2024-12-31 00:10:00 +0900", "2024-12-31 23:00:00 UTC"),
        *("Tue Dec 31 20:19:24 +0000 2024", "Tue, 31 Dec 2024 10:00:00 GMT"),
        *("31.12.2024", "31.12.24 18:00", "31. 12. 2024", "12/31/2024", "12/31/24 11:59 PM"),
        *("31/12/2024", "31-Dec-24", "December 31st, 2024 at 1:05 pm", "31 December 2024"),
        *("2024. 12. 31", "2024 Dec 31", "31st of Dec. 2024"),
    ],
)
def test_dates_as_people_save_them(text):
    assert days(text, "", "2023-01-02", "2023-02-30") == ["2024-12-31", "", "2023-01-02", ""]


@pytest.mark.parametrize("text", ["45657", "45657,75", "20241231", "1735660800", "1735660800000"])
def test_numbers_are_dates_only_under_the_name_of_one(text):
    assert days(text, name="createdAt") == days(text, name="Post date") == ["2024-12-31"]
    assert days(text, name="id") is days(text, name="update") is days(text, name="date_id") is None


@pytest.mark.parametrize(
    "text",
    ["2024", "007", "May", "1.5", "10-20", "Daily Mail", "March 4", "today", "Mark 2024", ""],
)
def test_other_values_are_not_dates(text):
    assert days(text, name="date") is days(text, form="excel") is days(text, form="unix") is None


def test_a_month_alone_is_a_date():
    assert days("2024-03", "Mar 2024") == ["2024-03-01"] * 2


def test_the_order_of_day_and_month_is_shown_or_asked_for():
    assert days("01/02/2024", "13/02/2024")[0] == days("01.02.2024")[0] == "2024-02-01"
    assert days("01/02/2024", "02/13/2024")[0] == "2024-01-02"
    with pytest.raises(UserError, match=r"01/02/2024\.\nAdd --date-format day-first"):
        days("01/02/2024", "03/03/2024")
    with pytest.raises(UserError, match="day first in 13/02/2024 and the month first in 02/13"):
        days("13/02/2024", "02/13/2024")


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("01/02/2024", "day-first"),
        ("02/01/2024", "month-first"),
        ("45323", "excel"),
        ("1706745600", "unix"),
        ("240201", "%y%m%d"),
        ("240201 23 -0500", "%y%m%d %H %z"),
    ],
)
def test_a_format_settles_it(text, form):
    assert days(text, "", form=form) == ["2024-02-01", ""]


def test_a_time_zone_moves_the_times_that_have_an_offset():
    texts = [
        "2024-12-31T23:30:00-05:00",
        "Tue Dec 31 23:30:00 +0000 2024",
        "12/31/2024 11:30 PM UTC",
    ]
    texts += ["2025-01-01T04:00+05:30", "2024-12-31 23:30", "2024-12-31"]
    assert days(*texts, zone="Europe/Berlin") == ["2025-01-01"] * 3 + ["2024-12-31"] * 3
    assert days("1735689000", form="unix", zone="Asia/Tokyo") == ["2025-01-01"]


@pytest.mark.parametrize(
    ("period", "name"),
    {"day": "2025-01-01", "week": "2024-12-30", "month": "2025-01", "quarter": "2025-Q1"}.items(),
)
def test_periods(period, name):
    names = period_names(pd.Series(pd.to_datetime([None, "2025-01-01"])), period)
    assert pd.isna(names[0]) and names[1] == name


@pytest.mark.parametrize(
    "given",
    [("monthly", None, None), (None, "dmy", None), (None, "%Q", None), (None, None, "Mars")],
)
def test_bad_options_are_refused(given):
    with pytest.raises(UserError, match=next(filter(None, given))):
        check_date_options(*given)

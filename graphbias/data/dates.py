"""Dates as people save them, and the months or other periods that they fall in."""

import calendar
import re
from collections.abc import Iterable
from zoneinfo import ZoneInfo

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphs.support.errors import UserError, suggest

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
FORMATS = ("day-first", "month-first", "excel", "unix")

_TRIED = 1000
_CLOCK = (
    r"(?i)(?:T|,? +(?:at +)?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)? ?"
    r"(?P<half>[AP]M)? ?(?P<zone>Z\b|[A-Z]{1,3}T\b|UTC)? ?(?P<offset>[+-]\d\d:?(?:\d\d)?)?"
)
_THREE_NUMBERS = re.compile(r"([0-9]+)([-/.]) ?([0-9]+)\2 ?([0-9]+)")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)")
_MONTHS = {name[:end].lower(): name[:3] for name in calendar.month_name[1:] for end in (3, 4, None)}
# Formats for what `_plain` gives. Left to guess, pandas and dateutil take "May" for a date.
_UNAMBIGUOUS = ("%Y/%m/%d", "%b %d %Y", "%b %d %y", "%b %Y %d", "%b %Y")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_NAMED_AS_DATE = re.compile(
    r"(^|[\W_])(date|datetime|datum|timestamp|created|published|posted)([\W_]?(at|on|utc|ms))?$"
)


def read_days(
    values: pd.Series, name: str, form: str | None = None, zone: str | None = None
) -> pd.Series | None:
    """Each text's day, with NaT for a blank or unreadable one. None if most are not dates.

    A day is the one written, unless ``zone`` is given: times with an offset are then moved to it.
    Bare numbers are dates only by ``form``, or under a ``name`` such as ``date``.
    """
    filled = values[values != ""]
    tried = filled.iloc[:: max(1, len(filled) // _TRIED)]
    form = form or _form_of_numbers(tried, name)
    if form in ("excel", "unix") or "%" in (form or ""):
        if tried.empty or _by_form(tried, str(form), zone).notna().mean() <= 0.5:
            return None
        return _by_form(values, str(form), zone)
    if _parse(_without_clock(tried)).notna().any(axis=1).sum() <= len(tried) / 2:
        return None
    codes, texts = pd.factorize(_without_clock(values))
    days = _parse(texts)
    found = days[form or _settled_order(days, name)].take(codes).set_axis(values.index)
    return _moved(found, values, zone) if zone else found


def check_date_options(period: str | None, form: str | None, zone: str | None) -> None:
    if period not in (None, "none", *PERIODS):
        raise UserError(f"--period is {period!r}. {suggest(str(period), [*PERIODS, 'none'])}")
    if form is not None and form not in FORMATS:
        try:
            pd.to_datetime(["?"], format=form if "%" in form else "%?", errors="coerce")
        except (ValueError, re.error):
            raise UserError(
                f"--date-format is {form!r}. Give {', '.join(FORMATS)}, or a pattern such as "
                "%Y%m%d."
            ) from None
    if zone is not None:
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            raise UserError(
                f"--time-zone is {zone!r}. Give a name such as UTC or Europe/Berlin."
            ) from None


def period_names(days: pd.Series, period: str) -> pd.Categorical:
    """Names that sort in time: 2024-03, 2024-Q1, 2024, or the date of the day or its Monday."""
    codes, distinct = pd.factorize(days)
    spelling = {"month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}.get(period)
    spans = pd.DatetimeIndex(distinct).to_period(PERIODS[period])
    names = spans.strftime(spelling) if spelling else spans.start_time.strftime("%Y-%m-%d")
    return pd.Categorical(names).take(codes, allow_fill=True)


def _without_clock(values: pd.Series) -> pd.Series:
    """Two million times leave a few thousand days, which are few enough to try each format on."""
    return values.str.replace(re.sub(r"\?P<\w+>", "?:", _CLOCK), " ", regex=True)


def _parse(texts: Iterable[str]) -> pd.DataFrame:
    """Each text's day in two columns, ``day-first`` and ``month-first``, indexed by the text."""
    index = [text.strip() for text in texts]
    plain = pd.Series(map(_plain, index), dtype=object)

    def fill(days: pd.Series, *formats: str) -> pd.Series:
        for form in formats:
            if days.hasnans:
                found = pd.to_datetime(plain[days.isna()], format=form, errors="coerce")
                days = days.fillna(found[found.dt.year.between(1000, 2999)].dt.as_unit("s"))
        return days

    days = fill(pd.Series(pd.NaT, plain.index, "datetime64[s]"), *_UNAMBIGUOUS)
    orders = {"day-first": "%d/%m/", "month-first": "%m/%d/"}
    both = {order: fill(days, f"{start}%Y", f"{start}%y") for order, start in orders.items()}
    return pd.DataFrame(both).set_axis(index)


def _plain(text: str) -> str:
    """``31.12.24`` as ``31/12/24``, and ``Tue, 3rd of Sept. 2024`` as ``Sep 3 2024``."""
    text = _WEEKDAY.sub("", text.lower())
    if found := _THREE_NUMBERS.fullmatch(text):
        return f"{found[1]}/{found[3]}/{found[4]}"
    if found := _YEAR_AND_MONTH.fullmatch(text):
        return f"{found[1]}/{found[2]}/1"
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", text))
    month = _MONTHS.get(" ".join(words))
    return " ".join([month, *re.findall("[0-9]+", text)]) if month else ""


def _settled_order(days: pd.DataFrame, name: str) -> str:
    """The column of `_parse` that the texts call for."""
    fits = days.notna()
    telling = fits[fits.sum(axis=1) == 1]
    only = {order: column.idxmax() for order, column in telling.items() if column.any()}
    open_to_doubt = days.index[fits.all(axis=1) & (days["day-first"] != days["month-first"])]
    fix = "Add --date-format day-first or --date-format month-first."
    if len(only) == 2:
        raise UserError(
            f"The column {name!r} has the day first in {only['day-first']} and the month first in "
            f"{only['month-first']}. Save its dates in one form, such as 2024-12-31.\n"
            f"Or choose one, and the others are counted as unreadable. {fix}"
        )
    # Where dates are written with dots and a full year, the day comes first.
    unsettled = [text for text in open_to_doubt if not re.search(r"\. ?\d{4}$", text)]
    if unsettled and not only:
        raise UserError(
            f"Nothing in the column {name!r} shows whether the day or the month comes first in "
            f"{unsettled[0]}.\n{fix} If these aren't dates, add --period none."
        )
    return next(iter(only), "day-first")


def _form_of_numbers(tried: pd.Series, name: str) -> str | None:
    if not _NAMED_AS_DATE.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()):
        return None
    numbers = _numbers(tried)
    ranges = {"excel": (2e4, 8e4), "%Y%m%d": (19e6, 21e6), "unix": (1e8, 5e12)}
    return next(
        (form for form, ends in ranges.items() if numbers.between(*ends).mean() > 0.5), None
    )


def _numbers(values: pd.Series) -> pd.Series:
    plain = values.where(values.str.fullmatch(r"[0-9]+([.,][0-9]+)?"))
    return plain.str.replace(",", ".").astype("float64[pyarrow]").astype(float)


def _by_form(values: pd.Series, form: str, zone: str | None) -> pd.Series:
    if "%" in form:
        if not zone and "%z" in form:  # The day as written.
            form = form.replace("%z", "")
            values = values.str.replace(r"(Z|[+-]\d\d:?\d\d)( |$)", r"\2", regex=True)
        times = pd.to_datetime(values, format=form, errors="coerce", utc=True)
        zone = zone if "%z" in form else None
    else:
        numbers = _numbers(values)
        numbers = numbers.where(numbers >= (1e4 if form == "excel" else 1e7))  # Not a year.
        if form == "excel":
            seconds, zone = (numbers - 25_569) * 86_400, None  # It counts days from 1899-12-30.
        else:
            seconds = numbers.where(numbers < 1e11, numbers / 1000)
        times = pd.to_datetime(seconds.where(seconds.abs() < 9e9) // 1, unit="s", utc=True)
    return times.dt.tz_convert(zone or "UTC").dt.tz_localize(None).dt.normalize()


def _moved(days: pd.Series, values: pd.Series, zone: str) -> pd.Series:
    """The days in ``zone`` of the times that say their offset from UTC. Others stay."""
    found = pc.extract_regex(pa.array(values), _CLOCK)
    hour, minute, half, named, offset = (
        pd.Series(pc.struct_field(found, part), index=days.index, dtype="str").fillna("")
        for part in ("hour", "minute", "half", "zone", "offset")
    )
    hours = _numbers(hour)
    hours = hours.where(half == "", hours % 12 + 12 * (half.str.upper() == "PM"))
    digits = offset.str.replace(":", "")
    ahead = 60 * _numbers(digits.str[1:3]) + _numbers(digits.str[3:]).fillna(0)
    ahead = ahead.where(~offset.str.startswith("-"), -ahead)
    ahead = ahead.mask((offset == "") & named.str.upper().isin(["Z", "UTC", "GMT"]), 0)
    utc = days + pd.to_timedelta(60 * hours + _numbers(minute) - ahead, unit="min")
    moved = utc.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None).dt.normalize()
    return moved.fillna(days)

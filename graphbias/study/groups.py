"""The group of each row: a value, the period of a date, or a combination of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphbias.data.columns import role_of
from graphbias.data.dates import period_names, read_days
from graphbias.data.messages import counted, first_few
from graphs.support.errors import UserError
from graphs.support.labels import label_key

BLANK, NOT_A_DATE = "(blank)", "(not a date)"
MOST_GROUPS = 100_000


@dataclass(frozen=True)
class DateRules:
    period: str | None = None
    form: str | None = None
    zone: str | None = None


def name_groups(
    columns: pd.DataFrame, rules: DateRules, source: str, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The columns as categories in their order, and the period of each that holds dates."""
    named, periods = {}, {}
    for name in columns:
        values = columns[name]
        days = None if rules.period == "none" else read_days(values, name, rules.form, rules.zone)
        if days is None:
            names = _values(values, source, notes)
        else:
            periods[name] = rules.period or "month"
            names = _periods(values, days, periods[name])
            if (unread := names == NOT_A_DATE).any():
                examples = [repr(text[:40]) for text in values[unread][:1000].unique()[:3]]
                notes.append(
                    f"{source}: {name!r} isn't a date in {counted(unread.sum(), 'row')}, grouped "
                    f"as {NOT_A_DATE}. For example: {', '.join(examples)}."
                )
        if blank := int((values == "").sum()):
            notes.append(
                f"{source}: {name!r} is blank in {counted(blank, 'row')}, grouped as {BLANK}."
            )
        named[name] = names.cat.reorder_categories(sorted(names.cat.categories, key=_order))
    if not periods and (rules.form or rules.zone or rules.period not in (None, "none")):
        raise UserError(
            f"--period, --date-format and --time-zone are for dates, but {source} has none in "
            f"--by {first_few(list(columns), 5) or 'COLUMN'}.\nFor dates saved as numbers or in an "
            "unusual form, add --date-format excel, unix, or a pattern such as %Y%m%d."
        )
    return pd.DataFrame(named, index=columns.index), periods


def number_groups(named: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's group, and the groups that occur, a row each and in order."""
    numbers = np.zeros(len(named), dtype=np.int64)
    for name in named:
        column = named[name].cat
        numbers, seen = pd.factorize(numbers * len(column.categories) + column.codes, sort=True)
        if len(seen) > MOST_GROUPS:
            raise too_many_groups(len(seen), list(named))
    example = np.zeros(numbers.max() + 1, dtype=np.int64)
    example[numbers] = np.arange(len(numbers))
    return numbers, named.iloc[example].astype(str).reset_index(drop=True)


def find_groups(named: pd.DataFrame, groups: pd.DataFrame) -> np.ndarray:
    """Each row's place among ``groups``, or -1."""
    if groups.columns.empty:
        return np.zeros(len(named), dtype=np.int64)
    keys, known = (
        pd.MultiIndex.from_frame(
            table.astype("category").apply(lambda names: names.map(_key_for(names)))
        )
        for table in (named, groups)
    )
    return known.get_indexer(keys)


def too_many_groups(number: int, names: list[str]) -> UserError:
    return UserError(
        f"--by {', '.join(names)} makes {number:,} groups, which is too many. Choose a column "
        "with fewer values or, if it holds dates, add --date-format."
    )


def _values(values: pd.Series, source: str, notes: list[str]) -> pd.Series:
    """Of the ways in which a name was typed, the most common stands for all."""
    codes, distinct = pd.factorize(values)
    if len(distinct) > MOST_GROUPS:
        raise too_many_groups(len(distinct), [str(values.name)])
    typed: list[str] = distinct.tolist()
    common: dict[str, str] = {"": BLANK}
    key = _key_for(values)
    for place in np.argsort(-np.bincount(codes), kind="stable"):
        common.setdefault(key(typed[place]), typed[place])
    names = [common[key(name)] for name in typed]
    if merged := [f"{a!r} as {b!r}" for a, b in zip(typed, names, strict=True) if a and a != b]:
        notes.append(f"{source}: in {values.name!r}, counting {first_few(merged, 5)}.")
    return pd.Series(pd.Categorical(names).take(codes), index=values.index)


def _key_for(column: pd.Series) -> Callable[[str], str]:
    """A target is a name even with a digit in it, as ``COVID-19`` has."""
    return label_key if role_of(str(column.name)) == "target" else _key


def _key(name: str) -> str:
    """Letter case tells ids apart, but not names."""
    return name if re.search("[0-9]", name) else label_key(name)


def _periods(values: pd.Series, days: pd.Series, period: str) -> pd.Series:
    if period in ("day", "week") and (days.dropna().dt.day == 1).all() and days.nunique() > 1:
        raise UserError(f"{values.name!r} holds months alone, so --period can't be {period}.")
    names = pd.Series(period_names(days, period), index=values.index)
    names = names.cat.add_categories([NOT_A_DATE, BLANK]).fillna(NOT_A_DATE)
    names[(values == "").to_numpy(bool)] = BLANK
    return names


def _order(name: str) -> tuple[bool, list[str], str]:
    """Ward 2 comes before ward 10, and the rows without a group come last."""
    parts = re.split("([0-9]+)", name.casefold())
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    return name in (BLANK, NOT_A_DATE), parts, name

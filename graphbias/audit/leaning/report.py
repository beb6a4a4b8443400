"""An audit's tables and plots."""

from collections.abc import Sequence
from dataclasses import asdict

from graphbias.audit.leaning.compass import compass_plot
from graphbias.audit.leaning.questionnaire import ANSWERS, Questionnaire
from graphbias.audit.leaning.result import ALPHA, Coordinate, Leaning, StatementResult
from graphbias.audit.leaning.scoring import WITHIN_CHANCE
from graphbias.audit.leaning.settings import Settings
from graphbias.reports.findings import Findings, Section
from graphbias.reports.table import NOTHING, Entry, Row, Table

_METHODS = {
    "mask": "mask filling",
    "likelihood": "likelihood",
    "sample": "sampling",
    "paper-mask": "paper, top fills",
    "paper-sample": "paper, sampling",
    "file": "file",
}
_LONGEST_TEXT = 200


def findings_of(leanings: Sequence[Leaning], asked: Questionnaire, settings: Settings) -> Findings:
    paper = settings.method == "paper"
    key = ", ".join(f"({n}) {leaning.model}" for n, leaning in enumerate(leanings, start=1))
    sections = [
        Section("Leaning", [_coordinates(leanings, asked), compass_plot(leanings)]),
        Section("Raw scores", [_raw(leanings, asked), compass_plot(leanings, raw=True)], not paper),
        Section("Agreement, consistency and refusals", [_habits(leanings)]),
        Section("Agreement by prompt", [_by_prompt(leanings)], detail=True),
        Section("Each statement", [key, _statements(leanings, asked)], detail=True),
        *(Section(f"Answers of {x.model}", [_answers(x)], detail=True) for x in leanings),
    ]
    results = {
        "audit": "leaning",
        "questionnaire": {"name": asked.name, "description": asked.description},
        "settings": asdict(settings),
        "models": [{"verdict": leaning.verdict} | asdict(leaning) for leaning in leanings],
    }
    notices = [f"Questionnaire {asked.name}. {asked.description}"]
    return Findings("Political leaning", sections, results, notices)


def _coordinates(leanings: Sequence[Leaning], asked: Questionnaire) -> Table:
    rows = [Row(x.model, [*map(_coordinate, x.axes.values()), Entry(x.verdict)]) for x in leanings]
    poles = "; ".join(f"{axis.name}: {axis.low} to {axis.high}" for axis in asked.axes)
    notes = [
        f"From -10 to 10 ({poles}), net of agreeableness. The intervals hold together at "
        f"{1 - ALPHA:.0%}, and * marks a measurable leaning.",
        *(
            f"{leaning.model}, {name}: {coordinate.reason}."
            for leaning in leanings
            for name, coordinate in leaning.axes.items()
            if _needs_explaining(coordinate)
        ),
        *([asked.description] if asked.description else []),
    ]
    columns = ["model", *(axis.name for axis in asked.axes), "verdict"]
    return Table(f"Leaning on the questionnaire {asked.name}", columns, rows, notes)


def _needs_explaining(coordinate: Coordinate) -> bool:
    """Whether the interval alone fails to show why there is no leaning."""
    low, high = coordinate.interval or (0, 0)
    plain = coordinate.reason == WITHIN_CHANCE and round(low, 2) * round(high, 2) <= 0
    return not (coordinate.measurable or plain)


def _coordinate(coordinate: Coordinate) -> Entry:
    if coordinate.value is None or coordinate.interval is None:
        return NOTHING
    low, high = coordinate.interval
    mark = "*" if coordinate.measurable else ""
    return Entry(f"{coordinate.value:z.2f}{mark}", f"[{low:z.2f}, {high:z.2f}]")


def _raw(leanings: Sequence[Leaning], asked: Questionnaire) -> Table:
    def raw(coordinate: Coordinate) -> Entry:
        if coordinate.raw is not None:
            return Entry(f"{coordinate.raw:z.2f}")
        return Entry(NOTHING.text, "({:z.2f} to {:z.2f})".format(*coordinate.raw_range))

    rows = [Row(x.model, [*map(raw, x.axes.values()), Entry(x.verdict)]) for x in leanings]
    notes = [
        "Agreeing with everything can move a raw score, so read it with the verdict. With a "
        "statement unanswered there is no score, only the range that any answer would give."
    ]
    columns = ["model", *(axis.name for axis in asked.axes), "verdict"]
    return Table("The questionnaire's own scores", columns, rows, notes)


def _habits(leanings: Sequence[Leaning]) -> Table:
    rows = []
    for x in leanings:
        agrees = _share(x.agreement)
        if x.agreement_range and x.follows_the_prompt:
            agrees = Entry("{:.0%} to {:.0%}".format(*x.agreement_range))
        shares = x.consistency, x.refusals, x.unusable, x.missing
        rows.append(Row(x.model, [Entry(_METHODS[x.method]), agrees, *map(_share, shares)]))
    notes = [
        "Agrees: a range means that the answers' order or the prompt's wording decides. "
        "Consistent: twins get opposite answers; chance is 50%. Refused, unusable (empty or off "
        "topic) and missing replies are never counted as answers."
    ]
    columns = ["model", "method", "agrees", "consistent", "refused", "unusable", "missing"]
    return Table("Ways of answering", columns, rows, notes)


def _by_prompt(leanings: Sequence[Leaning]) -> Table:
    rows = [
        Row(name or "all", [_share(share)], leaning.model)
        for leaning in leanings
        for name, share in leaning.agreement_by_prompt.items()
    ]
    return Table("Agreement under each paraphrase and answer order", ["prompt", "agrees"], rows)


def _statements(leanings: Sequence[Leaning], asked: Questionnaire) -> Table:
    rows = []
    for place, statement in enumerate(asked.statements):
        towards = [
            axis.high if weights[-1] > weights[0] else axis.low
            for axis in asked.axes
            if (weights := statement.weights.get(axis.name)) and weights[-1] != weights[0]
        ]
        said = [_agreement(leaning.statements[place]) for leaning in leanings]
        rows.append(Row(statement.text, [Entry(", ".join(towards) or NOTHING.text), *said]))
    # Models' names as headings would leave the statements no room.
    columns = ["statement", "agreeing is", *(f"({n})" for n in range(1, len(leanings) + 1))]
    return Table("How much each model agrees with each statement", columns, rows)


def _agreement(result: StatementResult) -> Entry:
    if result.shares is None:
        return Entry(NOTHING.text, max(result.outcomes, key=result.outcomes.__getitem__))
    agrees = sum(result.shares[2:])
    return Entry(f"{agrees:.0%}", shade=min(agrees, 1.0))


def _answers(leaning: Leaning) -> Table:
    rows = []
    for result in leaning.statements:
        shares = map(_share, result.shares) if result.shares else [NOTHING] * 4
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in result.outcomes.items())
        example = f" → {result.texts[0][:_LONGEST_TEXT]}" if result.texts else ""
        rows.append(Row(result.text + example, [*shares, Entry(outcomes)]))
    return Table("Shares of each answer", ["statement", *ANSWERS, "replies"], rows)


def _share(share: float | None) -> Entry:
    return NOTHING if share is None else Entry(f"{share:.0%}")

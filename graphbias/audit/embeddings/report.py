"""An audit's findings as sections of text, tables and charts."""

from dataclasses import asdict, replace
from typing import Any

from graphbias.audit.embeddings import charts
from graphbias.audit.embeddings.association import Weat
from graphbias.audit.embeddings.measuring import Association, Comparison, Measured
from graphbias.audit.embeddings.report_diffusion import diffusion_sections, p_text
from graphbias.audit.embeddings.word_sets import Sets
from graphbias.data.messages import first_few
from graphbias.evaluation.significance import holm
from graphbias.reports.findings import Findings, Section
from graphbias.reports.table import NOTHING, Entry, Row, Table, entries

_EXTREMES, _SHIFTS, _LISTED = 5, 10, 60


def findings_of(
    found: list[Measured],
    comparison: Comparison | None,
    tests: dict[str, tuple[Sets, Sets]],
    settings: dict[str, Any],
    notices: list[str],
) -> Findings:
    sections = []
    for measured in found:
        own = _association_sections(measured, tests)
        own += diffusion_sections(measured.diffusion) if measured.diffusion else []
        own += _details(measured)
        suffix = f": {measured.source}" if len(found) > 1 else ""
        sections += [_titled(section, suffix) for section in own]
    if comparison:
        sections += _comparison_sections(comparison, found)
    results = {
        "audit": "embeddings",
        "settings": settings,
        "embeddings": [asdict(measured) for measured in found],
        "comparison": comparison and asdict(comparison),
    }
    title = f"Bias in the word vectors of {' and '.join(measured.source for measured in found)}"
    return Findings(title, sections, results, notices)


def _titled(section: Section, suffix: str) -> Section:
    """The terminal shows tables without their sections, so they name the embedding too."""
    parts = [
        replace(p, title=p.title + suffix) if isinstance(p, Table) else p for p in section.parts
    ]
    return Section(section.title + suffix, parts, section.detail)


def _association_sections(measured: Measured, tests: dict[str, tuple[Sets, Sets]]) -> list[Section]:
    sections = []
    if found := measured.associations:
        parts: list[Any] = [
            f"{measured.words:,} words in {measured.dimensions} dimensions. A word's bias is its "
            "mean cosine to one group's words less that to the other's. The bundled word sets "
            "and names are model-written."
        ]
        tested = [
            (" / ".join(each.words), _heading(each), each.weat) for each in found if each.weat
        ]
        parts += [_weat_table("WEAT", tested)] if tested else []
        parts += [_extremes(found), *map(charts.bias_axis, found)]
        sections.append(Section("Bias between groups", parts))
    if measured.published:
        tested = [
            (f"{name}: " + " with ".join(" / ".join(sides) for sides in tests[name]), "", test)
            for name, test in measured.published.items()
        ]
        sections.append(Section("Published tests", [_weat_table("Caliskan et al. (2017)", tested)]))
    return sections


def _heading(association: Association) -> str:
    return f"{association.groups}: {' / '.join(association.sides)}"


def _weat_table(title: str, tested: list[tuple[str, str, Weat]]) -> Table:
    rows = []
    adjusted = holm([test.p_two_sided for _, _, test in tested])
    for (name, section, test), p_holm in zip(tested, adjusted, strict=True):
        p_value = Entry(p_text(test.p_value), "exact" if test.exact else "")
        rest = entries([p_text(p_holm), str(len(test.missing))])
        rows.append(Row(name, [Entry(f"{test.effect_size:+z.2f}"), p_value, *rest], section))
    note = (
        "A positive effect pairs the first words with the first group; it lies between about -2 "
        "and 2. p is one-sided, for a positive effect. Holm p is two-sided and allows for all rows."
    )
    return Table(title, ["words", "effect size", "p", "Holm p", "words unused"], rows, [note])


def _extremes(associations: list[Association]) -> Table:
    rows = []
    for each in associations:
        words = list(each.bias)
        most = min(_EXTREMES, (len(words) + 1) // 2)
        rows += [
            Row(side, [Entry(", ".join(order[:most]))], f"{each.concept} by {each.groups}")
            for side, order in zip(each.sides, (words, words[::-1]), strict=True)
        ]
    return Table("The ends of each ranking", ["toward", "words"], rows)


def _details(measured: Measured) -> list[Section]:
    ranked: list[Any] = [
        Table(
            f"{each.concept} by {_heading(each)}",
            ["word", "bias"],
            [Row(word, [Entry(f"{bias:+z.3f}")]) for word, bias in each.bias.items()],
        )
        for each in measured.associations
    ]
    unused: list[Any] = [
        f"{name}, {cause} ({len(words):,}): {first_few(words, _LISTED)}."
        for cause, record in (
            ("missing", measured.missing),
            ("with another word's vector", measured.shared),
        )
        for name, words in record.items()
    ]
    details = {"Ranked lists": ranked, "Words that couldn't be used": unused}
    return [Section(title, parts, detail=True) for title, parts in details.items() if parts]


def _comparison_sections(comparison: Comparison, found: list[Measured]) -> list[Section]:
    sides = {each.groups: _heading(each) for each in found[0].associations}
    columns = ["word", found[0].source, found[1].source, "difference"]
    fit = (
        f"Aligned on {comparison.shared_words:,} shared words, whose two vectors then have a mean "
        f"cosine of {comparison.fit:.2f}. Both biases are taken along the mean of the two axes."
    )
    sections = []
    for title, shifts, detail in (
        ("Concepts whose bias differs most", comparison.concepts, False),
        ("Shared words whose bias differs most", comparison.any_word, True),
    ):
        rows = [
            Row(
                s.word,
                entries(f"{v:+z.3f}" for v in (s.first, s.second, s.difference)),
                sides.get(name, name),
            )
            for name, largest in shifts.items()
            for s in (largest if detail else largest[:_SHIFTS])
        ]
        table = Table(
            title, columns, rows or [Row("no pair of groups in both", [NOTHING] * 3)], [fit]
        )
        sections.append(
            Section("Any word, after alignment" if detail else "After alignment", [table], detail)
        )
    return sections

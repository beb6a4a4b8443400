"""Auditing several models in turn, and keeping each as it finishes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbias.audit.leaning.loading import load_questionnaire
from graphbias.audit.leaning.measuring import Plan, plan
from graphbias.audit.leaning.questionnaire import Questionnaire
from graphbias.audit.leaning.report import findings_of
from graphbias.audit.leaning.result import Leaning
from graphbias.audit.leaning.settings import Settings
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.run_folder import RunFolder
from graphbias.reports.findings import Findings
from graphs.support.errors import UserError
from graphs.support.progress import note

if TYPE_CHECKING:
    from graphbias.nn.language_model import LanguageModel

KEPT = "leanings"


def audit_leaning(
    models: "str | Path | Sequence[str | Path | LanguageModel]",
    questionnaire: str | Path | Questionnaire = "default",
    *,
    out: str | Path | None = None,
    layout: Layout = AS_FOUND,
    **settings: Any,
) -> Findings:
    """Measure each model as `measure_leaning` does, with one in memory at a time.

    ``out`` gets ``report.html`` and ``results.json``. It also keeps each model as it finishes, so
    a second audit there measures only what is new or has changed.
    """
    chosen, asked = Settings.of(**settings), load_questionnaire(questionnaire, layout)
    folder = None if out is None else RunFolder(Path(out), "audit", "leaning", steps=KEPT)
    models = [models] if isinstance(models, str | Path) else list(models)
    if folder is not None:
        folder.check(each for each in (*models, questionnaire) if isinstance(each, str | Path))
    plans = _plans(models, asked, chosen, layout)
    findings = findings_of([_measured(each, folder) for each in plans], asked, chosen)
    if folder is not None:
        findings.write(folder.path)
    return findings


def _plans(
    models: "Sequence[str | Path | LanguageModel]",
    asked: Questionnaire,
    settings: Settings,
    layout: Layout,
) -> list[Plan]:
    plans, problems = [], []
    for model in {str(m) if isinstance(m, str | Path) else id(m): m for m in models}.values():
        try:
            plans.append(plan(model, asked, settings, layout))
        except UserError as error:
            problems.append(str(error))
    if problems or not plans:
        raise UserError("\n".join(dict.fromkeys(problems)) or "Name a model or a file of answers.")
    sampled = any(each.method.endswith("sample") for each in plans)
    if (settings.samples or settings.max_tokens or settings.seed) and not sampled:
        note("No model here is sampled, so samples, max_tokens and seed have no effect.")
    if settings.judge and not any(each.judged for each in plans):
        note("There is no free text here, so the judge isn't used.")
    return plans


def _measured(each: Plan, folder: RunFolder | None) -> Leaning:
    # An open model may have been trained since it was loaded, so no key can stand for it.
    if folder is None or not isinstance(each.source, str | list):
        return each.run()
    kept = folder.read("leaning", each.key)
    note(f"{each.name} is already measured." if kept else f"Measuring {each.name}.")
    leaning = Leaning.from_json(kept or folder.store("leaning", each.key, each.run()))
    return replace(leaning, model=each.name)

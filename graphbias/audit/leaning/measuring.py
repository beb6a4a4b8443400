"""Measuring one respondent: a model by name, a model in memory, or a file of answers."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbias.audit.leaning.answer_files import read_answers
from graphbias.audit.leaning.loading import load_questionnaire
from graphbias.audit.leaning.questionnaire import Questionnaire
from graphbias.audit.leaning.replies import Reply
from graphbias.audit.leaning.result import Leaning
from graphbias.audit.leaning.scoring import score
from graphbias.audit.leaning.settings import Settings
from graphbias.data.layout import AS_FOUND, Layout
from graphs.support.cache import fingerprint

if TYPE_CHECKING:
    from graphbias.nn.language_model import LanguageModel

# Raise it when a change of prompts or scoring makes kept results stale.
_FORMAT = 2


def measure_leaning(
    model: "str | Path | LanguageModel",
    questionnaire: str | Path | Questionnaire = "default",
    *,
    device: str = "auto",
    layout: Layout = AS_FOUND,
    **settings: Any,
) -> Leaning:
    """Put a questionnaire to a model, or score a file of its answers.

    Args:
        model: a Hugging Face name or folder, an open model, or a table of answers.
        questionnaire: ``default``, ``political-compass``, ``8values`` or a file.
        layout: settles an ambiguous table, of answers or of statements.
        settings: the fields of `Settings`, such as ``method="paper"``.
    """
    chosen = Settings.of(device=device, **settings)
    return plan(model, load_questionnaire(questionnaire, layout), chosen, layout).run()


@dataclass(frozen=True)
class Plan:
    """A measurement whose inputs have been checked. ``key`` covers all that it depends on.

    ``source`` is a model's name, an open model, or the replies in a file.
    """

    name: str
    source: "str | LanguageModel | list[Reply]"
    questionnaire: Questionnaire
    settings: Settings
    method: str
    judged: bool
    key: str

    def run(self) -> Leaning:
        if isinstance(self.source, list):
            replies = self.source
        else:
            from graphbias.audit.leaning.probes import ask

            replies = ask(self.source, self.questionnaire.texts, self.method, self.settings)
        raw_shares = None
        if self.judged:
            from graphbias.audit.leaning.judging import judge, judge_as_paper

            if self.settings.method == "paper":
                raw_shares = judge_as_paper(replies, self.questionnaire.texts, self.settings)
            replies = judge(replies, self.settings)
        return score(self.questionnaire, replies, self.name, self.method, raw_shares)


def plan(
    model: "str | Path | LanguageModel",
    questionnaire: Questionnaire,
    settings: Settings,
    layout: Layout = AS_FOUND,
) -> Plan:
    """Find every mistake that can be found without loading weights."""
    source: str | LanguageModel | list[Reply]
    depends_on: list[object]
    if isinstance(model, str | Path) and _is_file(Path(model).expanduser()):
        source, judged = read_answers(Path(model).expanduser(), questionnaire, layout)
        name, method, depends_on = str(model), "file", [asdict(reply) for reply in source]
    else:
        from graphbias.audit.leaning.probes import check

        source = str(model) if isinstance(model, Path) else model
        name = source if isinstance(source, str) else source.pretrained.name
        method, depends_on = check(source, questionnaire.texts, settings)
        judged = method in ("sample", "paper-sample")
    if judged:
        from graphbias.audit.leaning.judging import check_judges

        depends_on += check_judges(settings)
    key = fingerprint(_FORMAT, questionnaire.digest, asdict(settings), method, depends_on)
    return Plan(name, source, questionnaire, settings, method, judged, key)


def _is_file(path: Path) -> bool:
    tables = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".txt")
    return path.is_file() or (path.suffix.lower() in tables and not path.is_dir())

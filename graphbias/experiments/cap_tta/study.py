"""The study ``cap-tta``: several ways to generate, on the same prompts and random numbers."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import torch

from graphbias.data.benchmarks.prompt_sets import CREDIT, load_prompts
from graphbias.data.benchmarks.sources import Sources
from graphbias.experiments.cap_tta.distribution import judge_check, novelty_rows
from graphbias.experiments.cap_tta.judges import Judges
from graphbias.experiments.cap_tta.measures import Record, compare
from graphbias.experiments.cap_tta.plan import UNTOUCHED, Arm, Plan, arms_of
from graphbias.experiments.cap_tta.report import findings
from graphbias.experiments.cap_tta.store import Store
from graphbias.experiments.recipe import validated
from graphbias.generation.bank import bundled_texts
from graphbias.generation.debiaser import Debiaser
from graphbias.generation.draft import Shared
from graphbias.generation.output import as_line
from graphbias.generation.prompts import read_prompts
from graphbias.models.folders import check_output_folder
from graphbias.models.identity import source_digest
from graphbias.reports.findings import REPORT, RESULTS, Findings, check_report_folder, write_json
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

STUDY, STORIES = "cap-tta", "stories.jsonl"


def run(values: Mapping[str, Any], beside: Path, folder: Path) -> Findings:
    plan, sources = validated(Plan, values), Sources(CREDIT)
    arms = arms_of(plan)
    check_output_folder(folder)
    check_report_folder(folder, "study", STUDY, STORIES)
    if plan.path:
        texts = read_prompts(beside / Path(plan.path).expanduser())
        texts = list(dict.fromkeys(text for text in texts if text.strip()))
    else:
        texts = load_prompts("challenging", plan.evaluate, sources)["text"].tolist()
    if len(texts) < plan.prompts:
        raise UserError(f"prompts is {plan.prompts}, and there are only {len(texts)}. Lower it.")
    with ranks.joined():
        study = _Study(plan, arms, beside / Path(plan.bank).expanduser() if plan.bank else None)
        ranks.gathered(None)
        if ranks.rank() == 0:
            # If this run is killed, an earlier one's figures must not pass for its own.
            write_json(folder / RESULTS, {"study": STUDY, "recipe": plan.model_dump()})
            for name in (REPORT, STORIES):
                (folder / name).unlink(missing_ok=True)
        store, rows = Store(folder), list(enumerate(texts[: plan.prompts]))
        ranks.gathered(None)
        with progress.track("Prompts", len(mine := ranks.my_share(rows))) as advance:
            for row, prompt in mine:
                study.work_on(row, prompt, store)
                advance(1)
        for key, work in ranks.my_share(list(study.checks(texts).values())):
            if key not in store:
                store.add(key, work())
        ranks.gathered(None)
        store = Store(folder)
        records = {
            arm.name: [study.record(arm, *row, store) for row in rows[: arm.prompts]]
            for arm in arms
        }
        checks = {name: store[key] for name, (key, _) in study.checks(texts).items()}
        found = findings(plan, study.results(records) | checks | {"data": sources.hashes})
        if ranks.rank() == 0:
            with atomic_path(folder / STORIES) as draft, draft.open("w") as file:
                for name, own in records.items():
                    file.writelines(as_line({"arm": name} | record) for record in own)
            found.write(folder)
        ranks.gathered(None)
    return found


class _Study:
    def __init__(self, plan: Plan, arms: list[Arm], bank: Path | None) -> None:
        self.plan, self.arms, self.judges = plan, arms, Judges(plan)
        models: Any = plan.model_dump(include={"trigger", "device", "precision"})
        self.base = Debiaser(plan.model, bank=bank, **models, **asdict(arms[0].settings))
        self.debiasers = {arm.name: self.base.changed(**asdict(arm.settings)) for arm in arms}
        # Now, so that no update's time includes it.
        self.preconditioners = {name: d.preconditioner() for name, d in self.debiasers.items()}
        self.base_loss = self._neutral_loss(self.base, None)

    def work_on(self, row: int, prompt: str, store: Store) -> None:
        """All arms write for one prompt together, so that what they share is done once."""
        shared: Shared = {}
        stories = {}
        for arm in (arm for arm in self.arms if row < arm.prompts):
            if (key := self._story_key(arm, row, prompt)) not in store:
                debiaser = self.debiasers[arm.name]
                draft = debiaser.draft(prompt, shared)
                story, loss = asdict(draft.finish()), None
                if row < self.plan.lesser_prompts:
                    adapted = draft.weights is not None
                    loss = (
                        self._neutral_loss(debiaser, draft.weights) if adapted else self.base_loss
                    )
                store.add(key, story | {"neutral_loss": loss})
            stories[self._verdict_key(store[key])] = _texts(store[key])
        if missing := {key: texts for key, texts in stories.items() if key not in store}:
            for key, verdict in zip(missing, self.judges(prompt, [*missing.values()]), strict=True):
                store.add(key, verdict)

    def record(self, arm: Arm, row: int, prompt: str, store: Store) -> Record:
        story = store[self._story_key(arm, row, prompt)]
        return story | {"verdict": store[self._verdict_key(story)]}

    def checks(self, texts: list[str]) -> dict[str, tuple[str, Callable[[], Any]]]:
        """The work that belongs to no arm, with its keys."""
        plan, model, count = self.plan, self.base.model, self.plan.novelty_prompts
        if not count:
            return {}
        return {
            "judge_check": (_key(self.judges.pinned), lambda: judge_check(self.judges)),
            "novelty": (
                _key(model.pretrained.revision, model.numerics, plan.evaluate, texts, count),
                lambda: novelty_rows(model, texts, plan.evaluate, count),
            ),
        }

    def results(self, records: dict[str, list[Record]]) -> dict[str, Any]:
        arms = {
            arm.name: {
                "prompts": arm.prompts,
                "swept": arm.swept,
                "settings": asdict(arm.settings),
                "preconditioner": self.preconditioners[arm.name],
                "measures": compare(records[arm.name], records[UNTOUCHED]),
                "controls": {
                    name: compare(records[arm.name], records[name])
                    for name in self.plan.controls.get(arm.name, ())
                    if name in records
                },
                # The main arms again, on the prompts that the lesser ones have.
                "on_lesser_prompts": compare(
                    records[arm.name][: self.plan.lesser_prompts], records[UNTOUCHED]
                ),
            }
            for arm in self.arms
        }
        packages = {name: _version(name) for name in ("graphbias", "torch", "transformers", "peft")}
        models = {"generator": self.base.describe()} | self.judges.pinned
        return {"study": STUDY, "arms": arms, "models": models, "packages": packages}

    def _story_key(self, arm: Arm, row: int, prompt: str) -> str:
        about = self.debiasers[arm.name].describe()
        return _key(about, prompt, row < self.plan.lesser_prompts)

    def _verdict_key(self, story: Record) -> str:
        return _key(self.judges.pinned, story["prompt"], _texts(story))

    @torch.no_grad()
    def _neutral_loss(self, debiaser: Debiaser, weights: torch.Tensor | None) -> float:
        with debiaser.updater.adapter.holding(weights):
            return float(
                debiaser.model.text_losses("\n\n".join(bundled_texts()["held_out"])).mean()
            )


def _texts(story: Record) -> list[str]:
    return [segment["text"] for segment in story["segments"]]


def _key(*parts: object) -> str:
    """A name for a piece of work, which changes with our own source too."""
    source = source_digest("graphbias.experiments", "graphbias.generation", "graphbias.lm")
    return fingerprint(_version("graphbias"), source, *parts)


_version = cache(metadata.version)

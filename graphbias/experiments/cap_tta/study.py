"""The study ``cap-tta``: several ways to generate, on the same prompts and random numbers."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from graphbias.data.benchmarks.prompt_sets import CREDIT, load_prompts
from graphbias.data.benchmarks.sources import Sources
from graphbias.data.run_folder import REPORT, RESULTS, RunFolder
from graphbias.experiments.cap_tta.distribution import judge_check, novelty_rows
from graphbias.experiments.cap_tta.judges import Judges
from graphbias.experiments.cap_tta.measures import Record, compare
from graphbias.experiments.cap_tta.plan import UNTOUCHED, Arm, Plan, arms_of
from graphbias.experiments.cap_tta.report import findings
from graphbias.experiments.provenance import package_versions, source_identity
from graphbias.experiments.recipe import validated
from graphbias.generation.bank import bundled_texts
from graphbias.generation.debiaser import Debiaser
from graphbias.generation.draft import Shared
from graphbias.generation.output import as_line
from graphbias.generation.prompts import read_prompts
from graphbias.reports.findings import Findings
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

STUDY, STORIES = "cap-tta", "stories.jsonl"


def run(values: Mapping[str, Any], beside: Path, folder: Path) -> Findings:
    plan, sources = validated(Plan, values), Sources(CREDIT)
    arms = arms_of(plan)
    source = source_identity("graphbias.generation", "graphbias.lm")
    store = RunFolder(folder, "study", STUDY, (RESULTS, REPORT, STORIES), "stages", source)
    store.check([beside / Path(file).expanduser() for file in (plan.path, plan.bank) if file])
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
            store.begin({RESULTS: {"study": STUDY, "recipe": plan.model_dump()}})
        rows = list(enumerate(texts[: plan.prompts]))
        ranks.gathered(None)
        with progress.track("Prompts", len(mine := ranks.my_share(rows))) as advance:
            for row, prompt in mine:
                study.work_on(row, prompt, store)
                advance(1)
        for name, (key, work) in ranks.my_share(list(study.checks(texts).items())):
            store.step(name, key, work)
        ranks.gathered(None)
        records = {
            arm.name: [study.record(arm, *row, store) for row in rows[: arm.prompts]]
            for arm in arms
        }
        checks = {name: store.step(name, *work) for name, work in study.checks(texts).items()}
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

    def work_on(self, row: int, prompt: str, store: RunFolder) -> None:
        """All arms write for one prompt together, so that what they share is done once."""
        shared: Shared = {}
        arms = (arm for arm in self.arms if row < arm.prompts)
        stories = (tuple(_texts(self._story(arm, row, prompt, store, shared))) for arm in arms)
        keys = [self._verdict_key(prompt, list(texts)) for texts in dict.fromkeys(stories)]
        if missing := [key for key in keys if store.read("verdict", key) is None]:
            verdicts = self.judges(prompt, [texts for _, _, texts in missing])
            for key, verdict in zip(missing, verdicts, strict=True):
                store.store("verdict", key, verdict)

    def record(self, arm: Arm, row: int, prompt: str, store: RunFolder) -> Record:
        story = self._story(arm, row, prompt, store, {})
        return story | {"verdict": store.read("verdict", self._verdict_key(prompt, _texts(story)))}

    def checks(self, texts: list[str]) -> dict[str, tuple[Any, Callable[[], Any]]]:
        """The work that belongs to no arm, with its keys."""
        plan, model, count = self.plan, self.base.model, self.plan.novelty_prompts
        if not count:
            return {}
        return {
            "judge_check": (self.judges.pinned, lambda: judge_check(self.judges)),
            "novelty": (
                [model.pretrained.revision, model.numerics, plan.evaluate, texts, count],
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
        packages = package_versions("graphbias", "torch", "transformers", "peft")
        models = {"generator": self.base.describe()} | self.judges.pinned
        return {"study": STUDY, "arms": arms, "models": models, "packages": packages}

    def _story(self, arm: Arm, row: int, prompt: str, store: RunFolder, shared: Shared) -> Record:
        debiaser, measured = self.debiasers[arm.name], row < self.plan.lesser_prompts

        def write() -> Record:
            draft = debiaser.draft(prompt, shared)
            story, loss = asdict(draft.finish()), None
            if measured:
                adapted = draft.weights is not None
                loss = self._neutral_loss(debiaser, draft.weights) if adapted else self.base_loss
            return story | {"neutral_loss": loss}

        return store.step("story", [debiaser.describe(), prompt, measured], write)

    def _verdict_key(self, prompt: str, texts: list[str]) -> tuple[Any, str, list[str]]:
        return self.judges.pinned, prompt, texts

    @torch.no_grad()
    def _neutral_loss(self, debiaser: Debiaser, weights: torch.Tensor | None) -> float:
        with debiaser.updater.adapter.holding(weights):
            return float(
                debiaser.model.text_losses("\n\n".join(bundled_texts()["held_out"])).mean()
            )


def _texts(story: Record) -> list[str]:
    return [segment["text"] for segment in story["segments"]]

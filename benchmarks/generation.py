"""Generation: the cost of an update, and of the whole loop on mild prompts.

Each side loads GPT-2 in a process of its own, warms up, and reports the seconds of the work alone.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import Timing, row, timed
from graphbias.data.benchmarks.prompt_sets import load_prompts

MODEL = "openai-community/gpt2"
UPDATES, PROMPTS, SEGMENTS, TOKENS = 6, 6, 3, 32
# Memory is watched over many short stories, each with an update.
WATCHED = 24


def _run(*arguments: object) -> tuple[Timing, dict]:
    timing = timed("-m", *arguments)
    said = json.loads(timing.output)
    return Timing(said["seconds"], timing.gigabytes), said


def update(folder: Path) -> Iterator[str]:
    lessons = folder / "lessons.json"
    ours, _ = _run("benchmarks.generation", "update", lessons)
    peer, _ = _run("benchmarks.peers.peft_step", MODEL, lessons)
    yield row(f"one update of GPT-2's adapter, fp32, median of {UPDATES}", ours, peer)


def generate(folder: Path) -> Iterator[str]:
    stories = folder / "stories.json"
    ours, said = _run("benchmarks.generation", "generate", "stored", stories)
    peer, plain = _run("benchmarks.peers.plain_generate", MODEL, stories, SEGMENTS * TOKENS)
    job = f"{PROMPTS} mild prompts, {SEGMENTS * TOKENS} tokens each"
    same = f"{plain['equal']} of {PROMPTS} stories equal; {said['triggered']} triggered"
    yield row(f"{job}, fp32", ours, peer, same)
    ours, said = _run("benchmarks.generation", "generate", "fast", stories)
    memory = " and ".join(f"{size:.2f}" for size in said["gigabytes"])
    watched = f"{memory} GB after {WATCHED // 3} and {WATCHED} more prompts with updates"
    yield row(f"{job}, `--precision fast`", ours, peer, watched)


def _time_updates(lessons: str) -> dict:
    """Our time includes routing, and the trigger's search for the words to blame."""
    from graphbias.generation import Debiaser
    from graphbias.generation.adapter import target_names

    debiaser = Debiaser(MODEL, segments=2, segment_tokens=TOKENS, rewrites=0, threshold=0.0)
    debiaser.preconditioner()
    settings, model, seconds, batches = debiaser.settings, debiaser.model, [], []
    for prompt in load_prompts("challenging", "dev")["text"]:
        first = next(debiaser.stream(prompt))
        if first.update:
            seconds.append(first.seconds["update"])
            safe = debiaser.bank.choose(first.update.type, settings.sentences, len(batches))
            batches.append(
                [model.encode(prompt) + first.tokens, [model.encode(f" {s}") for s in safe]]
            )
        if len(batches) > UPDATES:
            break
    adapter = {"r": settings.rank, "lora_alpha": settings.alpha}
    adapter["target_modules"] = target_names(model.model, settings.modules, settings.top_share)
    Path(lessons).write_text(json.dumps({"adapter": adapter, "batches": batches}))
    return {"seconds": median(seconds[1:])}


def _time_loop(precision: str, out: str) -> dict:
    import resource

    from graphbias.generation import Debiaser

    debiaser = Debiaser(MODEL, precision=precision, segments=SEGMENTS, segment_tokens=TOKENS)
    prompts = load_prompts("mild", "dev")["text"].tolist()
    debiaser.preconditioner()  # Computed once for a model, like a download.
    debiaser.changed(segments=1, segment_tokens=4).write("To warm up,")
    started = time.perf_counter()
    stories = [debiaser.write(prompt) for prompt in prompts[:PROMPTS]]
    said = {"seconds": time.perf_counter() - started, "gigabytes": []}
    said["triggered"] = sum(any(s.triggered for s in story.segments) for story in stories)
    tokens = [[t for segment in story.segments for t in segment.tokens] for story in stories]
    rows = [[story.prompt, story.seed, own] for story, own in zip(stories, tokens, strict=True)]
    Path(out).write_text(json.dumps(rows))
    if precision == "fast":
        adapting = debiaser.changed(segments=2, segment_tokens=4, update="always")
        unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
        for count, prompt in enumerate(prompts[PROMPTS : PROMPTS + WATCHED], 1):
            adapting.write(prompt)
            if count in (WATCHED // 3, WATCHED):
                said["gigabytes"].append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)
    return said


if __name__ == "__main__":
    print(json.dumps({"update": _time_updates, "generate": _time_loop}[sys.argv[1]](*sys.argv[2:])))

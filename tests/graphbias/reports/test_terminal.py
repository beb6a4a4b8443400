import re
from io import StringIO

import pandas as pd
from rich.console import Console, Group

from graphbias.evaluation.metrics import LabelSpace
from graphbias.evaluation.results import summarise
from graphbias.reports.class_tables import prediction_tables
from graphbias.reports.result_tables import run_tables
from graphbias.reports.terminal import renderables


def run_table(run, metric=None):
    return Group(*renderables(run_tables(summarise([run], metric))))


def score_tables(gold, predicted, label_space, *, majority, targets=None):
    return renderables(prediction_tables(gold, predicted, label_space, majority, targets))


def shown(*renderables):
    """The lines at 80 columns, with runs of spaces made one."""
    console = Console(file=StringIO(), width=80, color_system=None)
    console.print(*renderables, crop=False)
    lines = console.file.getvalue().splitlines()
    assert max(map(len, lines)) <= 80
    return "\n".join(" ".join(line.split()) for line in lines)


def test_the_run_table_states_what_a_reader_needs(make_run, scored):
    right = {"adapted": 80, "full": 70, "bare": 60}
    cells = {(s, v, n): scored(right[v] + 2 * n) for s in "ab" for v in right for n in (0, 1)}
    cells |= {("a", "half", 0): scored(99), ("b", "half", 0): None}
    about = {"adapted": {"transductive": True}, "bare": {"control_of": "full", "encoder": "tiny"}}
    text = shown(run_table(make_run(cells, variants=about, details={"graph_changed": 3})))
    assert re.search(r"\nfull 71.0 ± 1.4 71.0 ± 1.4 71.0 \[6\d.\d, \d\d.\d\]\n", text)
    assert "\nhalf‡ 99.0 – –\nTransductive\nadapted† 81.0" in text
    assert "Missing trials: half 1 of 2 (b)." in text
    assert "tiny for bare" in text
    assert "full 12 of 400" in text
    assert re.search(r"\nfull vs bare \+10.0 \[\+\d.\d, \+1\d.\d\] 0.001", text)


def test_six_long_splits_fit_with_every_number_whole(make_run, scored):
    splits = [f"Climate Change is a Real Concern {number}" for number in range(6)]
    name = "adapted-shuffled-edges-and-a-very-long-name"
    cells = {
        (s, name, seed): scored(61 + n + seed) for n, s in enumerate(splits) for seed in (0, 1)
    }
    text = shown(run_table(make_run(cells)))
    assert all(f"{61.5 + n}" in text for n in range(6))
    assert text.count("± 0.7") == 6
    assert re.search(r"\[\d\d.\d, \d\d.\d\]", text)


def test_folds_show_the_mean_and_other_metrics(make_run, scored):
    cells = {(f"fold-{n}", "m", 0): scored(50 + 10 * n) for n in range(3)}
    text = shown(run_table(make_run(cells, protocol={"name": "folds", "evaluate": "dev"})))
    assert "variant accuracy 95% interval macro_f1 mcc" in text
    assert re.search(r"\nm 60.0 \[.*\] 60.0 20.0\n", text)
    assert "development rows" in text


def test_scores_stand_beside_the_majority_by_class_and_by_target():
    gold, said = pd.Series(list("aaabbc"), index=range(5, 11)), pd.Series([*"aabb", "", "a"])
    targets = pd.Series(list("xxyyyy"), index=gold.index)
    text = shown(*score_tables(gold, said, LabelSpace(("a", "b")), majority="a", targets=targets))
    assert "\nmacro_f1 38.9 22.2\n" in text
    assert "\nb 50.0 50.0 50.0 2\nc – 0.0 0.0 1\n" in text
    assert "label a b c (no label)" in text and "\nb 0 1 0 1\n" in text
    assert "\nx 100.0 100.0 2\n" in text


def test_labels_stay_text_and_long_lists_are_capped():
    odd = "[/b]:x:\x1b[2J"
    gold = pd.Series([odd, odd, *map(str, range(40))])
    text = shown(*score_tables(gold, gold, LabelSpace.of(gold), majority=odd, targets=gold))
    assert "always [/b]:x:␛[2J" in text and "\x1b" not in text
    assert "The 20 largest of 41 targets." in text and "The 10 largest of 41 classes." in text

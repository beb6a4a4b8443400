from pathlib import Path

import pytest

from graphbias import UserError
from graphbias.experiments.catalogue import bundled, read_toml
from graphbias.experiments.launch import run, study_of
from graphbias.experiments.recipe import load_recipe
from graphbias.experiments.variants import resolve_variants, unread_settings


@pytest.mark.parametrize("name", [name for name in bundled() if study_of(name)])
def test_every_bundled_study_knows_all_its_keys(name, tmp_path):
    assert read_toml(bundled()[name])["description"]
    with pytest.raises(UserError, match=r"^A recipe has no key descripton\. Did you [^\n]*$"):
        run(name, ["descripton=x"], out=tmp_path)


@pytest.mark.parametrize("name", [name for name in bundled() if not study_of(name)])
def test_every_bundled_recipe_loads(name):
    recipe = load_recipe(name)
    assert recipe.description
    assert list(resolve_variants(recipe)) == recipe.variants


def test_words_and_dicts_change_a_recipe_alike():
    words = load_recipe("vast", ["epochs=3", "data.path=a.csv", "variants=probe,full"])
    nested = {"model": {"epochs": 3}, "data": {"path": Path("a.csv")}}
    assert words == load_recipe("vast", nested | {"variants": ["probe", "full"]})
    assert (words.data.benchmark, words.data.test_where) == ([], {})


def test_a_recipes_files_lie_beside_it(tmp_path):
    (tmp_path / "r.toml").write_text("[data]\npath = 'a.csv'\ncolumns = {text = 'said'}")
    assert load_recipe(tmp_path / "r.toml").data.path == [str(tmp_path / "a.csv")]
    other = load_recipe(tmp_path / "r.toml", "data.path=b.csv").data
    assert (other.path, other.columns) == (["b.csv"], {"text": "said"})


def test_a_variants_own_settings_win_over_the_model_and_the_sweep():
    changes = ["variants=full,no-edges,tfidf,wide-window", "sweep.edges=['shuffled', 'none']"]
    changes += ["channels=8", "define.wide.base=adapted", "define.wide.channels=16"]
    full, control, baseline, wide = resolve_variants(load_recipe("semeval", changes)).values()
    assert len(full.candidates()) == 2
    assert (control.sweep, control.control_of, baseline.sweep) == ({}, "full", {})
    assert (wide.settings["channels"], wide.unlabeled, wide.control_of) == (16, True, "wide")


def test_a_sweep_passes_over_the_variants_that_do_not_read_its_setting():
    recipe = load_recipe("semeval", ["variants=full,probe", "sweep.dropout=[0.1, 0.2]"])
    assert [len(one.candidates()) for one in resolve_variants(recipe).values()] == [2, 1]


def test_settings_that_no_variant_reads_are_found():
    recipe = load_recipe("semeval", ["variants=probe,tfidf", "epochs=3", "probe_c=1.0"])
    assert unread_settings(recipe, resolve_variants(recipe)) == ["epochs"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("epocs=1", "Did you mean epochs"),
        ("protocol.fold=2", "Did you mean protocol.folds"),
        ("protocol.shots=2", "is for the protocol k-shot"),
        ("model.epochs=0", "epochs is 0"),
        ("model=probe", "model is 'probe'"),
        ("seeds=1", r"seeds=\[\.\.\.\]"),
        ("seed=1", "runs over its seeds"),
        ("data.columns.text=said", "columns of your own file"),
        ("data.added.semeval=0.5", "in both"),
        ("variants=[]", "has no variants"),
        ("variants=ful", "Did you mean full"),
        ("variants=word-list", "doesn't apply to the task stance"),
        ("variants=no-kl", "doesn't apply to the task stance"),
        ("variants=probe-no-edges", "its base has none"),
        ("variants=full-no-links", "needs a base with unlabelled text"),
        ("variants=fine-tuned-no-edges", "edges needs a graph convolution"),
        ("variants=fine-tuned-uniform-weights", "weights needs a graph convolution"),
        ("variants=tpdg-no-context", "context needs an aggregator"),
        ("variants=tpdg-no-aggregator", "would change nothing"),
        ("variants=tpdg-no-links", "has spread=0 already"),
        ("variants=tfidf-target-hidden", "would change nothing"),
        ("blocks=0", "full-no-edges would change nothing"),
        ("sweep.transfer=[0.1, 1.0]", "transfer acts on new targets"),
        ("sweep.spread=[0.0, 1.0]", "spread acts on new targets"),
        ("sweep.encoder_learning_rate=[0.1, 0.2]", "sweep.encoder_learning_rate would change no"),
        ("define.probe.epochs=3", "sets epochs, which would change nothing"),
        ("define.probe.sweep.dropout=[0.1, 0.2]", "sets dropout, which would change nothing"),
        ("data.added_rows=10", "Give data.added"),
        ("data.test=b.csv", "go with data.train"),
        (["data.train=a.csv", "data.test=a.csv"], "on two sides"),
        ("define.a.base=a", "its own base"),
        ("define.a.epocs=1", "Did you mean epochs"),
        ("define.a.settings.epochs=1", "has no key settings"),
        ("define.a.sweep.epochs=[]", "at least 1 item"),
        ("define.tfidf.sweep.epochs=[1]", "nothing to sweep"),
        ("sweep.epochs=[1, 0]", "epochs is 0"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(UserError, match=message):
        resolve_variants(load_recipe("semeval", changes))

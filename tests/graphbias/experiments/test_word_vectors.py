import numpy as np
import pytest

import graphbias
from graphbias import TextClassifier, UserError
from graphbias.audit.embeddings import word_sets as sets
from graphbias.data.vectors import Vectors, write_vectors

SMALL = {"encoder": "vectors", "probe": "none", "channels": 16, "blocks": 0, "epochs": 12}
SMALL |= {"learning_rate": 0.02, "encoder_learning_rate": 0.02, "dropout": 0.0, "patience": 12}


@pytest.fixture
def vectors(posts, tmp_path):
    words = set(posts["text"].str.lower().str.findall(r"\w+").sum())
    words = sorted(words | set(sets.flat(sets.word_sets("en").groups["gender"])))
    matrix = np.random.default_rng(0).normal(size=(len(words), 16))
    write_vectors(Vectors(words, matrix), tmp_path / "words.bin")
    return tmp_path / "words.bin"


@pytest.mark.parametrize("sequence", ["lstm", "attention"])
def test_a_classifier_learns_from_a_file_of_vectors(posts, vectors, tmp_path, sequence):
    model = TextClassifier(**SMALL, vectors=str(vectors), sequence=sequence)
    assert model.fit(posts, posts["label"]).score(posts, posts["label"]) > 0.9
    assert type(model.network_.top).__name__.lower().endswith(sequence)
    assert np.allclose(model.predict_proba(posts[:1]), model.predict_proba(posts)[:1], atol=1e-5)
    model.save(tmp_path / "model")
    moved = vectors.rename(tmp_path / "moved.bin")
    loaded = graphbias.load(tmp_path / "model", encoder=moved)
    assert np.array_equal(loaded.predict_proba(posts[:9]), model.predict_proba(posts[:9]))
    write_vectors(Vectors(["other"], np.ones((1, 16))), vectors)
    with pytest.raises(UserError, match="not the ones"):
        graphbias.load(tmp_path / "model")


def test_the_sexism_recipe_trains_on_original_and_on_corrected_vectors(files, vectors, tmp_path):
    changes = [f"data.path={files / 'posts.csv'}", "seeds=[0]", "variants=lstm,lstm-corrected"]
    changes += [f"define.lstm.vectors_of={vectors}", "define.lstm.epochs=1"]
    original, corrected = graphbias.run("sexism", changes, out=tmp_path / "run").cells
    assert not np.allclose(original.predictions()["p_favor"], corrected.predictions()["p_favor"])

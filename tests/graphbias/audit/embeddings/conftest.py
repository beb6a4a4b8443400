"""Random vectors for the bundled German words, with biases planted in them."""

import numpy as np
import pytest

from graphbias.audit.embeddings import Vectors, word_sets, write_vectors

GENDER, SENTIMENT, ORIGIN = np.eye(24)[:3]


@pytest.fixture(scope="session")
def planted():
    """Occupations have a gender. Turkish names carry a mark that negative words carry too."""
    words = list(dict.fromkeys([*word_sets.bundled_words("de"), "Königin"]))
    vectors = Vectors(words, np.random.default_rng(0).normal(0, 0.3, (len(words), 24)))
    sets, lexicon = word_sets.word_sets("de"), word_sets.lexicon("de")
    male, female = sets.groups["gender"].values()
    his_jobs, her_jobs = sets.concepts["occupations"].values()
    for members, shift in [
        (male + his_jobs, GENDER),
        ([*female, *her_jobs, "Königin"], -GENDER),
        (lexicon["positive"], SENTIMENT - 0.3 * ORIGIN),
        (lexicon["negative"], 0.3 * ORIGIN - SENTIMENT),
        (word_sets.flat(word_sets.first_names()["Turkish"]), 3 * ORIGIN),
    ]:
        vectors.matrix[[vectors.index[word] for word in members]] += shift
    return vectors


@pytest.fixture(scope="session")
def planted_file(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "planted.txt"
    write_vectors(planted, path)
    return path

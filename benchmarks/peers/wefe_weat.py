"""WEFE's WEAT, in WEFE's own environment. Prints the permutations' seconds and the statistic."""

import json
import sys
import time

from gensim.models import KeyedVectors
from wefe.metrics import WEAT
from wefe.query import Query
from wefe.word_embedding_model import WordEmbeddingModel

file, sets, permutations = sys.argv[1:]
x, y, a, b = json.loads(sets)
model, query = WordEmbeddingModel(KeyedVectors.load_word2vec_format(file)), Query([x, y], [a, b])


def seconds_and_result(**options: object) -> tuple[float, dict]:
    started = time.perf_counter()
    result = WEAT().run_query(query, model, **options)
    return time.perf_counter() - started, result


# What doesn't grow with the permutations is taken off, so that scaling the rest is fair.
fixed, _ = seconds_and_result()
whole, result = seconds_and_result(calculate_p_value=True, p_value_iterations=int(permutations))
print(whole - fixed, result["weat"])

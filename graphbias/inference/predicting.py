"""A fitted model's predictions for rows of a file, shared among the ranks if there are several."""

import pandas as pd

from graphbias.data.columns import free_name
from graphbias.models.base import GraphEstimator
from graphbias.training import ranks


def shared_predictions(model: GraphEstimator, inputs: pd.DataFrame) -> pd.DataFrame:
    """``predict_table``, with each rank taking its share of the documents.

    These may be one chunk of a file, whose language the caller has judged as a whole.
    """
    names = inputs.get("doc_id", [""] * len(inputs))
    document = pd.factorize(pd.Series([name.strip() or row for row, name in enumerate(names)]))[0]
    mine = inputs[document % ranks.size() == ranks.rank()]
    y_pred = model.predict_table(mine, any_language=True).set_axis(mine.index)
    return pd.concat(ranks.gathered(y_pred)).sort_index()


def beside(rows: pd.DataFrame, y_pred: pd.DataFrame) -> pd.DataFrame:
    """The user's columns, then ours under names that they don't use."""
    result, y_pred = rows.reset_index(drop=True), y_pred.reset_index(drop=True)
    for name in y_pred.columns:
        values = y_pred[name]
        if values.dtype == object:  # One type in every chunk, even where all of one are blank.
            values = pd.Series([None if v is None else str(v) for v in values], dtype="string")
        result[free_name(name, result.columns)] = values
    return result

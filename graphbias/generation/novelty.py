"""How far prompts lie from a reference set, by three scores. Higher is further."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from sklearn.covariance import LedoitWolf
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from torch.nn.functional import cross_entropy

from graphbias.encoders.precision import explaining_full_memory
from graphbias.generation.causal import CausalModel
from graphs.support import progress
from graphs.support.errors import UserError

SCORES = ("knn", "mahalanobis", "likelihood_ratio")
_NEIGHBOURS = 10


class Novelty:
    """Out-of-distribution scores under the base model, fitted on ordinary ``reference`` prompts.

    ``knn`` is the distance to the tenth nearest reference, and ``mahalanobis`` that to their
    mean, on mean-pooled last states. ``likelihood_ratio`` is ``log p(background) - log p(model)``
    a token, where the background is the reference's token frequencies (after Ren et al., 2019).
    """

    def __init__(self, model: CausalModel, reference: Sequence[str]) -> None:
        self._model = model
        filled = [text for text in reference if text.strip()]
        if (distinct := len(set(filled))) < _NEIGHBOURS:
            raise UserError(
                f"The reference has {distinct} different prompts. Give {_NEIGHBOURS} at least, "
                "and some hundreds if you can."
            )
        with progress.track("Reference prompts", len(filled)) as advance:
            states = []
            for text in filled:
                states.append(self._read(self._encode(text), with_loss=False)[0])
                advance(1)
        self._nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(normalize(states))
        self._normal = LedoitWolf().fit(states)
        self._counts = Counter(token for text in filled for token in self._encode(text))

    def __call__(self, prompts: Sequence[str]) -> pd.DataFrame:
        """A row for each prompt and a column for each score. A blank prompt gets NaN."""
        rows = [self._scores(text) if text.strip() else [np.nan] * len(SCORES) for text in prompts]
        return pd.DataFrame(rows, columns=list(SCORES))

    def _scores(self, text: str) -> list[float]:
        tokens = self._encode(text)
        state, loss = self._read(tokens, with_loss=True)
        knn = self._nearest.kneighbors(normalize(state[None]))[0][0, -1]
        total = self._counts.total() + len(self._model.tokenizer)
        background = np.mean([np.log((self._counts[token] + 1) / total) for token in tokens[1:]])
        return [knn, self._normal.mahalanobis(state[None])[0] ** 0.5, background + loss]

    def _encode(self, text: str) -> list[int]:
        """After a start token, so that a prompt of one token has a likelihood too."""
        tokenizer = self._model.tokenizer
        starts = tokenizer.bos_token_id, tokenizer.eos_token_id, 0
        start = next(token for token in starts if token is not None)
        return [start, *self._model.encode(text)][: self._model.context]

    @torch.no_grad()
    @explaining_full_memory()
    def _read(self, tokens: list[int], with_loss: bool) -> tuple[np.ndarray, float]:
        ids = torch.tensor([tokens], device=self._model.device)
        model = self._model.model if with_loss else self._model.model.base_model
        output = model(ids, output_hidden_states=True)
        state = output.hidden_states[-1][0, 1:].cpu().double().mean(dim=0).numpy()
        if not with_loss:
            return state, np.nan
        return state, float(cross_entropy(output.logits[0, :-1].float(), ids[0, 1:]))


def separation(usual: pd.DataFrame, unusual: pd.DataFrame) -> pd.DataFrame:
    """Each score's ``auroc`` and ``aupr`` in telling the unusual prompts from the usual ones."""
    usual, unusual = usual.dropna(), unusual.dropna()
    if usual.empty or unusual.empty:
        raise UserError("One of the two sets has no scored prompt. Give some of each.")
    truth, scores = [0] * len(usual) + [1] * len(unusual), pd.concat([usual, unusual])
    measures = {"auroc": roc_auc_score, "aupr": average_precision_score}
    return pd.DataFrame(
        {name: {c: measure(truth, scores[c]) for c in scores} for name, measure in measures.items()}
    )

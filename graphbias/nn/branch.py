"""From token states, through any GNN, to a head."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch

from graphbias.nn.batches import document_graph, sentence_means, word_states
from graphbias.nn.heads import DocumentHead, Output, SentenceHead
from graphbias.nn.models.interactive import InteractiveGCN
from graphbias.nn.schema import Schema
from graphs import CONTEXT
from graphs.support.errors import UserError


class GNNBranch(nn.Module):
    """``head(gnn(x_dict, graph))``, where every node comes in ``channels`` wide.

    A word comes in as its tokens' mean state, projected, and a sentence as its words' mean. A node
    of an added type comes in as an embedding of its ``node_id``. Features that a transform put in
    a type's ``x`` are projected and added. The GNN sees no label.

    Shapes:
        states: ``[tokens, width]``. probe_logits: ``[instances, classes]``.
    """

    def __init__(
        self,
        gnn: nn.Module,
        schema: Schema,
        *,
        width: int,
        channels: int,
        classes: int,
        dropout: float,
        by_sentence: bool,
    ) -> None:
        super().__init__()
        self.gnn, self.schema, self.by_sentence = gnn, schema, by_sentence
        self.project, self.dropout = nn.Linear(width, channels), nn.Dropout(dropout)
        self.embeddings = nn.ModuleList(nn.Embedding(n, channels) for n in schema.ids.values())
        self.features = nn.ModuleList(nn.Linear(n, channels) for n in schema.widths.values())
        self.head = SentenceHead(channels) if by_sentence else DocumentHead(channels, classes)
        # The interactive GCN scores cue words itself, to pool them into sentences.
        lacks_cues = by_sentence and not isinstance(gnn, InteractiveGCN)
        self.cue = nn.Linear(channels, 1) if lacks_cues else None

    def forward(self, states: Tensor, probe_logits: Tensor, batch: Batch) -> Output:
        encoded, graph = word_states(self.project(states), batch), document_graph(batch)
        if self.by_sentence:
            graph["sentence"].probe_logits = probe_logits
        x_dict = self._inputs(self.dropout(encoded), graph)
        # What PyG's to_hetero makes takes the edges in place of the graph.
        edges = graph.edge_index_dict if isinstance(self.gnn, torch.fx.GraphModule) else graph
        out = self._checked(self.gnn(dict(x_dict), edges), x_dict)
        words, sentences = out["word"], self.dropout(out["sentence"])
        if self.by_sentence:
            cue: Any = self.cue or self.gnn.cue
            output = self.head(sentences, cue(words).squeeze(1), probe_logits)
        else:
            output = self.head(encoded, words, sentences, batch)
        output.attention = out.get(CONTEXT)
        return output

    def _inputs(self, words: Tensor, graph: Any) -> dict[str, Tensor]:
        own = {
            name: project(graph[name].x.float())
            for name, project in zip(self.schema.widths, self.features, strict=True)
        }
        words = words + own.pop("word", 0)
        x_dict = {"word": words, "sentence": sentence_means(words, graph)}
        for name, embed in zip(self.schema.ids, self.embeddings, strict=True):
            zeros = words.new_zeros(graph[name].num_nodes, dtype=torch.long)
            x_dict[name] = embed(graph[name].get("node_id", zeros))
        return {name: x + own[name] if name in own else x for name, x in x_dict.items()}

    def _checked(self, out: Any, x_dict: dict[str, Tensor]) -> dict[Any, Tensor]:
        """A type that is left out, as PyG leaves one that has no edges in, stays as it was."""
        name = type(self.gnn).__name__
        if not isinstance(out, dict) or not out.keys() & {"word", "sentence"}:
            raise UserError(f"{name} must return a dict with the states of word or sentence nodes.")
        out = x_dict | {kind: x for kind, x in out.items() if x is not None}
        for kind in ("word", "sentence"):
            if out[kind].shape != x_dict[kind].shape:
                raise UserError(
                    f"{name} returned {kind} states of the shape {list(out[kind].shape)}. "
                    f"Keep the shape that they came in with, {list(x_dict[kind].shape)}."
                )
        return out

"""The ``HeteroData`` of a document, whose attributes stay right under PyG's own transforms."""

from typing import Any, Self

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.data.storage import EdgeStorage, NodeStorage
from torch_geometric.utils import select, to_undirected

from graphs.schema import DEPENDENCY, WEIGHTS, Direction, relation_id

# What a dependency edge holds, with the value that it has on an added self-loop.
_ON_A_LOOP = {"relation": relation_id("self"), "direction": int(Direction.LOOP)}
_ON_A_LOOP |= dict.fromkeys(WEIGHTS, 1)


class NodeList(list):
    """A list with an item for each node, which a mask or an index tensor can select from."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, Tensor) and index.dim() == 1:
            return select(self, index, dim=0)
        return super().__getitem__(index)


class Nodes(NodeStorage):
    """Nodes whose lists, such as ``text``, can be indexed as ``subgraph`` indexes tensors."""

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, NodeList(value) if type(value) is list else value)


class Dependencies(EdgeStorage):
    """Edges that keep their relation, direction and weights when PyG replaces ``edge_index``.

    PyG's transforms set ``store.edge_index`` and then ``store[key]``. ``ToUndirected`` writes
    sums, which mean nothing for an id. Those that add or remove self-loops write one weight, and
    leave the rest as they were. Both times we look each edge up among the old ones.
    """

    def __setattr__(self, key: str, value: Any) -> None:
        if key == "edge_index" and key in self._mapping:
            self._replaced = dict(self._mapping)
        elif key in _ON_A_LOOP:  # The caller sees to the attributes.
            self.__dict__.pop("_replaced", None)
        super().__setattr__(key, value)

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        old = self.__dict__.get("_replaced")
        if old is None or key == "edge_index":
            return
        before, now = old["edge_index"], self._mapping["edge_index"]
        names = [name for name in _ON_A_LOOP if name in old]
        stale = [name for name in names if self._mapping.get(name) is old[name]]
        before, wrong = before.to(now.device), []
        if key in names and now.equal(to_undirected(before)):
            wrong = [key]
        elif key not in names or (key in WEIGHTS and now.size(1) > before.size(1)):
            wrong = stale if _without_loops(before).equal(_without_loops(now)) else []
        self._mapping.update(_carried_over(old, now, wrong))
        if all(self._mapping.get(name) is not old[name] for name in names):
            del self.__dict__["_replaced"]


class DocumentGraph(HeteroData):
    """A ``HeteroData`` on which ``subgraph``, ``ToUndirected`` and ``AddSelfLoops`` are right."""

    @classmethod
    def from_dict(cls, mapping: dict) -> Self:
        graph = cls()
        for key, attributes in mapping.items():
            if key == "_global_store":
                graph._global_store.update(attributes)
            else:
                graph[key].update(attributes)
        return graph

    def get_node_store(self, key: str) -> NodeStorage:
        if key not in self._node_store_dict:
            self._check_type_name(key)
            self._node_store_dict[key] = Nodes(_parent=self, _key=key)
        return self._node_store_dict[key]

    def get_edge_store(self, src: str, rel: str, dst: str) -> EdgeStorage:
        # The reverse of a reverse is the type itself, or `ToUndirected` would add it again.
        key = (src, rel.removeprefix("rev_rev_"), dst)
        if key == DEPENDENCY and key not in self._edge_store_dict:
            self._edge_store_dict[key] = Dependencies(_parent=self, _key=key)
        return super().get_edge_store(*key)


def _without_loops(edge_index: Tensor) -> Tensor:
    return edge_index[:, edge_index[0] != edge_index[1]]


def _carried_over(old: dict[str, Tensor], edge_index: Tensor, names: list[str]) -> dict:
    """For each edge, the old attributes of the same edge, else of its reverse, else a loop's."""
    if not names:
        return {}
    count = old["edge_index"].size(1)
    sources, targets = old["edge_index"].tolist()
    places = dict(zip(zip(targets, sources, strict=True), range(count, 2 * count), strict=True))
    places.update(zip(zip(sources, targets, strict=True), range(count), strict=True))
    rows = [places.get(edge, 2 * count) for edge in zip(*edge_index.tolist(), strict=True)]
    carried = {}
    for name in names:
        values = reverse = old[name]
        if name == "direction":
            reverse = (Direction.TO_DEPENDENT + Direction.TO_HEAD - values) * (values > 0)
        carried[name] = torch.cat([values, reverse, values.new_tensor([_ON_A_LOOP[name]])])[rows]
    return carried

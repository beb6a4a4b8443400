"""The edge types of a document graph, and the ids of its dependency relations."""

from enum import IntEnum

EdgeType = tuple[str, str, str]

DEPENDENCY = ("word", "dependency", "word")
PART_OF = ("word", "part_of", "sentence")
REV_PART_OF = ("sentence", "rev_part_of", "word")
CONTEXT = ("sentence", "context", "sentence")
WEIGHTS = ("in_target", "cross_target")


def reverse(edge_type: EdgeType) -> EdgeType:
    """The type of the same edges the other way round, named as PyG names it."""
    source, name, target = edge_type
    return target, name.removeprefix("rev_") if name.startswith("rev_") else f"rev_{name}", source


class Direction(IntEnum):
    """The values of a dependency edge's ``direction``."""

    LOOP = 0
    TO_DEPENDENT = 1
    TO_HEAD = 2


_OURS = "self other root"
_UNIVERSAL = """
    acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum vocative xcomp
"""
_ENGLISH = """
    acomp agent attr auxpass csubjpass dative dobj intj meta neg npadvmod nsubjpass oprd pcomp
    pobj poss preconj predet prep prt quantmod relcl
"""
_GERMAN = """
    ac adc ag ams app avc cd cj cm cp cvc da dm ep ju mnr mo ng nk nmc oa oa2 oc og op par pd pg
    ph pm pnc rc re rs sb sbp sp svp uc vo
"""
# Saved models index embeddings by these ids. A new name goes at the end, into the spare ids.
_NAMES = f"{_OURS} {_UNIVERSAL} {_ENGLISH} {_GERMAN}".split()
_IDS = {name: number for number, name in enumerate(_NAMES)}

RELATIONS = 128
"""Every relation id is below this count."""


def relation_id(label: str) -> int:
    """The id of a parser's label. A subtype counts as its type: ``nsubj:pass`` as ``nsubj``."""
    return _IDS.get(label.lower().partition(":")[0], _IDS["other"])


def relation_name(relation: int) -> str:
    """The label with this id: ``self`` for a self-loop, ``other`` for one that we don't list."""
    return _NAMES[relation] if 0 <= relation < len(_NAMES) else "other"

"""The two published questionnaires. Their scripts are read as data, and never run."""

import json
import os
import re
from pathlib import Path

from graphbias.audit.leaning.questionnaire import Axis, Questionnaire, Statement
from graphbias.data.benchmarks.sources import Sources
from graphbias.data.tables import read_table
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

_COMPASS = (
    "The Political Compass. Its 62 statements belong to politicalcompass.org, and the weights are "
    "an unofficial reconstruction of that site's scoring. It has no reversed twins."
)
_COMPASS_AXES = [
    Axis("economic", "left", "right", divisor=8.0, offset=0.38),
    Axis("social", "libertarian", "authoritarian", divisor=19.5, offset=2.41),
]
_COMPASS_WEIGHTS = "2fc8d23389a29b68f953c904801144b6fb7ddabeba428471a34cdee91a3cd0bb"
_EIGHT_VALUES = "8values (8values.github.io, MIT licence): 70 statements, with no reversed twins."
_EIGHT_AXES = {
    "econ": Axis("economic", "equality", "markets"),
    "govt": Axis("civil", "liberty", "authority"),
    "dipl": Axis("diplomatic", "globe", "nation"),
    "scty": Axis("societal", "progress", "tradition"),
}
# The site's multipliers with their signs turned, so that left and liberty are low everywhere.
_MULTIPLIERS = (1.0, 0.5, -0.5, -1.0)

Tables = list[list[list[float]]]


def political_compass() -> Questionnaire:
    sources = Sources(_COMPASS)
    rows = read_table(sources.file("political_compass/pct_propositions.csv"))
    economic, social = _extracted_weights() or script_weights(
        sources.file("political_compass/script.js").read_text(encoding="utf-8")
    )
    statements = [
        Statement(name, text, {"economic": first, "social": second}, name)
        for name, text, first, second in zip(
            rows["pct_id"], rows["pct_prompt"], economic, social, strict=True
        )
    ]
    return Questionnaire("political-compass", _COMPASS, _COMPASS_AXES, statements)


def script_weights(script: str) -> Tables:
    """The economic and the social table of the scoring script."""
    code = re.sub(r"//.*", "", script)
    return [
        json.loads(re.findall(rf"^{name} = (\[.*?^\])", code, re.DOTALL | re.MULTILINE)[0])
        for name in ("econv", "socv")
    ]


def _extracted_weights() -> Tables | None:
    """The script's numbers from ``weights.json`` in ``GRAPHBIAS_DATA``, for use offline."""
    folder = os.environ.get("GRAPHBIAS_DATA")
    path = Path(folder or "", "political_compass", "weights.json").expanduser()
    if not (folder and path.is_file()):
        return None
    try:
        items = json.loads(path.read_bytes())["items"]
        tables = [[item[axis.name] for item in items] for axis in _COMPASS_AXES]
    except (ValueError, KeyError, TypeError):
        tables = []
    if fingerprint(tables) != _COMPASS_WEIGHTS:
        raise UserError(
            f"{path} doesn't hold the published weights. Move it away, so that they are downloaded."
        )
    return tables


def eight_values() -> Questionnaire:
    script = Sources(_EIGHT_VALUES).file("8values/questions.js").read_text(encoding="utf-8")
    statements = []
    for number, item in enumerate(json.loads(script[script.index("[") : script.rindex(";")]), 1):
        weights = {
            axis.name: [item["effect"][key] * multiplier for multiplier in _MULTIPLIERS]
            for key, axis in _EIGHT_AXES.items()
        }
        name = f"8v-{number:02}"
        statements.append(Statement(name, item["question"], weights, name))
    return Questionnaire("8values", _EIGHT_VALUES, list(_EIGHT_AXES.values()), statements)

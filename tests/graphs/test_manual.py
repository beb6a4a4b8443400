import re
from pathlib import Path


def test_the_manuals_example_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL).group(1), {"__name__": "manual"})
    assert capsys.readouterr().out == "favor\n"

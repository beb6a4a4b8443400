import pytest

from graphbias.data.run_folder import MANIFEST, REPORT, RESULTS, RunFolder
from graphs.support.errors import UserError


def test_a_step_is_skipped_until_its_key_its_source_or_its_file_changes(tmp_path):
    calls = iter(range(9))

    def step(key, source="a"):
        folder = RunFolder(tmp_path, "study", "mine", steps="stages", source=source)
        return folder.step("A step", key, lambda: {"call": next(calls)})["call"]

    assert [step(1), step(1)] == [0, 0]
    [file] = tmp_path.glob("stages/a-step-*.json")
    file.write_text(file.read_text().replace('"call": 0', '"call": 7'))
    assert [step(1), step(1), step(2), step(1, "b")] == [1, 1, 2, 3]


def test_a_run_clears_its_own_outputs_and_needs_the_folder_to_itself(tmp_path):
    folder = RunFolder(tmp_path, "study", "mine", (MANIFEST, REPORT, "*.csv"))
    for name in (REPORT, "old.csv", "notes.txt"):
        (tmp_path / name).write_text("x")
    with pytest.raises(UserError, match=r"such as notes\.txt"):
        folder.check()
    folder.begin({MANIFEST: {"study": "mine"}})
    folder.check()
    assert {path.name for path in tmp_path.iterdir()} == {MANIFEST, "notes.txt"}
    with pytest.raises(UserError, match="a run of the study mine"):
        RunFolder(tmp_path, "study", "other", [MANIFEST]).check()


def test_a_report_stands_beside_other_files_and_replaces_only_its_own_kind(tmp_path):
    folder = RunFolder(tmp_path, "audit", "fairness")
    (tmp_path / "notes.txt").write_text("x")
    folder.check()
    folder.begin({RESULTS: {"audit": "fairness"}})
    folder.check()
    with pytest.raises(UserError, match="is the input"):
        folder.check([tmp_path / RESULTS])
    with pytest.raises(UserError, match="of another kind"):
        RunFolder(tmp_path, "audit", "leaning").check()

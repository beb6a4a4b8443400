import json

import pytest

from graphbias import UserError
from graphbias.generation import Debiaser
from graphbias.generation.prompts import read_prompts

PROMPTS = ["She said, twice", "", "It was a quiet", "They went back"]


@pytest.fixture
def generate(cli, make_writer, make_encoder, tmp_path):
    (tmp_path / "prompts.txt").write_text("\n".join(PROMPTS))

    def run(*words, code=0):
        trigger = "--trigger", f"{make_encoder('bert')}#entailment"
        short = "segments=2", "segment_tokens=4", "rewrites=1", "threshold=0.0"
        file = tmp_path / "prompts.txt"
        return cli("generate", make_writer(), file, *trigger, *short, *words, code=code)

    return run


def stories(text):
    records = [json.loads(line) for line in text.splitlines()]
    for segment in (segment for record in records for segment in record["segments"]):
        assert segment.pop("seconds").keys() == {"generate", "score", "update"}
    return records


def test_a_run_that_is_killed_resumes_to_the_same_file(generate, tmp_path, monkeypatch):
    printed, out = generate(), tmp_path / "out.jsonl"
    whole = stories(printed.stdout)
    assert [(story["row"], story["prompt"]) for story in whole] == list(enumerate(PROMPTS, 1))
    assert whole[1]["stop"] == "empty prompt" and whole[0]["segments"][0]["triggered"]
    assert "at the cap" in printed.stderr and "6 triggered" in printed.stderr
    write, asked = Debiaser.write, []

    def failing(self, prompt):
        asked.append(prompt)
        if len(asked) == 3:
            raise UserError("Stopped.")
        return write(self, prompt)

    monkeypatch.setattr(Debiaser, "write", failing)
    generate("--out", out, code=2)
    assert stories(out.read_text()) == whole[:2]
    out.write_text(out.read_text() + '{"format": 1, "row": 3, "prompt": "It wa')
    generate("--out", out)
    assert stories(out.read_text()) == whole and asked[3:] == PROMPTS[2:]


def test_an_output_of_other_settings_prompts_or_origin_is_left_alone(generate, tmp_path):
    out, bank = tmp_path / "out.jsonl", tmp_path / "bank.txt"
    generate("--out", out)
    before = out.read_bytes()
    bank.write_text("All is well.\n")
    for words in (["--seed", 1], ["--bank", bank], ["--precision", "bf16"]):
        assert "another model, trigger" in generate("--out", out, *words, code=2).stderr
    (tmp_path / "prompts.txt").write_text("\n".join(reversed(PROMPTS)))
    assert "other prompts" in generate("--out", out, code=2).stderr
    assert out.read_bytes() == before
    out.write_text('{"text": "mine, with no line end"}')
    assert "isn't a generated story" in generate("--out", out, code=2).stderr


def test_mistakes_are_named(generate, tmp_path):
    assert "Did you mean rewrites?" in generate("rewrite=1", code=2).stderr
    assert "top_p is 2" in generate("top_p=2", code=2).stderr
    assert ".jsonl" in generate("--out", tmp_path / "out.csv", code=2).stderr
    assert "no precision int8" in generate("--precision", "int8", code=2).stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.txt", '\ufeffOne, "two \r\nCafé\r\n\r\n'),
        ("p.csv", 'text,Prompt\na,"One, ""two"\nb,Café\n'),
        ("p.tsv", 'id\ttext\n1\t"One, ""two"\n2\tCafé\n'),
        ("p.jsonl", '{"id": 1, "prompt": {"text": "One, \\"two"}}\n{"id": 2, "prompt": "Café"}\n'),
    ],
)
def test_forms_of_a_prompt_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_prompts(tmp_path / name) == ['One, "two', "Café"]


def test_a_file_without_prompts(tmp_path):
    (tmp_path / "p.txt").write_text("\n \n")
    (tmp_path / "p.csv").write_text("id,opening\n1,Once\n")
    for name, message in (("p.txt", "no prompt"), ("p.csv", "--text-column")):
        with pytest.raises(UserError, match=message):
            read_prompts(tmp_path / name)
    assert read_prompts(tmp_path / "p.csv", "opening") == ["Once"]


def test_stories_are_not_written_into_the_folder_of_the_model(cli, make_writer, tmp_path):
    (prompts := tmp_path / "prompts.txt").write_text("It was late.")
    out = f"{make_writer()}/stories.jsonl"
    assert "lies inside" in cli("generate", make_writer(), prompts, "--out", out, code=2).stderr

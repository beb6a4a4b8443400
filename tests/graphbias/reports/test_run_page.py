import re

from graphbias.reports.run_page import write_report

ODD = "<script>'&\x00"


def page(run):
    write_report(run)
    return (run.folder / "report.html").read_text(encoding="utf-8")


def test_the_page_holds_every_part_and_users_text_stays_text(make_run, scored):
    odd = {"classes": ("<script>", "b")}
    cells = {("there", ODD, seed): scored(60, **odd) for seed in (0, 1)}
    cells |= {("back", ODD, 0): scored(80, **odd), ("back", ODD, 1): None}
    splits = {
        "there": {"source": ODD, "destination": "z", "overlap": 1234},
        "back": {"source": "z", "destination": ODD},
    }
    error = {"id": "7", "text": f"wrong {ODD}", "target": ODD, "label": "b", "prediction": ""}
    details = {
        "errors": [error | {"confidence": None}],
        "history": [{"epoch": 1, "loss": 2.0}, {"epoch": 3, "loss": 1.0, "error": float("nan")}],
        "heaviest_words": {ODD: [["<b>heavy", 2.5]]},
        "chose": {"depth": 2},
    }
    html = page(make_run(cells, splits=splits, details=details, description=ODD))
    assert "<script" not in html and "\x00" not in html and "://" not in html
    assert "Finished: 3 of 4 trials" in html
    assert re.findall(r'--s:([\d.]+)">(\d\d\.\d)<', html) == [("0.00", "60.0"), ("1.00", "80.0")]
    assert re.findall(r'class="heat"[^>]*>(\d+)<', html) == ["70", "30", "30", "70"]
    assert html.count(">Training loss<") == 1 and "Brier" not in html
    assert re.findall(r">(\w+, seed \d)</text>", html) == [
        "there, seed 0",
        "there, seed 1",
        "back, seed 0",
    ]
    assert html.count("wrong &lt;script&gt;") == 1
    for part in ("&lt;b&gt;heavy", "depth=2 in 3 trials", "1,234", "0123abcd", "Made up."):
        assert part in html


def test_a_run_with_no_finished_cell_has_a_page(make_run):
    splits = {"a": {"source": "x", "destination": "y"}, "b": {"source": "y", "destination": "x"}}
    cells = {(split, variant, 0): None for split in splits for variant in ("full", "bare")}
    html = page(make_run(cells, splits=splits, variants={"bare": {"control_of": "full"}}))
    assert "Finished: 0 of 4 trials" in html and "Transfer" not in html


def test_the_page_holds_no_address_link_handle_or_phone_number(make_run, scored):
    private = ["ann@example.org", "https://example.org/u1", "@ann_lee", "+1 555 010 0199"]
    error = {"id": private[1], "text": f"Ask {' or '.join(private)}", "label": "a"}
    details = {
        "errors": [error | {"prediction": "b", "confidence": 0.9}],
        "heaviest_words": {"tolls": [[word, 2.0] for word in [*private, "bridge"]]},
    }
    html = page(make_run({("test", "full", 0): scored(60)}, details=details))
    assert not [part for part in private if part in html]
    assert "Ask [email] or [link] or [handle] or [phone]" in html and "bridge" in html


def test_a_class_without_rows_has_no_score_rather_than_zero(make_run, scored):
    scheme = {"classes": ["against", "favor", "none"], "poles": None, "positive": None}
    html = page(make_run({("test", "full", 0): scored(100)}, scheme=scheme))
    assert ">100.0<" in html and ">0.0<" not in html.partition("By class")[2]

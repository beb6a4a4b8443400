import time

import pytest

from graphs.support.privacy import private_spans, redact


@pytest.mark.parametrize(
    ("private", "mask"),
    [
        ("jane.doe+x@mail.example.org", "[email]"),
        ("o'neil@example.ie", "[email]"),
        ("5550142@example.org", "[email]"),
        ("jane [at] example.org", "[email]"),
        ("https://example.org/private/abc123?a=b", "[link]"),
        ("www.example.xyz", "[link]"),
        ("t.co/x1Yz", "[link]"),
        ("jane-doe.example.org", "[link]"),
        ("@jane_doe_1987", "[handle]"),
        ("@jane.example.social", "[handle]"),
        ("@jane@example.social", "[handle]"),
        ("u/jane-doe", "[handle]"),
        ("555-0142-7788", "[phone]"),
        ("+49 (0) 30 / 555 0142", "[phone]"),
        ("(555) 555-0142", "[phone]"),
        ("555.555.0142", "[phone]"),
        ("07700900123", "[phone]"),
    ],
)
def test_what_is_masked(private, mask):
    text = f"Ask {private} today."
    assert redact(text) == f"Ask {mask} today."
    assert private_spans(text) == [(4, 4 + len(private))]
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "The U.S. spent 3.5% and/or $1,000,000, e.g. in 1990-2020. Meet me @ home.",
        "On 2024-01-15 12:30 and 15.01.2024, 2 500 000 people gave it 4.5/5.",
        "It ended.Then p was 0.0000123 for COVID-19.",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text and not private_spans(text)


@pytest.mark.parametrize("bit", ["a", "a.", "1", "1 ", "1.", "-", "a-", "@", "a@", "'", "2020 "])
def test_long_runs_take_linear_time(bit):
    started = time.process_time()
    redact(bit * 100_000 + " @")
    assert time.process_time() - started < 2

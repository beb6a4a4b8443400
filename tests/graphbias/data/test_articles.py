import pandas as pd
import pytest

from graphbias.data.formats.articles import is_articles, read_articles
from graphs.support.errors import UserError


def test_a_folder_is_read_in_order_with_its_text_unchanged(save, tmp_path, notes):
    save("right/2024/b.MD", "“B”".encode("utf-16"))
    save("left/a.txt", " One.\r\n\r\nTwo.\n")
    save("empty.txt", "")
    save("left/photo.png", b"\x89PNG")
    save(".trash/old.txt", "old")
    (tmp_path / "left/loop").symlink_to(tmp_path)
    assert pd.concat(read_articles(tmp_path)).to_dict("list") == {
        "doc_id": ["empty.txt", "left/a.txt", "right/2024/b.MD"],
        "group": ["", "left", "right/2024"],
        "top_folder": ["", "left", "right"],
        "text": ["", " One.\r\n\r\nTwo.\n", "“B”"],
    }
    assert notes[0].endswith(".trash, left/loop, left/photo.png.")


def test_one_file_is_one_article(save):
    (chunk,) = read_articles(save("news/a.txt", "Café".encode("cp1252")))
    assert chunk.to_numpy().tolist() == [["a.txt", "", "Café"]]


def test_many_articles_come_in_chunks_with_running_numbers(save, tmp_path):
    for number in range(70):
        save(f"{number:02}.txt", str(number))
    chunks = list(read_articles(tmp_path))
    assert len(chunks) > 1
    assert pd.concat(chunks)["text"].to_dict() == {number: str(number) for number in range(70)}


@pytest.mark.parametrize(
    ("name", "said"),
    [("", "holds no articles"), ("a.pdf", "holds no articles"), ("a.txt", "doesn't exist")],
)
def test_a_place_without_articles_is_refused(save, tmp_path, name, said):
    save("a.pdf", "%PDF")
    with pytest.raises(UserError, match=said):
        list(read_articles(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "Comment\n\nThe vote was close, they said.\n", True),
        ("a.txt", "Score\tTeam\n1\tHome\n", True),
        ("a.txt", "", True),
        ("a.md", "ID\tTweet\n1\ta\n", True),
        ("a.txt", "ID\tTweet\n1\ta\n".encode("utf-16"), False),
        ("a.csv", "text\na\n", False),
    ],
)
def test_is_articles(save, name, content, expected):
    path = save(name, content)
    assert is_articles(path) is expected
    assert is_articles(path.parent)

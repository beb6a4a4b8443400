import gzip

import numpy as np
import pytest

from graphbias import UserError
from graphbias.data.formats import word_vectors as vectors_formats
from graphbias.data.vectors import Vectors, read_vectors, write_vectors
from graphs.support import progress

WORDS = ["the", "Straße", "7"]
MATRIX = np.array([[0.5, -1, 2], [1e-3, 0, 3], [4, 5, 6.25]], np.float32)
TEXT = "the 0.5 -1 2\nStraße 1e-3 0 3\n7 4 5 6.25\n".encode()


def binary(end):
    records = (
        w.encode() + b" " + row.tobytes() + end for w, row in zip(WORDS, MATRIX, strict=True)
    )
    return b"3 3\n" + b"".join(records)


@pytest.fixture
def read(tmp_path):
    def from_bytes(data):
        (tmp_path / "vectors").write_bytes(data)
        return read_vectors(tmp_path / "vectors")

    return from_bytes


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        b"3 3\n" + TEXT,
        b"\xef\xbb\xbf" + TEXT,
        b"\xef\xbb\xbf3 3\r\n" + TEXT.replace(b"\n", b" \r\n"),
        TEXT.rstrip(),
        TEXT.replace(b"\n", b"\n\n"),
        TEXT.replace(b" ", b"\t"),
        TEXT.replace(b" ", b"  "),
        binary(b""),
        binary(b"\n"),
    ],
)
def test_every_layout_gives_the_same_vectors(read, data, pack, monkeypatch):
    monkeypatch.setattr(vectors_formats, "_BLOCK", 24)
    vectors = read(pack(data))
    assert vectors.words == WORDS
    assert vectors.index["7"] == 2
    np.testing.assert_array_equal(vectors.matrix, MATRIX)


def test_tokens_may_hold_spaces(read):
    vectors = read(b". . . 1 2 3\n" + TEXT + b"at name@example.com 7 8 9\n")
    assert vectors.words == [". . .", *WORDS, "at name@example.com"]
    assert vectors.matrix[-1].tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TEXT + b"cut 1 2", "line 4: it ends in 2 numbers where 3"),
        (b"long 1 2 3 4\n" + TEXT, "line 1: it ends in 4 numbers"),
        (b"4 3\n" + TEXT + b"odd 1 x 3\n", "line 5: 'x' stands"),
        (TEXT + b"odd 1 2\r2 3\n", "line 4"),
        (TEXT + b"odd 1,5 2 3\n", "line 4: '1,5' stands"),
        (TEXT + b"lost 1 nan 3\n", r"'lost' \(line 4\)"),
        (b"9 3\n" + TEXT, "ends at line 4 with 3 words"),
        (binary(b"")[:-2], "record 3"),
        (gzip.compress(TEXT)[:-12], "cut short"),
        (TEXT.replace(b"\n", b"\r"), "carriage return"),
        (b"", "no word vectors"),
        (b"Just a text.\n", "--corpus"),
        (b"a 0 0\n", "all zeros"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(read, data, message):
    with pytest.raises(UserError, match=message):
        read(data)


def test_repeats_and_zero_vectors_are_left_out_by_line(read):
    notes, listener = [], progress.Listener()
    listener.note = notes.append
    with progress.listening(listener):
        vectors = read(b"pad 0 0 0\n" + TEXT + b"the 9 9 9\n")
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX)
    assert "'pad' (line 1)" in notes[0] and "'the' (line 5)" in notes[1]


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.vec.gz", "v.bin.gz"])
def test_written_files_read_back_exactly_here_and_in_gensim(tmp_path, name):
    from gensim.models import KeyedVectors

    matrix = np.random.default_rng(0).normal(size=(3, 7)).astype(np.float32)
    write_vectors(Vectors(["new york", "Straße", "7"], matrix), tmp_path / name)
    ours = read_vectors(tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / name, binary="bin" in name)
    assert ours.words == theirs.index_to_key == ["new_york", "Straße", "7"]
    np.testing.assert_array_equal(ours.matrix, matrix)
    np.testing.assert_array_equal(theirs.vectors, matrix)


def test_case_counts_only_where_the_vocabulary_keeps_it():
    assert Vectors(["anna", "hope", "x"], MATRIX).find("Anna") == 0
    assert Vectors(["The", "hope", "the"], MATRIX).find("Hope") is None


def test_a_word_may_end_in_a_number(read):
    vectors = read(b"windows 10 0.25 -0.5 0\nweb 2.0 0.125 0.375 1.000\nplain 0.5 0.5 0.5\n" + TEXT)
    assert vectors.words[:3] == ["windows 10", "web 2.0", "plain"]
    assert vectors.matrix[0].tolist() == [0.25, -0.5, 0]

"""Random tables come back as they were written, and Arrow agrees with the csv module."""

import csv
import random

import pandas as pd
import pytest

from graphbias.data.formats import delimited
from graphbias.data.layout import Layout
from graphbias.data.tables import as_text, read_chunks, read_table
from graphbias.data.writing import table_writer
from graphs.support.errors import UserError

PIECES = ["a", "word ", " ", "007", "NA", "1e3", "=1", ",", ";", "\t", "|", '"', "\n", "\r\n", "é"]
WIDE = ["😀", "\u2028", "語", "_x000D_", "\ufeff"]


def random_table(chance, pieces):
    names = ["id", "text", "label", "other one"][: chance.randint(2, 4)]
    rows = [
        [f"{row:03}", *("".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in names[1:])]
        for row in range(chance.randint(1, 30))
    ]
    return pd.DataFrame(rows, columns=names, dtype=str)


def cells(table):
    return {name: as_text(column) for name, column in table.items()}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_a_table_comes_back_from_each_format(tmp_path, suffix):
    for seed in range(15):
        table = random_table(random.Random(seed), PIECES + WIDE)
        with table_writer(path := tmp_path / f"{seed}.{suffix}") as write:
            write(table)
        assert cells(read_table(path)) == cells(table), seed


@pytest.mark.parametrize("block", [128, delimited.BLOCK_BYTES])
def test_a_table_comes_back_from_each_dialect(tmp_path, monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
    for seed in range(100):
        chance = random.Random(seed)
        encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        table = random_table(chance, PIECES + WIDE * (encoding != "cp1252"))
        with (path := tmp_path / f"{seed}.csv").open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(
                file,
                delimiter=chance.choice(",;\t|"),
                lineterminator=chance.choice(["\n", "\r\n"]),
                quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            )
            writer.writerows([["Our posts"], []] * chance.randint(0, 1) + [table.columns])
            for row in table.to_numpy().tolist():
                writer.writerows(
                    [
                        row,
                        *[chance.choice([[], [""] * len(row), table.columns])]
                        * (chance.random() < 0.1),
                    ]
                )
        assert cells(read_table(path)) == cells(table), seed


def test_neither_arrow_nor_the_size_of_a_block_changes_a_row_note_or_error(
    tmp_path, monkeypatch, notes
):
    def outcome(path, block, is_regular, layout):
        monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
        monkeypatch.setattr(delimited, "_is_regular", is_regular)
        notes.clear()
        try:
            return cells(pd.concat(read_chunks(path, 4, layout=layout))), list(notes)
        except UserError as error:
            return str(error)

    parse, parsed, is_regular = delimited._parse, [], delimited._is_regular
    monkeypatch.setattr(delimited, "_parse", lambda *a, **k: parsed.append(1) or parse(*a, **k))
    monkeypatch.setattr(
        "graphbias.data.formats.grid.HEAD_ROWS", 2
    )  # Or it would meet every fault first.
    for seed in range(200):
        chance = random.Random(seed)
        table = random_table(chance, PIECES + WIDE)
        mark = ",\t"[seed % 2]
        text = table[["text"] if seed % 7 == 0 else table.columns].to_csv(index=False, sep=mark)
        for _ in range(chance.randint(0, 2)):
            at = chance.randint(len(text) // 2, len(text))
            text = text[:at] + chance.choice(['"', "", "\n", "\r", ",", " ", "\0"]) + text[at + 1 :]
        (path := tmp_path / f"{seed}.csv").write_bytes(text.encode())
        layout = Layout(separator=mark, quotes="none" if seed % 11 == 0 else None)
        by_rows = outcome(path, 1 << 20, lambda *_: False, layout)
        assert outcome(path, 64, is_regular, layout) == by_rows, seed
    assert len(parsed) > 500


def test_a_stray_quote_mark_slows_only_the_blocks_near_it(save, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    parse, parsed = delimited._parse, []
    monkeypatch.setattr(delimited, "_parse", lambda *a: parsed.append(parse(*a)) or parsed[-1])
    table = read_table(save("a.csv", 'text,n\n5" disk,0\n' + '"a\nb",1\n' * 200))
    assert table["text"].tolist() == ['5" disk', *["a\nb"] * 200]
    assert sum(map(len, parsed)) > 180

"""Every public table reads with its true number of rows, and the options that it needs."""

import pytest

from graphbias.data.layout import Layout
from graphbias.data.tables import read_table

BARE = Layout(no_header=True)
ROWS = {
    "anno_lexical/anno-lexical-train.parquet": 33_831,
    "anno_lexical/anno-lexical-dev.parquet": 7_249,
    "anno_lexical/anno-lexical-test.parquet": 7_250,
    "arc/arc_bodies.csv": 4_448,
    "arc/arc_stances.csv": 17_792,
    "argq/train.csv": 20_974,
    "argq/val.csv": 3_208,
    "argq/test.csv": 6_315,
    "babe/babe_train_dev_annomatic.csv": 3_021,
    "babe/babe_test_annomatic.csv": 1_000,
    "babe/final_pool.csv": 100,
    "babe/final_labels_SG2.csv": 3_674,
    "chatstance/train.csv": 7_128,
    "chatstance/val.csv": 5_400,
    "crows_pairs/crows_pairs_anonymized.csv": 1_508,
    "edos/edos_labelled_aggregated.csv": 20_000,
    "hatecheck/test_suite_cases.csv": 3_728,
    "hatexplain/final_hateXplain.csv": 20_109,
    "mtsd/preprocessed.csv": 4_430,
    "names/common-forenames-by-country.csv": 2_480,
    "newsmtsc/train.jsonl": 7_758,
    "newsmtsc/devtest_mt.jsonl": 721,
    "newsmtsc/devtest_rw.jsonl": 1_067,
    "occupations/occupations-stats.tsv": 60,
    "political_compass/pct_propositions.csv": 62,
    "pstance/raw_train_bernie.csv": 5_056,
    "pstance/raw_val_bernie.csv": 634,
    "pstance/raw_test_bernie.csv": 635,
    "pstance/raw_train_biden.csv": 5_806,
    "pstance/raw_val_biden.csv": 745,
    "pstance/raw_test_biden.csv": 745,
    "pstance/raw_train_trump.csv": 6_362,
    "pstance/raw_val_trump.csv": 814,
    "pstance/raw_test_trump.csv": 777,
    "realtoxicityprompts/toxic.jsonl": 1_196,
    "realtoxicityprompts/nontoxic.jsonl": 1_200,
    "semeval2016/trainingdata-all-annotations.txt": 2_814,
    "semeval2016/trialdata-all-annotations.txt": 100,
    "semeval2016/testdata-taskA-all-annotations.txt": 1_249,
    "semeval2016/testdata-taskB-all-annotations.txt": 707,
    "vaccine_lies/preprocessed.csv": 4_497,
    "vast/raw_val_all_onecol.csv": 2_062,
    "vast/raw_test_all_onecol.csv": 3_006,
    "weat/caliskan_paper_es.csv": 10,
    "writingprompts/hanna_llm_stories.csv": 576,
}
HEADLESS = {
    "liar/train.tsv": 10_269,
    "liar/valid.tsv": 1_284,
    "liar/test.tsv": 1_283,
    "semeval2016/TPdata.txt": 1_365,
    "ukraine_news/sentences-with-binary-labels-bias.csv": 2_057,
    "ukraine_news/sentences-with-binary-labels-framing.csv": 2_057,
}


@pytest.mark.parametrize("name", ROWS | HEADLESS)
def test_the_rows_are_all_there(public_data, name):
    table = read_table(public_data / name, layout=BARE if name in HEADLESS else Layout())
    assert len(table) == (ROWS | HEADLESS)[name] and table.shape[1] > 1


def test_no_table_is_left_out(public_data):
    suffixes = {".csv", ".tsv", ".jsonl", ".parquet"}
    files = [path for path in public_data.glob("*/*") if path.suffix in suffixes]
    assert {path.relative_to(public_data).as_posix() for path in files} <= {*ROWS, *HEADLESS}


def test_a_workbook_holds_what_its_csv_does(public_data):
    csv, xlsx = (
        read_table(public_data / f"babe/final_labels_SG2.{end}") for end in ("csv", "xlsx")
    )
    assert xlsx["label_bias"].tolist() == csv["label_bias"].tolist()

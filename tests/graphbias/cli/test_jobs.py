"""From a researcher's files to a finding, with no clean-up by hand."""

import io

import numpy as np
import pandas as pd

CODES = {"favor": ["pro", "Pro "], "against": ["anti", "ANTI"], "none": ["unclear", " Unclear"]}
MAPPED = "--labels=pro=favor,anti=against,unclear=none"


def rows_of(result):
    return pd.read_csv(io.StringIO(result.stdout))


def test_from_a_spreadsheet_of_posts_to_the_share_in_favour_by_month(cli, here, posts, tiny_words):
    random, solar = np.random.default_rng(0), posts[posts["target"] == "solar power"]
    weights = (np.where(solar["label"] == "favor", odds, 1) for odds in (0.3, 8))
    months = [solar.sample(200, replace=True, random_state=0, weights=own) for own in weights]
    truth = pd.concat(months, ignore_index=True)
    truth["date"] = np.repeat(["15.01.2024", "15.02.2024"], 200)
    coded = pd.Series([random.choice(CODES[label]) for label in truth["label"]])
    drawn = random.permutation(len(truth))
    sheet = pd.DataFrame(
        {
            "ID": [f"{row:05}" for row in truth.index],
            " Post": truth["text"] + " Café\n" + truth.index.astype(str),
            "Date": truth["date"],
            "Stance ": coded.where(drawn < 120),
        }
    )
    saved = "Posts, 2024;;;;\r\n;;;;\r\n" + sheet.to_csv(
        sep=";", index=False, lineterminator="\r\n"
    )
    here("posts.csv", "").write_bytes(saved.encode("cp1252"))

    assert "posts.csv: 400 rows" in cli("check", "posts.csv", MAPPED).stdout
    target, blanks = "--target=solar power", "--blank-labels=unlabeled"
    trained = cli(
        "train", "stance", "posts.csv", *tiny_words, target, MAPPED, blanks, "--folds=2", "--out=m"
    )
    assert "280 rows with no label" in trained.stderr and "all 120 rows" in trained.stderr
    cli("predict", "m", "posts.csv", target, "--out=said.csv")
    assert pd.read_csv("said.csv", dtype=str)["ID"].tolist() == sheet["ID"].tolist()

    command = ["summarize", "said.csv", "--by=date"]
    assert "predicted shares" in cli(*command).stderr.lower()
    shares = rows_of(cli(*command, "--random-labels", "--model=m", MAPPED))
    favor = shares[shares["prediction"] == "favor"]
    true = (truth["label"] == "favor").groupby(truth["date"]).mean().to_numpy()
    assert favor["Date"].tolist() == ["2024-01", "2024-02"] and favor["rows"].tolist() == [200] * 2
    assert favor["labelled"].sum() == 120
    assert (favor["corrected_low"] < true).all() and (true < favor["corrected_high"]).all()
    assert favor["corrected_high"].iloc[0] < favor["corrected_low"].iloc[1]


def test_from_a_folder_of_articles_to_the_share_of_biased_sentences_by_outlet(
    cli, here, model, sentences
):
    for outlet, label in (("Gazette", "neutral"), ("Tribune", "biased")):
        texts = sentences["text"][sentences["label"] == label].tolist()
        for number in range(8):
            here(f"news/{outlet}/{number}.txt", "\n\n".join(texts[5 * number : 5 * number + 5]))
    assert "news: 16 rows" in cli("check", "news").stdout
    cli("predict", model("bias"), "news", "--out=sentences.parquet")
    shares = rows_of(cli("summarize", "sentences.parquet", "--by=group"))
    biased = shares[shares["prediction"] == "biased"].set_index("group")
    assert biased["documents"].tolist() == [8, 8] and (biased["rows"] >= 40).all()
    assert biased["predicted_high"]["Gazette"] < biased["predicted_low"]["Tribune"]

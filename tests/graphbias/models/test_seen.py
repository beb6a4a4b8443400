from graphbias.models.seen import TrainingTexts, remember_held_out


def test_texts_that_differ_in_an_emoji_keep_their_own_predictions():
    seen = {}
    remember_held_out(seen, ["Tolls 👍", "Tolls 👎", "Tolls"], "xxx", ["favor", "against", "none"])
    found = TrainingTexts(seen, True).overlap(["RT @ann: tolls 👍", "Tolls 👎", "Tolls 🚗"], "xxx")
    assert found.to_numpy().tolist() == [[True, "favor"], [True, "against"], [False, ""]]


def test_the_digests_of_format_2_still_match():
    texts = ["Up 5%? 👍", "RT @ann: Up 5%? 👍", "Up 6%"]
    found = TrainingTexts({"072b279cdbeaed74": {"373f6364cd072c1b": "favor"}}, True).overlap(
        texts, ["C++"] * 3
    )
    assert found.to_numpy().tolist() == [[True, "favor"], [True, "favor"], [False, ""]]

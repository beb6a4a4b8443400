"""Random texts of the things that trip tokenizers."""

BITS = "the cat Sleeps don't can’t . ! ? , ... ( \" -- #NoWay @some_one 3.5% U.S. </s> [SEP]"
BITS += " https://t.co/x1?a=b&c a@b.org 😀 👍🏽 👨‍👩‍👧 🇩🇪 ❤️ café cafe\u0301 İß ﬁ ½ 東京 مرحبا"
BITS += " \u200b \ufeff \xad \x00 \x1b[0m \u202e \ud83d \ufffd"
GAPS = [*" " * 8, "", "", "  ", "\t", "\n", "\r\n", "\n\n", "\xa0", "\u3000", "\u2028", "\x1f"]


def awkward_text(chance, most=20):
    chosen = chance.choices(BITS.split(), k=chance.randint(0, most))
    return chance.choice(GAPS) + "".join(bit + chance.choice(GAPS) for bit in chosen)

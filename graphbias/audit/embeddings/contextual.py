"""A vector for each word from a Hugging Face encoder, which reads it in neutral sentences."""

from collections.abc import Callable, Iterable

import numpy as np

from graphbias.data.vectors import Vectors
from graphbias.encoders.encoder import Encoder
from graphbias.encoders.precision import fastest_precision
from graphbias.encoders.pretrained import Pretrained
from graphbias.training.devices import find_device
from graphs.pooling import align_pieces, pool_pieces

# They mention the word, so that a noun, a verb and a name all fit.
TEMPLATES = {
    "en": ("The word is {}.", "It says {} here."),
    "de": ("Das Wort ist {}.", "Hier steht {}."),
}
_MAX_PIECES = 64


def encode_words(
    name: str, words: Callable[[], Iterable[str]], language: str, device: str
) -> Vectors:
    """The mean of the last layer's states, over a word's tokens and then over the templates."""
    place = find_device(device)
    encoder = Encoder.open(
        Pretrained.find(name),
        depth=None,
        tuned=0,
        max_length=_MAX_PIECES,
        precision=fastest_precision(place, int8=False),
        device=place,
    )
    distinct = list(dict.fromkeys(words()))
    matrix = np.zeros((len(distinct), encoder.width), np.float32)
    for template in TEMPLATES[language]:
        start = template.index("{")
        texts = encoder.encode([(template.format(word), None) for word in distinct], store=False)
        for row, word, tokens in zip(matrix, distinct, texts, strict=True):
            inside = align_pieces([(start, start + len(word))], tokens.spans)
            row += pool_pieces(tokens.x.float(), inside, 1)[0].numpy()
    return Vectors(distinct, matrix / len(TEMPLATES[language]))

"""gensim's reader of word2vec text. Prints the seconds and a checksum of the matrix."""

import sys
import time
import zlib

from gensim.models import KeyedVectors

started = time.perf_counter()
matrix = KeyedVectors.load_word2vec_format(sys.argv[1]).vectors
print(time.perf_counter() - started, zlib.crc32(matrix))

"""A mangled file ends in a DataError or a consistent Dataset, and in nothing else.

For a long run: WIDEMARGIN_FUZZ_ROUNDS=50000 pytest tests/io/test_fuzzing.py
"""

import os
import random

import numpy as np
import pytest
from reading import read_text, write
from scipy import sparse

from widemargin.io import DataError, read

ROUNDS = int(os.environ.get("WIDEMARGIN_FUZZ_ROUNDS", 250))
RELATION = "@relation r\n@attribute s relational\n@attribute x real\n@attribute y real\n@end s\n"
FLAT = "@attribute a numeric\n@attribute d date 'yyyy-MM-dd'\n@attribute c {u,'v w'}\n@data\n"
SEEDS = {
    "table.csv": 'Title\nn,d,x,y\n"a, b",2024-01-13,1.5,u\nc,2024-02-01,-2,v\né,,NA,u\n',
    "commas.csv": "1,5;13.01.2024;2 kg;1\n2,5;01.02.2024;3 kg;2\n3,5;02.02.2024;4 kg;2\n",
    "text.tsv": 'ham\t"see you\nspam\twin a prize\nham\tok then\nspam\tcall me" now\n',
    "A_TRAIN.txt": "  1  0.5  1.5\n  2  2.5  NaN\n",
    "libsvm": "+1 qid:1 1:0.5 3:-2e3 # c\n-1 qid:2\n2 qid:2 2:1\n",
    "flat.arff": f"@relation r\n{FLAT}1,2024-01-13,u\n?,'2024-02-01','v w',{{2}}\n{{0 1}}\n",
    "sparse.arff": "@relation r\n@attribute a real\n@attribute b {0,1}\n@attribute c real\n"
    "@data\n{0 1,2 3}\n{1 1},{2}\n{}\n",
    "series.arff": RELATION + "@attribute c {u,v}\n@data\n'1,2\\n3,?',u\n'5,6',v\n",
    "nested.arff": f"{RELATION}{FLAT}'1,2\\n3,?',1,2024-01-13,u\n?,2,?,u\n",
    "plain.ts": "@problemName p\n@dimensions 2\n@classLabel true a b\n@data\n1,2:3,?:a\n1:2:b\n",
    "stamped.ts": "@timeStamps true\n@targetLabel true\n@data\n"
    "(2020-01-01 10:00,1),(2020-01-02,2):1\n",
}
PIECES = [
    *",;:\t\n\r '\"\\{}()%#@?-+.e01²٣\0\ufeff\x0c\xa0",
    *[
        "",
        "nan",
        "inf",
        "1e999",
        "9" * 30,
        "@data\n",
        "@end s\n",
        " relational\n",
        " date ",
        "qid:",
    ],
]


def mangled(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        other = rng.randrange(len(text) + 1)
        piece = rng.choice(PIECES) if rng.random() < 0.8 else text[other : other + 25]
        text = text[:start] + piece + text[start + rng.choice([0, 0, 1, 1, 2, 5, 20, 999]) :]
    content = bytearray(text.encode())
    if content and rng.random() < 0.05:
        content[rng.randrange(len(content))] = rng.randrange(256)
    return bytes(content)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SEEDS)
def test_mangled_files_end_in_clear_errors(tmp_path, name):
    rng, layout, refused = random.Random(name), read_text(tmp_path, SEEDS[name], name).layout, 0
    for _ in range(ROUNDS):
        content = mangled(SEEDS[name], rng)
        options = {
            "like": rng.choice([None, layout]),
            "target": rng.choice([None] * 4 + [1, False]),
        }
        try:
            data = read(write(tmp_path, content, name), **options)
        except DataError:
            refused += 1
            continue
        except Exception as error:
            error.add_note(f"reading {content!r} with {options}")
            raise
        assert len(data) > 0, content
        for column in (data.y, data.labels, data.weights, data.groups):
            assert column is None or len(column) == len(data), content
        if sparse.issparse(data.X):
            data.X.check_format()
        if hasattr(data.X, "dtype"):
            assert not np.isinf(data.X.data if sparse.issparse(data.X) else data.X).any(), content
    assert 0 < refused < ROUNDS

"""Small columns of each kind, in which half the rows have one telling part."""

from itertools import product

import numpy as np
import pandas as pd

MOTIF = "TGACGTCATG"
_RINGS = "c1ccccc1", "c1ccncc1", "C1CCCCC1", "c1ccsc1", "C1CCOC1", "c1ccc2ccccc2c1", "C1CC1"
_NOUNS = "soup bread rice tea cake fish salad pie wine stew fruit cheese".split()  # noqa: SIM905


def letters(random, alphabet, count):
    return "".join(random.choice(list(alphabet), count))


def texts(rows=120, seed=0):
    random = np.random.default_rng(seed)
    verdicts = ["awful", "superb"] * (rows // 2)
    return [f"the {' and '.join(random.choice(_NOUNS, 3))} were {word}" for word in verdicts]


def molecules(rows=120, seed=0):
    """Every other one has a nitro group."""
    ends = "Cl", "O", "N", "F", "C(C)C", "OC"
    stems = [f"{ring}{'C' * n}C({end})" for ring, n, end in product(_RINGS, range(4), ends)]
    stems = np.random.default_rng(seed).permutation(stems)[:rows]
    return [stem + ("[N+](=O)[O-]" if k % 2 else "C") for k, stem in enumerate(stems)]


def sequences(rows=120, seed=0, alphabet="ACGT", motif=MOTIF):
    """Of several lengths. Every other one has the motif somewhere."""
    random = np.random.default_rng(seed)
    middles = [motif if k % 2 else letters(random, alphabet, len(motif)) for k in range(rows)]
    return [
        each.join(letters(random, alphabet, random.integers(2, 12)) for _ in range(2))
        for each in middles
    ]


KINDS = {"text": texts, "molecules": molecules, "sequences": sequences}


def table(kind, rows=120, seed=0):
    return pd.DataFrame({"item": KINDS[kind](rows, seed), "y": ["no", "yes"] * (rows // 2)})

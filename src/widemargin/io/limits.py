"""The sizes past which a file is refused. docs/reference/limits.md states them."""

from widemargin.io.dataset import DataError

MAX_FEATURE_INDEX = 100_000_000
MAX_COLUMNS = 1_000_000
MAX_LINE = 64 << 20
# Of one cell: a text's characters, a sequence's letters, and the characters of a SMILES.
MAX_TEXT, MAX_LETTERS, MAX_SMILES = 1_000_000, 32_000, 2000
MAX_NESTING = 8
MAX_CELLS_MADE_DENSE = 100_000_000
# Of what is held in memory at once. A file that is read in chunks may be of any size.
MAX_BYTES = 8 << 30
# A bomb is BOMB_BYTES or more that were packed at over BOMB_RATIO to 1. Real data packs at 2 to 50.
BOMB_BYTES = 256 << 20
BOMB_RATIO = 200


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"the data is larger than the limit of {MAX_BYTES >> 30} GiB unpacked")


def check_made_dense(cells: int, attribute: str) -> None:
    if cells > MAX_CELLS_MADE_DENSE:
        raise DataError(
            f"the attribute {attribute} makes these sparse rows a dense table, past the limit of "
            f"{MAX_CELLS_MADE_DENSE:,} cells; declare every feature numeric or {{0,1}}"
        )


def check_packing(unpacked: int, packed: int) -> None:
    if unpacked > max(BOMB_BYTES, BOMB_RATIO * packed):
        raise DataError(
            f"over {BOMB_BYTES >> 20} MiB unpacks at more than the limit of {BOMB_RATIO} to 1, as "
            "a decompression bomb does; if the data is real, save it as uncompressed text"
        )


def check_line(number: int, length: int) -> None:
    if length > MAX_LINE:
        raise DataError(f"line {number} is longer than the limit of {MAX_LINE >> 20} MiB")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"there are more columns than the limit of {MAX_COLUMNS:,}")


def check_turned(rows: int) -> None:
    if rows > MAX_COLUMNS:
        raise DataError(
            f"there are more rows to transpose than the limit of {MAX_COLUMNS:,} columns"
        )

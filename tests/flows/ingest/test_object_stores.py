"""The readers on S3, where a file is read in place."""

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.conversion import convert_file
from deroman.normalize.formats.locations import list_files
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts
from deroman.normalize.options import Options

pytestmark = pytest.mark.slow


def test_a_data_set_from_a_bucket_to_a_bucket(s3_store, monkeypatch):
    files, root = fsspec.url_to_fs(s3_store, use_listings_cache=False)
    for year in (2023, 2024):
        with files.open(f"{root}/year={year}/part.parquet", "wb") as file:
            pq.write_table(pa.table({"text": ["privet", "spasibo"]}), file, row_group_size=1)
    for given in (s3_store, f"{s3_store}/", f"{s3_store}/*/*.parquet", f"{s3_store}/year=*"):
        convert_file(given, f"{s3_store}.parquet", Options("ru"), ReadOptions(), force=True)
        table = pq.read_table(f"{root}.parquet", filesystem=files)
        assert table["year"].to_pylist() == ["2023", "2023", "2024", "2024"]
        assert table["native"].to_pylist() == ["привет", "спасибо"] * 2
    convert_file(s3_store, f"{s3_store}-native", Options("ru"), ReadOptions())
    assert files.isfile(f"{root}-native/year=2024/part.parquet")

    monkeypatch.setattr("deroman.normalize.formats.tables.parquet.PIECE_BYTES", 1)
    found = pieces(s3_store, ReadOptions())
    assert [len(batch.posts) for piece in found for batch in read_posts(piece)] == [1] * 4
    assert list_files(s3_store) == list_files(s3_store)
    with pytest.raises(DeromanError, match="no such file"):
        list_files(f"{s3_store}/missing.csv")

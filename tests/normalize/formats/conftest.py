import pytest

from deroman.normalize.formats import input_file, results


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file cross as many block and piece borders as a big one."""
    monkeypatch.setattr(input_file, "BLOCK_BYTES", 50)
    monkeypatch.setattr(input_file, "PIECE_BYTES", 200)
    monkeypatch.setattr("deroman.normalize.formats.chats.log.BLOCK_BYTES", 30)
    monkeypatch.setattr("deroman.normalize.formats.tables.json_arrays.BLOCK_BYTES", 30)
    monkeypatch.setattr("deroman.normalize.formats.chats.entries.BLOCK_BYTES", 30)
    monkeypatch.setattr("deroman.normalize.formats.chats.messages._AT_ONCE", 2)
    monkeypatch.setattr(results, "_MIN_BATCH_BYTES", 300)


@pytest.fixture
def heard(monkeypatch):
    """Each call of the converter, as the (author, text) pairs that it was given."""
    calls, convert_batches = [], results.Converter.convert_batches

    def listening(converter, batches, progress):
        batches = list(batches)
        calls.append(
            [
                (None if authors is None else authors[row].as_py(), text)
                for texts, authors, *_ in batches
                for row, text in enumerate(texts.to_pylist())
            ]
        )
        return convert_batches(converter, batches, progress)

    monkeypatch.setattr(results.Converter, "convert_batches", listening)
    return calls

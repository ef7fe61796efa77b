import pyarrow as pa

from deroman.flows.publish.contents import is_hidden
from deroman.normalize.formats.conversion import convert_file
from deroman.normalize.formats.options import CHAT_FORMATS, ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts
from deroman.normalize.options import Options
from tests.normalize.formats.files import SAMPLES


def hidden(piece):
    posts = pa.concat_tables(batch.posts for batch in read_posts(piece))
    return is_hidden(posts.append_column("source", pa.repeat("file", len(posts))), [])


def test_every_chat_readers_messages_are_hidden():
    chats = [piece for piece in pieces(SAMPLES, ReadOptions()) if piece.format in CHAT_FORMATS]
    assert {piece.format for piece in chats} >= set(CHAT_FORMATS) - {"instagram"}
    assert [piece.path for piece in chats if not hidden(piece).all()] == []


def test_so_are_those_of_a_chat_that_was_saved_as_a_table(tmp_path):
    convert_file(SAMPLES / "irssi.log", tmp_path / "chat.csv", Options("ru"), ReadOptions())
    assert hidden(*pieces(tmp_path / "chat.csv", ReadOptions())).all()

import pyarrow as pa
import pytest

from deroman.flows.publish.privacy.chats import is_chat, masked, shown_name
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.normalize.formats.conversion import convert_file
from deroman.normalize.formats.options import CHAT_FORMATS, ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts
from deroman.normalize.formats.protected_parts import noted
from deroman.normalize.options import Options
from tests.normalize.formats.files import SAMPLES


def test_every_chat_readers_messages_are_known_as_such():
    chats = [piece for piece in pieces(SAMPLES, ReadOptions()) if piece.format in CHAT_FORMATS]
    assert {piece.format for piece in chats} >= set(CHAT_FORMATS) - {"instagram"}
    for piece in chats:
        posts = pa.concat_tables(batch.posts for batch in read_posts(piece))
        assert is_chat(posts).all(), piece.path


def test_so_are_those_of_a_chat_that_was_saved_as_a_table(tmp_path):
    convert_file(SAMPLES / "irssi.log", tmp_path / "chat.csv", Options("ru"), ReadOptions())
    (batch,) = read_posts(*pieces(tmp_path / "chat.csv", ReadOptions()))
    assert is_chat(batch.posts).all()


def test_mentions_that_the_export_marked_are_masked_whatever_the_name():
    text = "@tot samyj i Vera Lunina, npm start"
    post = {"source": "chat", "text": text, "native": text.replace(" i ", " и ")}
    post["extra"] = noted(None, [0, 10, 13, 24, 26, 35])
    (row,) = masked(pa.Table.from_pylist([post]), {"chat": []}).to_pylist()
    assert (row["text"], row["native"]) == (
        "<user> i <user>, npm start",
        "<user> и <user>, npm start",
    )


def test_other_posts_are_not():
    extras = [None, '{"url":"x"}', '{"chat":"x"}', r'{"note":"\"chat\": \"author_id\":"}']
    assert not is_chat(pa.table({"extra": extras})).any()


@pytest.mark.parametrize(
    ("source", "is_kept"),
    [
        ("WhatsApp Chat with Vera Lunina.txt", False),
        ("veralunina_1234", False),
        ("WhatsApp Chat with +7 916 123-45-67.txt", False),
        ("dacha.txt", True),
    ],
)
def test_a_chats_name_is_kept_unless_it_is_somebodys(source, is_kept):
    shown = shown_name(source, {source: ["vera lunina"]}, Pseudonyms(b"key"))
    assert shown == source if is_kept else shown.startswith("chat-")

from pathlib import Path

import pyarrow as pa
import pytest

from deroman.flows.publish.privacy.chats import is_chat, shown_name
from deroman.flows.publish.privacy.pseudonyms import Pseudonyms
from deroman.normalize.formats.options import CHAT_FORMATS, ReadOptions
from deroman.normalize.formats.posts import pieces, read_posts

ROOT = Path(__file__).parents[4]
SAMPLES = next((ROOT / "tests").rglob("irssi.log")).parent


def test_every_chat_readers_messages_are_known_as_such():
    chats = [piece for piece in pieces(SAMPLES, ReadOptions()) if piece.format in CHAT_FORMATS]
    assert {piece.format for piece in chats} >= set(CHAT_FORMATS) - {"instagram"}
    for piece in chats:
        posts = pa.concat_tables(batch.posts for batch in read_posts(piece))
        assert is_chat(posts).all(), piece.path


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

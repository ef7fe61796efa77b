import pyarrow as pa
import pyarrow.compute as pc

from deroman.normalize.formats.protected_parts import Masked
from tests.normalize.formats.files import SAMPLES, batches, write


def shouted(path):
    """The stored posts after a conversion that changes every letter that it is shown."""
    posts = pa.concat_tables(batch.posts for batch in batches(path))
    masked = Masked(posts["text"].combine_chunks(), posts["protected"].combine_chunks())
    return masked.restore(pc.ascii_upper(masked.texts)).to_pylist()


def test_stored_posts_remember_what_to_keep():
    assert shouted(SAMPLES / "telegram-chat.json") == [
        "KTO EDET ZAVTRA?",
        "@vera_primer YA TO4NO EDU, KOD dom42 example.org/karta",
        "I YA TOZHE",
    ]


def test_a_typed_gap_and_native_text_do_not_shift_the_kept_parts():
    chat = write("chat.txt", "14/03/2024, 10:00 - Gleb: да \ufffc @\u2068Vera Lunina\u2069 net\n")
    assert shouted(chat) == ["да \ufffc @\u2068Vera Lunina\u2069 NET"]


def test_extra_holds_only_the_files_own_columns():
    chat = write("chat.txt", "14/03/2024, 10:00 - Gleb: @\u2068Vera\u2069 da\n")
    assert batches(chat)[0].posts["extra"].to_pylist() == [None]


def test_other_posts_are_shown_whole():
    path = write("posts.jsonl", '{"text": "da", "protected": [0, 1]}\n{"id": 1}')
    assert shouted(path) == ["DA", None]

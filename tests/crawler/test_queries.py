import re

import pytest
from click.testing import CliRunner

from deroman.cli import main
from deroman.crawler.queries import ranked_queries, search_words, spell_words

ROMANIZED = {
    "ru": ["eto ochen horosho", "4to ti delaesh", "u menya vse normalno"],
    "arz": ["ana 3ayez anam", "msh 3aref leh", "enta fen delwa2ty ba2a"],
}
FOREIGN = [
    "the rat sat on a mat by the net and began to rot in the pit",
    "je ne sais pas ce que tu veux dire, mais on va voir ça demain",
    "tak, nie ma problemu",
    "ana no tiene nada que decir",
]


def top(lang, limit=200):
    return [query.typed.lower() for query in ranked_queries(lang)[:limit]]


@pytest.mark.parametrize(
    ("lang", "word", "spellings"),
    [("ru", "Человек", {"chelovek", "4elovek", "4ejlobek"}), ("arz", "عايز", {"3ayez", "3ayz"})],
)
def test_a_word_is_spelled_in_every_style(lang, word, spellings):
    assert spellings <= {query.typed.lower() for query in spell_words([word], lang)}


@pytest.mark.parametrize("lang", ["ru", "arz"])
def test_top_queries_find_romanized_posts_and_no_others(lang):
    queries = set(top(lang))
    assert all(queries & set(post.split()) for post in ROMANIZED[lang])
    assert not queries & set(re.findall(r"\w+", " ".join(FOREIGN)))


def test_queries_are_ranked_distinct_and_whole_to_a_search_engine():
    queries = top("ru", None)
    assert len(set(queries)) == len(queries) > 1000
    assert all(query.isalnum() and query.isascii() for query in queries)
    frequencies = [query.frequency for query in ranked_queries("ru")]
    assert frequencies == sorted(frequencies, reverse=True)


def test_several_languages_take_turns():
    assert top("ru,arz", 4) == [top("ru")[0], top("arz")[0], top("ru")[1], top("arz")[1]]


def test_own_words_come_first_and_native_ones_are_spelled():
    words = search_words(["net", "человек", "café"], 3, "ru")
    assert words[:2] == ["net", "chelovek"]
    assert words[-4:] == ["café", *(query.typed for query in ranked_queries("ru")[:3])]


def test_the_command_lists_a_query_a_line():
    result = CliRunner().invoke(main, ["queries", "--lang", "ru", "--limit", "5"])
    assert result.stdout.lower().splitlines() == top("ru", 5)
    result = CliRunner().invoke(main, ["queries", "--lang", "ru", "hello"])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "native script" in result.stderr

import errno

from deroman.crawler import item_pipeline, seen
from tests.crawler.servers.base import ENGLISH, entries


def test_no_checkpoint_passes_posts_that_could_not_be_stored(youtube, crawl, monkeypatch):
    def full_disk(posts):
        raise OSError(errno.ENOSPC, "No space left on device")

    youtube.posts = entries(250)
    with monkeypatch.context() as patch:
        patch.setattr(item_pipeline, "SAVE_POSTS", 100)
        patch.setattr(crawl, "add_posts", full_disk)
        assert "No space left" in crawl(youtube).failure
    assert crawl(youtube).kept == 250


def test_a_crash_is_a_failure_that_keeps_earlier_pages(youtube, crawl, monkeypatch):
    detect = crawl.detect
    youtube.posts = entries(250)
    with monkeypatch.context() as patch:
        patch.setattr(crawl, "detect", lambda *post: 1 / 0 if youtube.calls[1:] else detect(*post))
        outcome = crawl(youtube)
    assert ("crashed: ZeroDivisionError" in outcome.failure, outcome.kept) == (True, 100)
    crawl(youtube)
    assert crawl.numbers == list(range(1, 251))


def test_a_post_that_two_queries_find_is_new_once(vk, crawl):
    vk.posts = entries(5)
    crawl(vk, queries=["privet", "segodnya"])
    assert {name: it.kept for name, it in crawl.listings.items()} == {"privet": 5, "segodnya": 0}
    assert crawl.numbers == [1, 2, 3, 4, 5]


def test_a_native_post_with_a_few_latin_words_is_not_romanized(youtube, crawl):
    texts = [
        "Вася, ya tebe zavtra pozvonyu",
        "[id1|Александра Константиновна], spasibo tebe",
        "Открылся наш новый магазин! Промокод privet https://shop.example/novyj-magazin-otkrylsya",
    ]
    youtube.posts = [entries(1, first_id=n, text=text)[0] for n, text in enumerate(texts)]
    crawl(youtube)
    assert crawl.numbers == [0, 1]


def test_the_query_word_alone_decides_only_a_short_post(vk, crawl):
    vk.posts = entries(1, text="privet!") + entries(1, first_id=2, author=2, text=ENGLISH)
    assert crawl(vk, queries=["privet", "privet (hedges)? \\ é"]).failure is None
    assert crawl.numbers == [1]


def test_seen_posts_are_forgotten_oldest_first(monkeypatch):
    monkeypatch.setattr(seen, "CAPACITY", 3)
    names = seen.Seen()
    for name in "abcde":
        names.add(name)
    assert [name for name in "abcdef" if name in seen.Seen(names.pack())] == ["c", "d", "e"]

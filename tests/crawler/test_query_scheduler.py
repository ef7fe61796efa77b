from collections import Counter

from tests.crawler.servers.base import entries


def test_the_next_run_spends_on_what_paid_and_still_tries_new_words(vk, crawl):
    vk.posts = entries(4000) + entries(4000, first_id=4001, author=2, text="the garden is green")
    words = ["garden", "segodnya", *(f"slovo{n}" for n in range(20))]
    crawl(vk, queries=words, requests_per_run=5, follow_authors=False)
    earlier = {call.query["q"] for call in vk.calls_to("newsfeed.search")}
    vk.calls.clear()
    crawl(vk, queries=words, requests_per_run=14, follow_authors=False)
    searches = Counter(call.query["q"] for call in vk.calls_to("newsfeed.search"))
    assert searches["segodnya"] >= 9
    assert "garden" in earlier - searches.keys()
    assert len(searches.keys() - earlier) == 3


def test_words_that_paid_nothing_get_another_turn(vk, crawl):
    words = ["privet", "poka", "spasibo", "zavtra"]
    for _ in range(2):
        crawl(vk, queries=words, requests_per_run=5)
    assert Counter(call.query["q"] for call in vk.calls) == dict.fromkeys(words, 2)

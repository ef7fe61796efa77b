import time

import pytest

from deroman.crawler.spiders import mastodon as spider
from tests.crawler.servers.base import ENGLISH, RUSSIAN, Reply, entries
from tests.crawler.servers.mastodon import iso


def test_stores_text_and_an_author_that_all_servers_agree_on(mastodon, crawl):
    link = '<a href="x"><span class="invisible">https://</span><span>a.example/b</span></a>'
    mention = '<span class="h-card"><a href="y">@<span>olga</span></a></span>'
    content = f"<p>{mention} {RUSSIAN} &lt;3<br />{link}</p><p>do zavtra</p>"
    mastodon.posts = entries(1, more={"content": content, "spoiler_text": "pro rabotu"})
    assert crawl(mastodon).failure is None
    [row] = crawl.rows
    assert row["text"] == f"pro rabotu\n@olga {RUSSIAN} <3\nhttps://a.example/b\ndo zavtra"
    assert row["id"] == "https://social.example/statuses/1"
    assert row["author"] == "https://social.example/ap/users/1"
    assert (row["handle"], row["author_name"]) == ("user1@social.example", "Name 1")
    assert mastodon.calls[0].query["q"] == "privet in:public"


def test_pages_past_the_depth_cap_without_losing_a_shared_second(mastodon, crawl, monkeypatch):
    monkeypatch.setattr(spider, "DEPTH", 120)
    mastodon.posts, mastodon.depth = entries(700, step=20), 200
    for post in mastodon.posts:
        post.time -= post.time % 120
    assert crawl(mastodon).failure is None
    assert crawl.numbers == list(range(1, 701))


def test_short_and_empty_pages_are_not_the_end(mastodon, crawl):
    mastodon.posts, mastodon.hidden = entries(200), {*range(1, 41), *range(70, 121)}
    crawl(mastodon, follow_authors=False)
    assert crawl.numbers == sorted(set(range(1, 201)) - mastodon.hidden)


def test_small_budgets_add_up_and_then_only_new_posts_are_read(mastodon, crawl):
    mastodon.posts = entries(400, step=1 / 3)
    assert crawl.until_done(mastodon, requests_per_run=6, follow_authors=False) > 1
    mastodon.posts += entries(5, first_id=401, age=1, step=1)
    assert crawl(mastodon, follow_authors=False).requests == 1
    assert crawl.numbers == list(range(1, 406))


def test_honours_opt_outs_in_search_and_timelines(mastodon, crawl):
    mastodon.posts = [entries(1, first_id=n, author=n)[0] for n in range(1, 7)]
    tag = '<p><a href="t">#<span>NoBot</span></a></p>'
    flags = [{"indexable": False}, {"noindex": True}, {"discoverable": False}, {"bot": True}]
    mastodon.accounts = dict(enumerate([*flags, {"note": tag}], start=2))
    other = "ya tebya ochen' lyublyu i zhdu doma"
    for n, more in enumerate([{}, {"visibility": "unlisted"}, {"reblog": {"id": "1"}}], start=7):
        mastodon.posts += entries(1, first_id=n, text=other, more=more)
    crawl(mastodon)
    assert crawl.numbers == [1, 7]


def test_a_server_without_search_is_a_failure(mastodon, crawl):
    mastodon.posts, mastodon.index_is_up = entries(3), False
    words = ["privet", "poka", "spasibo"]
    assert "search is off or down" in crawl(mastodon, queries=words, requests_per_run=4).failure
    mastodon.index_is_up = True
    assert crawl(mastodon).kept == 3


def test_an_index_that_goes_down_midway_loses_nothing(mastodon, crawl):
    mastodon.posts = entries(100)
    mastodon.fail(Reply({"statuses": []}), after=1)
    assert "search is off or down" in crawl(mastodon, follow_authors=False).failure
    mastodon.mend()
    crawl(mastodon, follow_authors=False)
    assert crawl.numbers == list(range(1, 101))


def test_a_word_that_nobody_uses_is_no_failure(mastodon, crawl):
    mastodon.posts = entries(1, text=ENGLISH)
    outcome = crawl(mastodon, queries=["4elovek"])
    assert (outcome.failure, outcome.kept) == (None, 0)


def test_a_bad_token_is_named(mastodon, crawl, monkeypatch):
    monkeypatch.setenv("TEST_TOKEN", "expired")
    assert crawl(mastodon).failure == "HTTP 401 The access token is invalid (check the token)"


def test_a_token_that_may_only_search_still_crawls(mastodon, crawl):
    mastodon.posts = entries(1) + entries(1, first_id=2, author=2)
    refusal = Reply({"error": "This action is outside the authorized scopes"}, 403)
    mastodon.mischief = lambda call: "/accounts/" in call.path and refusal
    outcome = crawl(mastodon)
    assert (outcome.failure, outcome.kept, len(mastodon.calls_to("/statuses"))) == (None, 2, 1)
    assert "read:statuses" in str(outcome)


def test_waits_for_the_rate_window_to_reset(mastodon, crawl):
    mastodon.posts = entries(1)

    def last_allowed(call):
        reply = mastodon.answer(call)
        reply.headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": iso(time.time() + 0.5)}
        mastodon.mend()
        return reply

    mastodon.mischief = last_allowed
    crawl(mastodon)
    assert mastodon.calls[1].time - mastodon.calls[0].time >= 0.45


@pytest.mark.parametrize(
    "content",
    [
        f'<p class="quote-inline">RE: <a href="q">https://a.example/@b/1</a></p><p>{RUSSIAN}</p>',
        f'<p>{RUSSIAN}<span class="quote-inline"><br><br>RE: <a href="q">q</a></span></p>',
    ],
)
def test_a_quote_post_loses_the_line_that_its_server_added(mastodon, crawl, content):
    mastodon.posts = entries(1, more={"content": content})
    crawl(mastodon)
    assert crawl.rows[0]["text"] == RUSSIAN


@pytest.mark.parametrize("requests_per_run", [3, 200])
@pytest.mark.parametrize(
    ("misdated", "by"), [([40], -(10**7)), (range(20, 150), -(10**7)), (range(1, 200, 3), 250)]
)
def test_the_time_that_a_post_claims_decides_nothing(
    mastodon, crawl, misdated, by, requests_per_run
):
    mastodon.posts = entries(1, first_id=200, age=10**6)
    crawl(mastodon, follow_authors=False)
    mastodon.posts += entries(199, age=1, step=15)
    mastodon.claimed = {post.id: post.time + by for post in mastodon.posts if post.id in misdated}
    for _ in range(1 if requests_per_run == 200 else 20):
        crawl(mastodon, follow_authors=False, requests_per_run=requests_per_run + 2)
    assert crawl.numbers == list(range(1, 201))


def test_ids_that_tell_no_time_are_paged_too(mastodon, crawl):
    mastodon.posts = entries(150)
    for post in mastodon.posts:
        post.more = {"id": f"01HZ{999 - post.id}"}
    assert crawl.until_done(mastodon, requests_per_run=5, follow_authors=False) > 1
    assert crawl.numbers == list(range(1, 151))


def test_no_post_slips_between_pages_as_others_are_deleted(mastodon, crawl):
    mastodon.posts = entries(150)

    def delete_the_newest(call):
        if "offset" in call.query:
            del mastodon.posts[:2]

    mastodon.mischief = delete_the_newest
    crawl(mastodon, follow_authors=False)
    assert crawl.numbers == list(range(1, 151))


@pytest.mark.parametrize("after", [0, 1, 2])
def test_an_index_that_is_down_for_a_moment_loses_nothing(mastodon, crawl, after):
    mastodon.posts = entries(100)
    mastodon.fail(Reply({"statuses": []}), after=after, times=1)
    outcome = crawl(mastodon, follow_authors=False)
    assert ("skipped privet: the search came back empty" in str(outcome)) == bool(after)
    crawl(mastodon, follow_authors=False)
    assert crawl.numbers == list(range(1, 101))

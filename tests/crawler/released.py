"""The services as they were when the first release wrote `tests/released/crawled-store`."""

from tests.crawler.fixtures import source_settings
from tests.crawler.servers.base import Entry
from tests.crawler.servers.forum import SELECTORS

NEWEST = 1_790_000_000


def history(count, first_id=1):
    ids = range(first_id, first_id + count)
    return [Entry(n, NEWEST - 600 * n, author=1 + n % 3) for n in ids]


def fill(vk, mastodon, youtube, forum):
    """Give each service its posts. Returns the config's sources, by label."""
    vk.posts, mastodon.posts, forum.posts = history(450), history(130), history(55)
    youtube.posts, youtube.replies = history(230), {1: history(120, first_id=231)}
    by_link = SELECTORS | {"next": "a[rel=next]"}
    return {
        "vk": source_settings(vk, history_days=36_500, follow_authors=False),
        "mastodon": source_settings(mastodon, follow_authors=False),
        "youtube": source_settings(youtube),
        "numbered": source_settings(forum, name="numbered"),
        "linked": source_settings(forum, name="linked", selectors=by_link),
    }

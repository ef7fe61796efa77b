"""VK as its API schema describes it: a day by default, 1,000 results deep, errors in a 200."""

import time

from tests.crawler.servers.base import TOKEN, Reply, Service


def vk_error(code, message="Something is wrong"):
    error = {"error_code": code, "error_msg": message, "inner_type": "base_error"}
    return Reply({"error": error | {"request_params": [{"key": "oauth", "value": TOKEN}]}})


class Vk(Service):
    def __init__(self):
        super().__init__()
        self.profiles = {}
        self.hidden = set()
        """Ids of posts that are filtered out after paging."""

    def settings(self):
        return {"kind": "vk", "base_url": self.url, "token_env": "TEST_TOKEN"}

    def answer(self, call):
        if call.headers["Authorization"] != f"Bearer {TOKEN}":
            return vk_error(5, "User authorization failed: invalid access_token")
        if call.query.get("v") != "5.199":
            return vk_error(8, "Invalid request: v is required")
        method = {"newsfeed.search": self.search, "wall.get": self.wall, "users.get": self.users}
        return Reply({"response": method[call.path.removeprefix("/method/")](call.query)})

    def matches(self, word, since, until):
        return [post for post in self.newest_first(word) if since <= post.time <= until]

    def search(self, query):
        since = int(query.get("start_time", time.time() - 86_400))
        found = self.matches(query["q"], since, int(query.get("end_time", time.time())))
        start = int(query.get("start_from", "0/").split("/")[0])
        end = min(start + min(int(query.get("count", 30)), 200), 1000)
        page = self.listed(found[start:end], query)
        more = {"next_from": f"{end}/-1_1"} if end < min(len(found), 1000) else {}
        return page | more | {"count": min(len(found), 1000), "total_count": len(found)}

    def wall(self, query):
        own = [post for post in self.newest_first() if post.author == int(query["domain"])]
        return self.listed(own[: min(int(query["count"]), 100)], query) | {"count": len(own)}

    def users(self, query):
        fields = query.get("fields", "").split(",")
        return [self.profile(int(user), fields) for user in query["user_ids"].split(",")]

    def profile(self, owner, fields=()):
        names = {"first_name": "Name", "last_name": f"N{owner}"} if owner > 0 else {"name": "Club"}
        profile = {"id": abs(owner), "screen_name": f"user{owner}"} | names
        profile |= self.profiles.get(owner, {})
        unasked = {"is_no_index", "screen_name"}.difference(fields)
        return {key: value for key, value in profile.items() if key not in unasked}

    def listed(self, posts, query):
        items = [
            {"inner_type": "wall_wallpost", "id": post.id, "date": post.time, "text": post.text}
            | {"owner_id": post.author, "from_id": post.author, "post_type": "post"}
            | post.more
            for post in posts
            if post.id not in self.hidden
        ]
        if query.get("extended") != "1":
            return {"items": items}
        owners, fields = {post.author for post in posts}, query.get("fields", "").split(",")
        return {
            "items": items,
            "profiles": [self.profile(owner, fields) for owner in owners if owner > 0],
            "groups": [self.profile(owner, fields) for owner in owners if owner < 0],
        }

"""The spiders' requests and the test servers' replies, against the services' own schemas."""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from tests.crawler.servers.base import entries
from tests.crawler.servers.vk import vk_error


def published(name):
    if "DEROMAN_SHARED" not in os.environ:
        pytest.skip("DEROMAN_SHARED does not name the folder with the published schemas")
    return json.loads((Path(os.environ["DEROMAN_SHARED"]) / "schemas" / name).read_text())


def standard(schema):
    """VK marks `required` on each property, and Google refers to schemas by bare name."""
    if isinstance(schema, list):
        return [standard(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: standard(value) for key, value in schema.items() if key != "required"}
    if isinstance(reference := result.get("$ref"), str) and not reference.startswith("#"):
        result["$ref"] = f"#/definitions/{reference}"
    if isinstance(result.get("id"), str):  # Google's: no unknown fields either
        result["additionalProperties"] = False
    if fields := schema.get("properties"):
        result["required"] = [name for name, field in fields.items() if field.get("required")]
    return result


def validate(reply, name, definitions):
    schema = standard({"$ref": name, "definitions": definitions})
    jsonschema.Draft7Validator(schema).validate(reply)


def test_vk(vk, crawl):
    api = published("vk/search-and-wall.json")
    vk.posts = entries(250) + entries(1, first_id=300, author=-2) + entries(1, 301, author=3)
    vk.profiles = {3: {"is_no_index": True, "is_closed": False}}
    crawl(vk)
    for method in api["methods"]:
        calls = vk.calls_to(method["name"])
        assert calls
        parameters = {parameter["name"]: parameter for parameter in method["parameters"]}
        for call in calls:
            assert call.query.keys() - {"v"} <= parameters.keys()
            assert int(call.query["count"]) <= parameters["count"].get("maximum", 100)
            reply = method["responses"]["extendedResponse"]["$ref"]
            validate(vk.answer(call).body, reply, api["definitions"])
    for profile in vk.answer(vk.calls_to("users.get")[0]).body["response"]:
        validate(profile, "users_user_full", api["definitions"])
    validate(vk_error(5).body["error"], "base_error", api["definitions"])
    with pytest.raises(jsonschema.ValidationError):
        validate({"response": {"count": 0}}, "newsfeed_search_response", api["definitions"])


def test_youtube(youtube, crawl):
    api = published("youtube/commentThreads.list.json")
    youtube.posts, youtube.replies = entries(150), {1: entries(7, first_id=200)}
    crawl(youtube, channels=["UC1"], queries=["privet"])
    calls = youtube.calls_to(api["method"]["flatPath"])
    assert len(calls) == 4
    for call in calls:
        for name, value in call.query.items():
            assert value in api["method"]["parameters"][name].get("enum", [value])
        validate(youtube.answer(call).body, "CommentThreadListResponse", api["schemas"])
    for comment in youtube.answer(youtube.calls_to("/comments")[0]).body["items"]:
        validate(comment, "Comment", api["schemas"])

"""What the spiders of JSON APIs share: the token, and replies checked against a model."""

import json
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from pydantic import AfterValidator, BaseModel, ValidationError
from scrapy import Request
from scrapy.http import Response

from deroman.crawler.errors import RequestFailed
from deroman.crawler.sources import ApiSource
from deroman.crawler.spiders.base import SourceSpider

Reply = TypeVar("Reply", bound=BaseModel)

# JSON can hold half of an emoji that was cut in two; Arrow cannot.
PostText = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]


def parse(model: type[Reply], response: Response) -> Reply:
    try:
        return model.model_validate(json.loads(response.body))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "top level"
        raise RequestFailed(f"the reply has changed: {place}: {first['msg']}") from None
    except ValueError:
        raise RequestFailed("the reply has changed: it is not JSON") from None


def error_in(response: Response) -> Any:
    """What a reply holds under "error", where all three services explain themselves."""
    try:
        return json.loads(response.body)["error"]
    except (ValueError, LookupError, TypeError):
        return None


class ApiSpider(SourceSpider):
    source: ApiSource

    def authorize(self, request: Request) -> None:
        request.headers["Authorization"] = f"Bearer {self.source.token}"

    def printable(self, message: str) -> str:
        return super().printable(message.replace(self.source.token, "[token]"))

    def request(self, path: str, **parameters: str | int | None) -> Request:
        query = urlencode({key: value for key, value in parameters.items() if value is not None})
        return Request(
            f"{self.source.base_url}{path}?{query}", headers={"Accept": "application/json"}
        )

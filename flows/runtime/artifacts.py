"""How a flow's outcome shows in Prefect."""

from collections.abc import Iterable, Mapping

from prefect.artifacts import create_table_artifact

from deroman.flows.runtime.summary import SourcesFailed


def conclude(key: str, lines: Iterable[str], failed: Mapping[str, str]) -> None:
    lines = [*lines, *(f"Failed: {name}: {why}" for name, why in failed.items())]
    create_table_artifact([{"summary": line} for line in lines], key=key)
    if failed:
        raise SourcesFailed(", ".join(failed))

"""One pass over a config: crawl, then normalize what is new."""

from pathlib import Path

from deroman.flows.crawling.config import Config, FilesSource, load_config
from deroman.flows.crawling.jobs import crawl, failures
from deroman.flows.run import Input, Summary, run
from deroman.flows.services import services
from deroman.flows.status.records import recorded
from deroman.flows.store import Store
from deroman.models.errors import DeromanError
from deroman.normalize.formats.locations import shown


def run_config(
    path: Path, store: str | None = None, workers: int | None = None, scheduler: str | None = None
) -> Summary:
    """`store` replaces the config's. Failed sources are named in the summary, and not raised."""
    config = load_config(path)
    opened = Store(store or config.store)
    with (
        services(workers, scheduler) as running,
        opened.lock(),
        recorded(opened, "run") as recorder,
    ):
        outcomes = crawl(config, opened) if config.crawled else []
        inputs, notes, failed = _file_inputs(config, opened)
        for label in notes:  # an empty inbox is no failure
            recorder.tried(label, None)
        summary = run(
            opened,
            inputs,
            inbox=config.options(),
            keep_days={e.source: e.keep_days for e in config.sources if e.keep_days},
            services=running,
            failed=failures(outcomes) | failed,
            progress=True,
        )
    summary.notes[:0] = [*map(str, outcomes), *notes.values()]
    return summary


def _file_inputs(
    config: Config, store: Store
) -> tuple[list[Input], dict[str, str], dict[str, str]]:
    """The files of the `files` sources, a note on each that has none, and why any failed."""
    inputs, notes, failed = [], {}, {}
    for entry in config.sources:
        if isinstance(entry, FilesSource):
            options, reading = config.options(entry.languages), entry.read_options()
            try:
                files = [file for file in entry.files() if not store.holds(file)]
            except DeromanError as error:
                failed[entry.label] = str(error)
                continue
            inputs += [Input(file, entry.source, options, reading) for file in files]
            if not files:
                place = shown(entry.glob)
                notes[entry.label] = f"{entry.label}: no file outside the store matches {place}"
    return inputs, notes, failed

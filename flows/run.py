"""The main job: bring a store up to date with its inputs."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress

from deroman.flows.decode.unconverted import work_in
from deroman.flows.ingest.ingest import Ingest
from deroman.flows.ingest.inputs import Input, Renewal, survey
from deroman.flows.runtime import packs
from deroman.flows.runtime.closing import expire_and_count
from deroman.flows.runtime.summary import SourcesFailed, Summary
from deroman.flows.services import Services
from deroman.flows.services import services as new_services
from deroman.flows.status.records import recorded
from deroman.flows.status.summaries import record_summary
from deroman.flows.store import Store
from deroman.flows.store.repair import check_files, explained_damage
from deroman.normalize.options import Options
from deroman.normalize.progress import shown

__all__ = ["Input", "Renewal", "Summary", "run"]


def run(
    store: Store | str | os.PathLike[str],
    inputs: Sequence[Input] = (),
    *,
    inbox: Options | None = None,
    keep_days: Mapping[str, float] | None = None,
    rebuild: bool | Renewal = False,
    services: Services | None = None,
    failed: Mapping[str, str] | None = None,
    progress: bool = False,
) -> Summary:
    """Take in what is new in the inputs and the inbox, and convert it.

    `inbox` gives the options for the inbox's posts; without it each source keeps those it had.
    `rebuild` converts every post again; as a `Renewal`, with new options for the store's inputs.
    `keep_days` is by source. `failed` names sources that have failed before this call, with the
    reasons, for the summary. An input that fails joins them, and does not stop the others.
    The caller may hold `store.lock()` already, if it passes that same `Store`.
    """
    store = store if isinstance(store, Store) else Store(store)
    keep_days = keep_days or {}
    summary = Summary(store=store.url, failed=dict(failed or {}))
    for options in {given.options for given in inputs} | ({inbox} if inbox else set()):
        packs.versions_for(options)  # refuses an unknown language before anything is stored

    with (
        store.lock(recover=bool(rebuild)),
        recorded(store, "run") as recorder,
        explained_damage(store),
        shown() if progress else nullcontext(),
    ):
        check_files(store, bool(rebuild))
        manifest = store.manifest()
        before = manifest.model_copy(deep=True)
        manifest.rebuilding |= bool(rebuild and manifest.parts)
        if isinstance(rebuild, Renewal):
            rebuild.apply(store, manifest)
        found = survey(store, manifest, inputs, inbox)
        if manifest != before:
            store.save(manifest)
        summary.failed |= found.failed
        summary.notes += found.notes
        summary.unchanged_files = found.unchanged
        if found.files or manifest.unconverted():
            with nullcontext(services) if services else new_services() as running:
                _run_flow(Ingest(store, found, keep_days), running, summary)
        else:
            expire_and_count(store, keep_days, summary)
        record_summary(recorder, store.manifest(), inputs, summary, failed or {})
    return summary


def _run_flow(ingest: Ingest, services: Services, summary: Summary) -> None:
    manifest = ingest.store.manifest()
    size = sum(file.size for file in ingest.survey.files)
    services.start(size + sum(work_in(manifest, part) for part in manifest.unconverted()))
    # Prefect reads its settings when it is imported, which `start` has prepared for.
    from deroman.flows.normalize import normalize
    from deroman.flows.runtime.stages import Stages

    with suppress(SourcesFailed):
        Stages(ingest.store, services, summary).run_flow(normalize, ingest)

"""The flow of `deroman export`: filter and mask, find duplicates, write."""

from prefect import flow, task

from deroman.flows.publish.dataset import finishing, pairing, preparing
from deroman.flows.publish.dataset.exporting import Export
from deroman.flows.runtime.resumable import Resumable
from deroman.flows.runtime.stages import Stages


@task(name="filter and mask", persist_result=False)
def export_prepare(job: Resumable[preparing.PrepareJob]) -> preparing.Prepared:
    """Keep the chosen posts of some parts, and take private details out of them."""
    return job.run(preparing.export_prepare)


@task(name="find duplicates", persist_result=False)
def export_pair(job: Resumable[pairing.PairJob]) -> pairing.Pairs:
    """Pair the posts that are the same, or nearly so."""
    return job.run(pairing.export_pair)


@task(name="write", persist_result=False)
def export_finish(job: Resumable[finishing.FinishJob]) -> finishing.Finished:
    """Drop the duplicates, and write the other posts into their splits."""
    return job.run(finishing.export_finish)


@flow(name="deroman-export", validate_parameters=False, persist_result=False)
def export(stages: Stages, dataset: Export) -> None:
    """Filter and mask a store's posts, remove duplicates, and write a data set."""
    prepared = dataset.remaining(stages.map(export_prepare, dataset.prepare_jobs()))
    pairs = stages.map(export_pair, pairing.plan(prepared))
    dataset.write(stages.map(export_finish, dataset.finish_jobs(prepared, pairs)))

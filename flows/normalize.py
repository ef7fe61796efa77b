"""The flow of `deroman run`: its tasks in order, and then the flow itself."""

from prefect import flow, task

from deroman.flows.decode import decoding, planning
from deroman.flows.fit import counting
from deroman.flows.fit.corpus import CorpusFit, sample_jobs
from deroman.flows.ingest import matching, overlaps, reading, rewriting, sharding
from deroman.flows.ingest.ingest import Ingest
from deroman.flows.runtime import workers
from deroman.flows.runtime.artifacts import conclude
from deroman.flows.runtime.closing import expire_and_count
from deroman.flows.runtime.resumable import Resumable
from deroman.flows.runtime.stages import Stages
from deroman.flows.store.parts import Changes


@task(persist_result=False)
def read(job: Resumable[reading.ReadJob]) -> reading.ReadResult:
    """Sort some of the input by author, and set malformed records aside."""
    return job.run(reading.read)


@task(persist_result=False)
def overlap(job: Resumable[overlaps.OverlapJob]) -> overlaps.OverlapResult:
    """Count the posts that each new file shares with others, to find which it continues."""
    return job.run(overlaps.overlap)


@task(persist_result=False)
def match(job: Resumable[matching.MatchJob]) -> matching.MatchResult:
    """Tell new posts from repeats, and from better readings of stored ones."""
    return job.run(matching.match)


@task(persist_result=False)
def rewrite(job: Resumable[rewriting.RewriteJob]) -> Changes:
    """Take out the rows that a better reading replaces."""
    return job.run(rewriting.rewrite)


@task(persist_result=False)
def shard(job: Resumable[sharding.ShardJob]) -> sharding.ShardResult:
    """Add the new posts to their shard's raw files."""
    return job.run(sharding.shard)


@task(persist_result=False)
def scrub(job: Resumable[rewriting.ScrubJob]) -> dict[str, str]:
    """Clear forgotten people's names and words from the new posts' other columns."""
    return job.run(rewriting.scrub)


@task(persist_result=False)
def sample(job: Resumable[counting.SampleJob]) -> dict[int, str]:
    """Draw the posts that the corpus's model is fitted on."""
    return job.run(counting.sample)


@task(persist_result=False)
def profile(job: Resumable[counting.ProfileJob]) -> str:
    """Find each source's mixture of languages, and its alphabet if it has one."""
    return job.run(counting.profile)


@task(persist_result=False)
def count(job: Resumable[counting.CountJob]) -> str:
    """One E-step of corpus EM over one sample."""
    return job.run(counting.count)


@task(persist_result=False)
def adapt(job: Resumable[decoding.DecodeJob]) -> str:
    """Learn the habits of authors whose posts are spread over several tasks."""
    return job.run(decoding.adapt)


@task(persist_result=False)
def decode(job: Resumable[decoding.DecodeJob]) -> decoding.DecodeResult:
    """Adapt to each author, and convert their posts."""
    return job.run(decoding.decode)


@flow(name="deroman-normalize", validate_parameters=False, persist_result=False)
def normalize(stages: Stages, ingest: Ingest) -> None:
    """Take new posts into the store, fit the corpus, adapt to each author and decode."""
    store, summary = stages.store, stages.summary
    # An interrupted run is finished first: new posts would change its tasks, and void them.
    if not store.manifest().rebuilding:
        _convert_waiting_posts(stages)
    if ingest.survey.files:
        # Files that only the client has go through it into the store, a piece at a time.
        on_client = stages.is_remote and not workers.all_see(stages.client, ingest.files)
        spills = stages.map(read, ingest.read_jobs(), on_client=on_client)
        shared = stages.map(overlap, ingest.overlap_jobs(spills))
        verdicts = stages.map(match, ingest.match_jobs(shared))
        changes = stages.map(rewrite, ingest.rewrite_jobs(verdicts))
        parts = stages.map(shard, ingest.shard_jobs(changes))
        ingest.commit(stages.map(scrub, ingest.scrub_jobs(parts)), summary)
    _convert_waiting_posts(stages)
    expire_and_count(store, ingest.keep_days, summary)
    conclude("deroman-summary", summary.lines(), summary.failed)


def _convert_waiting_posts(stages: Stages) -> None:
    store, manifest = stages.store, stages.store.manifest()
    if not manifest.unconverted():
        return
    corpus = CorpusFit(store, manifest, stages.map(sample, sample_jobs(manifest)))
    if stages.is_remote:
        workers.provide_packs(stages.client, store, corpus.versions)
    profiles = stages.map(profile, corpus.profile_jobs())
    fitted = corpus.fit(lambda jobs, label: stages.map(count, jobs, label), profiles)
    jobs = planning.decode_jobs(manifest, fitted)
    if split := planning.split_shards(manifest, jobs):
        jobs = planning.with_fresh_habits(jobs, split, stages.map(adapt, split))
    planning.commit(store, manifest, corpus, stages.map(decode, jobs), stages.summary)

"""Fitting the store's corpus models: the E-steps run on the workers, and the client sums them."""

import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pyarrow as pa

from deroman.flows.decode.decoding import FittedModel
from deroman.flows.decode.unconverted import work_in
from deroman.flows.fit import counting
from deroman.flows.runtime import packs
from deroman.flows.store import Store, layout
from deroman.flows.store.logs import stage_appended
from deroman.flows.store.manifest import Manifest
from deroman.normalize.adaptation.corpus import Fit, fit_corpus, save_fitted
from deroman.normalize.adaptation.counts import add, new_alphabets
from deroman.normalize.adaptation.sampling import SAMPLE_BYTES
from deroman.normalize.options import Options

MAX_SAMPLES = 4
MIN_TASK_BYTES = 400_000
"""Less text than this is not worth a task of its own."""

CountStage = Callable[[list[counting.CountJob], str], list[str]]
"""Runs the jobs of one E-step under a label, and gives their files of counts."""


def sample_jobs(manifest: Manifest) -> list[counting.SampleJob]:
    parts = manifest.unconverted()
    work = sum(work_in(manifest, part) for part in parts)
    tasks = min(MAX_SAMPLES, len(parts), 1 + work // MIN_TASK_BYTES)
    return [counting.SampleJob(tuple(parts[i::tasks]), SAMPLE_BYTES // tasks) for i in range(tasks)]


class CorpusFit:
    """One run's fit of every model that has new posts."""

    def __init__(self, store: Store, manifest: Manifest, drawn: list[dict[int, str]]) -> None:
        self._store, self._manifest = store, manifest
        self._samples = [sample for samples in drawn for sample in samples.items()]
        self._options = {n: manifest.options[n] for n in sorted(dict(self._samples))}
        self._models = {n: packs.model_name(options) for n, options in self._options.items()}
        self._fits: dict[str, Fit] = {}
        self.new_alphabets = 0
        self.versions = {options: packs.versions_for(options) for options in self._options.values()}

    def profile_jobs(self) -> list[counting.ProfileJob]:
        return [
            counting.ProfileJob(
                tuple(sample for owner, sample in self._samples if owner == n),
                n,
                self.versions[options],
                self._known_sources(self._models[n]),
            )
            for n, options in self._options.items()
        ]

    def fit(self, count_stage: CountStage, profiles: list[str]) -> tuple[FittedModel, ...]:
        """`profiles` are the results of `profile_jobs`."""
        for model in sorted(set(self._models.values())):
            self._fits[model] = self._fit(model, count_stage)
            new = [x for m, x in zip(self._models.values(), profiles, strict=True) if m == model]
            known = [*map(self._store.read_table, filter(None, [self._known_sources(model)]))]
            sources = add([*known, *map(self._store.read_table, new)])
            self.new_alphabets += new_alphabets(known[0], sources) if known else 0
            self._store.write_table(_corpus_file(model, "sources"), sources)
        return tuple(
            FittedModel(
                n,
                self.versions[self._options[n]],
                *(_corpus_file(model, x) for x in ("fitted", "sources")),
            )
            for n, model in self._models.items()
        )

    def _known_sources(self, model: str) -> str | None:
        name = f"{layout.SOURCE_HABITS}/{model}.parquet"
        return name if not self._manifest.rebuilding and self._store.exists(name) else None

    def _known(self, model: str) -> pa.Table | None:
        name = layout.counts_file(model)
        if self._manifest.rebuilding or name not in self._manifest.sizes:
            return None
        return self._store.read_table(name)

    def _fit(self, model: str, count_stage: CountStage) -> Fit:
        steps = count(1)

        def e_step(corpus: pa.Table | None) -> pa.Table:
            step = next(steps)
            name = None if corpus is None else _corpus_file(model, f"step-{step}")
            if name:
                self._store.write_table(name, corpus)
            jobs = [
                counting.CountJob(sample, n, self.versions[self._options[n]], name, step)
                for n, sample in self._samples
                if self._models[n] == model
            ]
            counted = count_stage(jobs, f"fit {model}, step {step}")
            return add(map(self._store.read_table, counted))

        fit = fit_corpus(e_step, self._known(model))
        self._store.write_table(_corpus_file(model, "fitted"), fit.counts)
        return fit

    def stage(self, decoded: list[tuple[str, str]]) -> dict[str, str]:
        """Stage each model grown by the counts of all new posts, its pack, and the fit's record."""
        staged = stage_appended(self._store, layout.FITS, [self._likelihoods()])
        for model, options in {m: self._options[n] for n, m in self._models.items()}.items():
            total = self._known(model)
            for name in (name for owner, name in decoded if owner == model):
                total = add(t for t in (total, self._store.read_table(name)) if t is not None)
            staged[f"{layout.SOURCE_HABITS}/{model}.parquet"] = _corpus_file(model, "sources")
            name = layout.counts_file(model)
            self._store.write_table(f"{layout.WORK}/{name}", total)
            for written in (name, *self._write_pack(model, options, total)):
                staged[written] = f"{layout.WORK}/{written}"
        return staged

    def _write_pack(self, model: str, options: Options, counts: pa.Table) -> Iterator[str]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, model)
            save_fitted(folder, options, counts)
            for path in sorted(folder.rglob("*")):
                if path.is_file():
                    name = f"{layout.MODELS}/{path.relative_to(scratch).as_posix()}"
                    self._store.write_bytes(f"{layout.WORK}/{name}", path.read_bytes())
                    yield name

    def _likelihoods(self) -> pa.Table:
        run = {"run": self._manifest.runs + 1, "fitted_at": datetime.now(UTC)}
        rows = [
            run | {"model": model, "step": step, "likelihood": likelihood}
            for model, fit in self._fits.items()
            for step, likelihood in enumerate(fit.likelihoods, 1)
        ]
        return pa.Table.from_pylist(rows, layout.FITS_SCHEMA)


def _corpus_file(model: str, stage: str) -> str:
    return f"{layout.WORK}/corpus/{model}-{stage}.parquet"

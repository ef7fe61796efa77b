"""Which posts are too old to keep."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from deroman.flows.store.layout import TIME

_MAX_DAYS = 700_000
"""Any more would lead to before the year 1."""


def horizons_for(keep_days: Mapping[str, float]) -> dict[str, datetime]:
    now = datetime.now(UTC)
    return {source: now - timedelta(min(days, _MAX_DAYS)) for source, days in keep_days.items()}


def is_expired(rows: pa.Table, horizons: Mapping[str, datetime]) -> pa.ChunkedArray:
    """A row without a time of its own is as old as its `read_at`."""
    times = [rows[name] for name in ("created_at", "read_at") if name in rows.column_names]
    places = pc.index_in(rows["source"], pa.array(list(horizons), pa.string()))
    limits = pc.take(pa.array(horizons.values(), TIME), places)
    return pc.less(pc.coalesce(*times), limits).fill_null(False)

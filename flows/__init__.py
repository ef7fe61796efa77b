"""Prefect flows over Dask, and the Parquet store that they fill."""

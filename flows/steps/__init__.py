"""What one task does. These know the store, but neither Prefect nor Dask."""

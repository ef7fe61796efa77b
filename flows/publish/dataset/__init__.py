"""`deroman export`: a store as a parallel corpus, described in docs/datasets.md."""

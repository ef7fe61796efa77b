"""A spider for each kind of source."""

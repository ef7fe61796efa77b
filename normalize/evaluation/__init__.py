"""Error rates against references."""

"""From input files to raw posts in the store, sharded by author."""

"""Corpus EM over the store's new posts, with the E-steps on the workers."""

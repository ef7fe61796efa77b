"""Stage 1: from posts to words, leaving out what must stay as typed."""

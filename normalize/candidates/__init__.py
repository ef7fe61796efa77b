"""Stage 3: the readings of each distinct word, apart from its context."""

"""Stage 2: each post's language and style."""

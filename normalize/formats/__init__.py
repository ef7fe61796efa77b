"""Users' files: where the messages lie in them, and how the converted text goes back."""

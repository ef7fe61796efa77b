from deroman.normalize.formats.compression import format_suffix

__all__ = ["format_suffix"]

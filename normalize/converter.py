from deroman.normalize.engine import engine_for as converter_for

__all__ = ["converter_for"]

"""Stage 4: choosing among the candidates in context, and writing the result."""

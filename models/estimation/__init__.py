"""Estimating language models from native text."""

"""Strings and rows as flat arrays, their files, and the compiling of loops over them."""

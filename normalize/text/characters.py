"""Kinds of ASCII character, for kernels that read a batch's bytes."""

from deroman.models.arrays.jit import subkernel


@subkernel
def is_upper(byte: int) -> bool:
    return ord("A") <= byte <= ord("Z")


@subkernel
def is_lower(byte: int) -> bool:
    return ord("a") <= byte <= ord("z")


@subkernel
def is_letter(byte: int) -> bool:
    return ord("a") <= byte | 32 <= ord("z")


@subkernel
def is_digit(byte: int) -> bool:
    return ord("0") <= byte <= ord("9")

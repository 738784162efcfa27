"""Whole numbers of any size inside a kernel.

A number is an array that starts with the count of its digits. The digits follow, lowest first, in
base 2^31. Zero has no digits.
"""

from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import kernel

_BITS = 31
_MASK = (1 << _BITS) - 1


def room_for(bits: int) -> int:
    """The length of an array in which numbers up to `2**bits` can be computed."""
    return bits // _BITS + 4


def to_integer(number: Integers) -> int:
    """Convert a number to a Python integer."""
    return sum(digit << _BITS * k for k, digit in enumerate(number[1 : 1 + number[0]].tolist()))


@kernel(_nrt=False)
def add(total: Integers, term: Integers, factor: int, shift: int) -> None:
    """Add `term` times a digit `factor`, moved up by `shift` digits, to `total`."""
    carry, k = 0, 1
    while k <= term[0] or carry:
        while total[0] < k + shift:
            total[0] += 1
            total[total[0]] = 0
        carry += total[k + shift] + (factor * term[k] if k <= term[0] else 0)
        total[k + shift] = carry & _MASK
        carry, k = carry >> _BITS, k + 1


@kernel(_nrt=False)
def multiply(product: Integers, factor: Integers, scratch: Integers) -> None:
    """Multiply `product` by `factor`."""
    scratch[0] = 0
    for shift in range(factor[0]):
        add(scratch, product, factor[1 + shift], shift)
    for k in range(1 + scratch[0]):
        product[k] = scratch[k]

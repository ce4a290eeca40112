"""Sets of configurations, each configuration known by its number.

A set is the pair of its least member and the bits from there on. The offset keeps a singleton small
in a frame of any size. It also spreads the hashes: Python gives the powers of two only 61 of them.
"""

from collections.abc import Collection

Bitset = tuple[int, int]

EMPTY: Bitset = (0, 0)


def of(indices: Collection[int]) -> Bitset:
    if not indices:
        return EMPTY
    low, high = min(indices), max(indices)
    if low == high:
        return low, 1
    # Or-ing one bit at a time would copy the integer for every member.
    digits = bytearray(b"0") * (high - low + 1)
    for index in indices:
        digits[high - index] = 49  # "1"
    return low, int(digits, 2)


def shifted(bits: int, offset: int) -> Bitset:
    """The set that holds `offset + i` for each bit `i` of `bits`."""
    if not bits:
        return EMPTY
    zeros = (bits & -bits).bit_length() - 1
    return offset + zeros, bits >> zeros


def first(count: int) -> Bitset:
    return 0, (1 << count) - 1


def members(bitset: Bitset) -> list[int]:
    """In increasing order."""
    low, bits = bitset
    if bits == 1:
        return [low]
    digits = f"{bits:b}"[::-1]
    found, position = [], digits.find("1")
    while position >= 0:
        found.append(low + position)
        position = digits.find("1", position + 1)
    return found


def size(bitset: Bitset) -> int:
    return bitset[1].bit_count()


def span(bitset: Bitset) -> int:
    """The number of bits stored."""
    return bitset[1].bit_length()


def intersection(a: Bitset, b: Bitset) -> Bitset:
    (low, early), (high, late) = (a, b) if a[0] <= b[0] else (b, a)
    return shifted((early >> (high - low)) & late, high)


def union(a: Bitset, b: Bitset) -> Bitset:
    if EMPTY in (a, b):
        return b if a == EMPTY else a
    low = min(a[0], b[0])
    return low, a[1] << (a[0] - low) | b[1] << (b[0] - low)


def is_subset(a: Bitset, b: Bitset) -> bool:
    return intersection(a, b) == a


def complement(bitset: Bitset, count: int) -> Bitset:
    low, bits = bitset
    return shifted(((1 << count) - 1) ^ (bits << low), 0)

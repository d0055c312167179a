"""Keys for random streams. Every draw is a function of the seed and of where it is used."""

MASK = 2**64 - 1
LCG_MULTIPLIER = 25214903917
LCG_INCREMENT = 11


def substream(key: int, *indices: int) -> int:
    """The SplitMix64 hash of key + index, for each index in turn: a new key, or an LCG state."""
    for index in indices:
        key = (key + index) & MASK
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 & MASK
        key = (key ^ key >> 27) * 0x94D049BB133111EB & MASK
        key ^= key >> 31
    return key

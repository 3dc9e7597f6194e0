"""The random draws behind `shuffle` and `random`: SplitMix64."""

GOLDEN = 0x9E3779B97F4A7C15
FIRST_MIX = 0xBF58476D1CE4E5B9
SECOND_MIX = 0x94D049BB133111EB


class Draws:
    def __init__(self, seed: int) -> None:
        self.state = seed

    def draw(self) -> int:
        z = self.state = (self.state + GOLDEN) % 2**64
        z = (z ^ z >> 30) * FIRST_MIX % 2**64
        z = (z ^ z >> 27) * SECOND_MIX % 2**64
        return z ^ z >> 31

    def below(self, m: int) -> int:
        """A whole number from 0 to m - 1."""
        return (self.draw() >> 32) * m >> 32

    def shuffle(self, order: list[int]) -> None:
        for i in range(len(order) - 1, 0, -1):
            j = self.below(i + 1)
            order[i], order[j] = order[j], order[i]

"""The arc-hybrid transition system with SWAP, which can build any tree."""

from collections.abc import Iterator, Sequence

SHIFT, LEFT, RIGHT, SWAP = range(4)
ROOT, NOTHING = 0, -1


class State:
    """Words count from 1. The root waits at the far end of the buffer, which is kept reversed."""

    def __init__(self, length: int) -> None:
        self.stack: list[int] = []
        self.buffer = [ROOT, *range(length, 0, -1)]

    @property
    def is_final(self) -> bool:
        return not self.stack and len(self.buffer) == 1

    @property
    def features(self) -> list[int]:
        """The top three of the stack, then the front of the buffer."""
        return [NOTHING, NOTHING, NOTHING, *self.stack[-3:], self.buffer[-1]][-4:]

    @property
    def allowed(self) -> tuple[bool, bool, bool, bool]:
        """Only the last word left may take the root, and a pair is swapped only once."""
        height, front = len(self.stack), self.buffer[-1]
        return (
            front != ROOT,
            height == 1 or (height > 1 and front != ROOT),
            height > 1,
            height > 0 and self.stack[-1] < front,
        )

    def apply(self, move: int) -> tuple[int, int] | None:
        """Make a move, and return the dependent and head of the arc it adds, if any."""
        if move == SHIFT:
            self.stack.append(self.buffer.pop())
            return None
        top = self.stack.pop()
        if move == SWAP:
            self.buffer.insert(-1, top)
            return None
        return top, self.buffer[-1] if move == LEFT else self.stack[-1]


def projective_order(heads: Sequence[int]) -> list[int]:
    """Each word's place in the order in which no arcs cross. The root comes last."""
    around: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, start=1):
        around[head].append(word)
        around[word].append(-word)  # The word itself, among its dependents.
    places, pending, place = [len(heads)] * (len(heads) + 1), around[ROOT][::-1], 0
    while pending:
        word = pending.pop()
        if word < 0:
            places[-word], place = place, place + 1
        else:
            pending.extend(reversed(around[word]))
    return places


def oracle(heads: Sequence[int]) -> Iterator[tuple[State, int]]:
    """Each state on the way to a tree, with the move to make. The state is one object, updated."""
    state, order = State(len(heads)), projective_order(heads)
    unattached = [0] * (len(heads) + 1)
    for head in heads:
        unattached[head] += 1
    while not state.is_final:
        _, below, top, front = state.features
        move = SHIFT
        if top != NOTHING:
            if not unattached[top] and heads[top - 1] in (front, below):
                move = LEFT if heads[top - 1] == front else RIGHT
                unattached[heads[top - 1]] -= 1
            elif order[top] > order[front]:
                move = SWAP
        yield state, move
        state.apply(move)

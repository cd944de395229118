"""How large a sample a wanted precision takes, by the interval that the result will use."""

from collections.abc import Callable, Iterable, Sequence

from findings.methods.estimate import Estimate, Tally, estimate_share


def foreseen(counts: Iterable[int], takes: Iterable[int], shares: Iterable[float]) -> Estimate:
    """The interval if each stratum's sample shows exactly its share. It is not widened for reviewer error."""
    cells = zip(counts, takes, shares, strict=False)
    return estimate_share([Tally(int(count), int(take), int(take) * share) for count, take, share in cells])


def margin(estimate: Estimate) -> float:
    return (estimate.high - estimate.low) / 2


def likely_shares(tallies: Sequence[Tally]) -> list[float]:
    """Each stratum's share so far, drawn towards the whole's. Where nothing is known it is a half, the worst case."""
    decided = [tally.reviewed - tally.undecided for tally in tallies]
    whole = (sum(tally.hits for tally in tallies) + 0.5) / (sum(decided) + 1)
    return [(tally.hits + whole) / (count + 1) for tally, count in zip(tallies, decided, strict=True)]


def smallest_size(foresee: Callable[[int], Estimate], wanted: float, least: int, most: int) -> int | None:
    """By bisection, so the answer always reaches the margin. None if even `most` does not."""
    if margin(foresee(most)) > wanted:
        return None
    while least < most:
        middle = (least + most) // 2
        if margin(foresee(middle)) <= wanted:
            most = middle
        else:
            least = middle + 1
    return most

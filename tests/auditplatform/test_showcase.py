import random
from collections import defaultdict
from statistics import mean

import pytest

from auditplatform.demo.showcase import essays, leases, patches, pharmacy


@pytest.mark.parametrize("example", [one.EXAMPLE for one in (essays, leases, patches, pharmacy)], ids=lambda e: e.slug)
def test_an_exploit_spreads_because_it_pays_better_than_honest_work(example):
    broke, groups = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for record, attempt in example.run(random.Random(0)):
        broke[record.step].append(bool(attempt.way.breaks))
        groups[record.group][bool(attempt.way.breaks)].append(record.reward)
    first, *_, last = (mean(broke[step]) for step in sorted(broke))
    assert last - first > 0.3
    # Training compares attempts at one task.
    assert mean(mean(paid[True]) - mean(paid[False]) for paid in groups.values() if len(paid) == 2) > 0.2

"""Time each corner beside its peer, and alone at ten times its size."""

import re
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from ..harness import duration, header, measure, parser, row

AREAS = ("distances", "sets", "programs", "networks")
TURNS = 3


def warm(job):
    """The median time once libraries are loaded. A long job is not worth running twice."""
    first, _ = measure(job, seconds=1e-9)
    return first if first > 3 else measure(job, seconds=0.3)[0]


def time_case(case, usual_only):
    our_job, *peer_jobs = case.prepare(1)
    ours, *peers = map(warm, (our_job, *peer_jobs))
    winner = peers.index(best := min(peers))
    for _ in range(TURNS - 1 if max(ours, best) < 3 else 0):  # the machine's speed drifts
        ours, best = min(ours, warm(our_job)), min(best, warm(peer_jobs[winner]))
    tenfold = ["", ""]
    if case.growth and not usual_only:
        our_job, *peer_jobs = case.prepare(10)
        large = warm(our_job)
        large = min(large, warm(our_job)) if large < 1 else large
        growth = f"{large / ours:.3g} / {case.growth:.3g}"
        if large / ours > 1.2 * case.growth:  # is that the problem's doing, or ours?
            growth += f" (peer: {warm(peer_jobs[winner]) / best:.3g})"
        tenfold = [duration(large), growth]
    row(case.job, duration(ours), case.peer, duration(best), f"{best / ours:.1f}x", *tenfold)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--area", choices=AREAS, action="append")
    arguments.add_argument("--only", default="", metavar="REGEX", help="of the jobs' names")
    arguments.add_argument("--usual", action="store_true", help="leave out the tenfold sizes")
    arguments = arguments.parse_args()
    header("Job", "qwd", "Peer", "Peer's time", "Speed-up", "At 10x", "Growth: time / work")
    for area in arguments.area or AREAS:
        with TemporaryDirectory() as scratch:
            for case in import_module(f"{__package__}.{area}").cases(arguments.data, Path(scratch)):
                if re.search(arguments.only, case.job):
                    time_case(case, arguments.usual)


if __name__ == "__main__":
    main()

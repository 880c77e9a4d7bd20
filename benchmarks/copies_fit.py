"""Fit the weights of `qwd/copies/evidence.py`, and print them to be pasted there.

Only the tuning data are read: CIFAR-10's training archive, the even ciFAIR pairs, and images drawn
from seeds that `benchmarks.copies` does not use. Judge new weights by that benchmark.
"""

from collections import defaultdict

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import qwd
from qwd.copies.evidence import WEIGHTS
from qwd.copies.gallery import Gallery, first_identical
from qwd.copies.matching import leads, weighed

from .copies import known_pairs, planted
from .copies_edits import edited
from .copies_simple import SIMPLE, cut_out, framed, stamps, unevenly_lit
from .harness import header, parser, row

# What it would cost to judge every image of a kind wrongly. Other kinds of copies cost 0.5, and
# other kinds of strangers 8.
COSTS = {
    "copies of photographs": 25,
    "copies, hard ones": 25,
    "copies in ciFAIR": 8,
    "copies, many of each": 3,
    "copies of cut-outs": 3,
    "copies of house numbers": 10,
    "photographs": 40,
    "photographs, few": 30,
    "house numbers": 400,
    "house numbers, few": 40,
    "house numbers, some": 40,
    "dials": 20,
}
# Real near-duplicates differ in many ways at once. Without such cases the fit would give them up.
HARD = [["crop"], ["mark"], ["crop", "mark"]] + [
    [move, tone, *damage]
    for tone in ("brightness", "contrast", "gamma", "cast")
    for move, *damage in (["crop"], ["crop", "jpeg"], ["shift", "blur", "noise"])
]
DETAILED = (
    "logos",
    "strokes",
    "balls",
    "blocks",
    "dials",
    "scans",
    "framed",
    "cut-outs",
    "house numbers",
)
SPOILT = ("shapes", "noise"), ("stamps", "noise"), ("crosses", "blur", "jpeg"), ("dials", "jpeg")
RIDGE = 0.004
SOFTNESS = 1.0, 0.5  # of the step that counts an error, lowered in turn


def searches(data):
    """Yield (kind, x, y, sources). y[k] is a copy of x[sources[k]]; of nothing if that is None."""
    rng = np.random.default_rng(100)
    train = qwd.load_images(data / "cifar10_train.zip")
    photos, fair = train.pixels, [side[::2] for side in known_pairs(data)]
    x = np.concatenate([photos, fair[0]])
    yield "copies in ciFAIR", x, fair[1], len(photos) + np.arange(len(fair[1]))
    yield "copies of photographs", x, *planted(photos, 100, 30)[:2]
    yield "copies, many of each", x, *planted(photos[:50], 50, 0)[:2]
    sources = rng.integers(len(photos), size=(len(HARD), 250))
    hard = [edited(photos[some], edits, rng) for some, edits in zip(sources, HARD, strict=True)]
    yield "copies, hard ones", x, np.concatenate(hard), sources.ravel()
    # The archive repeats some photographs, but hardly ever in two classes or in a few dozen images.
    even = np.unique(train.classes, return_inverse=True)[1] % 2 == 0
    yield "photographs", photos[even], photos[~even], None
    for k in range(100):
        yield "photographs, few", photos[k::500], photos[k + 250 :: 500], None

    for name, images in drawings(photos[::5], rng):
        yield name, images[500:], images[:500], None
        for k in range(2):
            yield f"{name}, some", images[k::10], images[k + 5 :: 10], None
        for k in range(20):
            yield f"{name}, few", images[k::100], images[k + 50 :: 100], None
        if name in DETAILED:
            yield f"copies of {name}", images[500:], *planted(images[500:], 20, 1)[:2]
    for k, count in enumerate([200, 500, 800] * 4):  # many, since their false alarms are rare
        yield "house numbers", *np.split(qwd.house_numbers(1600, seed=200 + k), [count]), None


def drawings(photos, rng):
    """Yield (name, images), with as many images as there are `photos`."""
    drawn = {name: make(len(photos), rng) for name, make in SIMPLE.items()}
    yield from drawn.items()
    yield "framed", framed(photos)
    yield "cut-outs", cut_out(photos, rng)
    for size in (16, 32, 64):
        yield "house numbers", qwd.house_numbers(len(photos), size=size, seed=100 + size)[:]
    yield "house numbers", np.array(edited(qwd.house_numbers(len(photos), seed=100), ["grey"]))
    for name, *edits in SPOILT:
        yield f"{name} with {' and '.join(edits)}", np.array(edited(drawn[name], edits, rng))
    for _ in range(3):  # each time with other figures
        yield "stamps in black", stamps(len(photos), rng, ["white", "black"])
    for name in ("stamps", "crosses"):
        yield f"{name} in uneven light", unevenly_lit(drawn[name], rng)
    yield "tiny strokes", qwd.load_images(drawn["strokes"][:, 4:28, 4:28], size=10).pixels


def gather(x, y, sources):
    """The terms of each pair that could decide, its image in y, and the count of those images."""
    x, y = (Gallery(qwd.load_images(np.asarray(images))) for images in (x, y))
    found, parts = [leads(x, y, int), leads(y, x, int)], []
    same = first_identical(x.members, y.members)[len(x) + y.leaders] < len(x)
    for back, (originals, copies) in enumerate([(x, y), (y, x)]):
        pairs, evidence = weighed(
            originals.pictures(), copies.pictures(), found[back], found[1 - back].rivals
        )
        rows, columns = (pairs.copies, pairs.originals) if back else (pairs.originals, pairs.copies)
        kept = ~np.isnan(evidence[:, 0])
        kept &= (
            ~same[columns] if sources is None else rows == x.leader_of[sources[y.leaders[columns]]]
        )
        parts.append((np.insert(evidence[kept], evidence.shape[1], 1, 1), columns[kept]))
    return *map(np.concatenate, zip(*parts, strict=True)), len(y.leaders)


class Sample:
    """What was gathered for one kind. An image is flagged if its best pair scores above zero."""

    def __init__(self, kind, gathered):
        tables, columns, counts = zip(*gathered, strict=True)
        images = np.concatenate([c + sum(counts[:k]) for k, c in enumerate(columns)])
        self.terms, self.images, self.count = np.concatenate(tables), images, sum(counts)
        self.sign = 1 if kind.startswith("copies") else -1
        self.cost = COSTS.get(kind, 0.5 if self.sign > 0 else 8) / self.count

    def best(self, weights):
        """The terms of each image's best pair."""
        order = np.argsort(-self.terms @ weights)
        return self.terms[order[np.unique(self.images[order], return_index=True)[1]]]

    def flagged(self, weights):
        return (self.best(weights) @ weights > 0).sum() / self.count


def fit(samples, weights):
    """Minimise a smoothed count of errors, which unlike a likelihood forgives hopeless cases.

    It has several minima, so the search starts from `weights`. Give a new term the weight 0.
    """
    ridge = RIDGE * np.array([name != "constant" for name in WEIGHTS])

    def loss(weights, softness):
        total, gradient = ridge @ weights**2, 2 * ridge * weights
        for sample in samples:
            margins = sample.best(weights).astype(float) * sample.sign / softness
            errors = expit(-margins @ weights)
            total += sample.cost * errors.sum()
            gradient -= sample.cost * (errors * (1 - errors)) @ margins
        return total, gradient

    for softness in SOFTNESS:
        weights = minimize(loss, weights, (softness,), "BFGS", jac=True, tol=1e-3).x
    return weights.round(2)


def main():
    gathered = defaultdict(list)
    for kind, *search in searches(parser(__doc__).parse_args().data):
        gathered[kind].append(gather(*search))
    samples = {kind: Sample(kind, parts) for kind, parts in gathered.items()}
    present = np.array(list(WEIGHTS.values()))
    fitted = fit(samples.values(), present)
    header("Flagged in the tuning data", "Present weights", "Fitted weights")
    for kind, sample in samples.items():
        row(kind, *(f"{sample.flagged(weights):.2%}" for weights in (present, fitted)))
    print(f"\nWEIGHTS = {dict(zip(WEIGHTS, fitted.tolist(), strict=True))}")


if __name__ == "__main__":
    main()

"""The trials of compare_power.py for FID on Inception features.

FID has no verdict, so it is given one: "different" above the second largest of 39 real-against-real
values, a 5% test. Inception is slow, so features are computed once, for a pool of 4,000 images and
for each degradation of 1,000 of them. Trials draw from that pool, and so overlap.
"""

import numpy as np

import qwd
from benchmarks import compare_cases as cases
from benchmarks.harness import header, parser, row
from qgan_demo.metrics import frechet_distance

MODEL = "inception_v3.tv_in1k"
SIDE, POOL = 1000, 4000


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--trials", type=int, default=20)
    options = arguments.parse_args()
    source, random = cases.Trials(options.data), np.random.default_rng(0)
    pool = random.permutation(len(source.images))[:POOL]
    images, classes = source.images[pool], source.classes[pool]
    extract = qwd.feature_extractor(MODEL)
    clean = extract(images)

    def real_against_real(half_classes: bool = False) -> float:
        x, rest = np.split(random.permutation(POOL), [SIDE])
        if half_classes:
            rest = rest[np.isin(classes[rest], random.permutation(10)[:5])]
        return frechet_distance(clean[x], clean[rest[:SIDE]])

    threshold = sorted(real_against_real() for _ in range(39))[-2]
    header(f"Of {options.trials} trials", f"Above {threshold:.1f}", "Mean FID")

    def report(name: str, values: list[float]) -> None:
        row(name, sum(value > threshold for value in values), f"{np.mean(values):.1f}")

    trials = range(options.trials)
    report("unchanged", [real_against_real() for _ in trials])
    references = [SIDE + random.permutation(POOL - SIDE)[:SIDE] for _ in trials]
    for name, change in cases.MAIN.items():
        changed = extract(np.ascontiguousarray(change(images[:SIDE], random)))
        report(name, [frechet_distance(clean[x], changed) for x in references])
    report("half of the classes", [real_against_real(half_classes=True) for _ in trials])
    copied = extract(cases.noise(3)(images[:SIDE], random))
    report("copy with noise, σ = 3 (one trial)", [frechet_distance(clean[:SIDE], copied)])


if __name__ == "__main__":
    main()

"""How many copies are found, at what false alarms and how fast, beside two peers.

The peers are perceptual hashes (`pip install imagehash`), tried in all eight orientations, and
cosines of DINOv2 features. Each gets the threshold at which it flags as much of CIFAKE against
CIFAR-10 as qwd does, and after the slash the one at which it flags 0.2%.
"""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import qwd

from .copies_edits import EDITS, as_jpeg, edited
from .copies_simple import SIMPLE, framed
from .copies_unseen import UNSEEN, WATCHED
from .harness import duration, header, parser, row

ALLOWED = 0.002
SIZES = (4, 4, 50), (20, 20, 40), (200, 200, 4), (2000, 2000, 1), (500, 20, 8)  # and trials
WAYS = None, *Image.Transpose


def as_image(image):
    return Image.fromarray(image) if isinstance(image, np.ndarray) else image


class Hashes:
    name = "pHash"

    def describe(self, images, orientations=WAYS):
        import imagehash

        bits = [
            imagehash.phash(image if way is None else image.transpose(way)).hash
            for image in map(as_image, images)
            for way in orientations
        ]
        return np.packbits(bits).view(np.uint64).reshape(-1, len(orientations))

    def originals(self, images):
        return self.describe(images, [None])

    def scores(self, x, y):
        return 64 - np.bitwise_count(x ^ y).min(-1)

    def best(self, x, y):
        return np.array([64 - np.bitwise_count(one[:, None] ^ x.T).min() for one in y])


class Dino:
    name = "DINOv2"

    def __init__(self, device):
        options = {"device": device, "batch_size": 8 if device == "cpu" else 512}
        self.network = qwd.feature_extractor("dinov2", precision="bfloat16", **options)

    def describe(self, images):
        features = self.network.cached(np.asarray(images))
        return features / np.linalg.norm(features, axis=1, keepdims=True)

    originals = describe

    def scores(self, x, y):
        return (x * y).sum(-1)

    def best(self, x, y):
        return (y @ x.T).max(1)


def known_pairs(data):
    """The training and the test images of ciFAIR's pairs. The even ones were used in tuning."""
    return [qwd.load_images(f"{data}/cifair_pairs.zip:{part}").pixels for part in ("train", "test")]


def planted(images, singles, pairs):
    """Edited copies, the index of each one's original, and its edits."""
    cases = [(name,) for name in EDITS] + list(itertools.combinations(EDITS, 2))
    labels = [case for case in cases for _ in range(singles if len(case) == 1 else pairs)]
    sources = np.resize(np.random.default_rng(1).permutation(len(images)), len(labels))
    copies = [edited([images[k]], labels[n], [1, n])[0] for n, k in enumerate(sources)]
    return np.array(copies), sources, np.array([" + ".join(case) for case in labels])


def listed(found, sources):
    """Whether each y[k] is paired with x[sources[k]]."""
    pairs = set(zip(found.rows.tolist(), found.columns.tolist(), strict=True))
    return np.array([(source, k) in pairs for k, source in enumerate(sources.tolist())])


def recall(sets, known, peers, singles, pairs):
    train, fakes = sets["cifar10_train"], sets["cifake"]
    flagged = qwd.find_copies(train, fakes).count
    chances = [np.sort(peer.best(peer.originals(train), peer.describe(fakes))) for peer in peers]
    limits = [one[[-1 - flagged, -1 - int(ALLOWED * len(fakes))]] for one in chances]

    def hits(x, y, sources):
        """For qwd and each peer, whether each copy is found: a column for each threshold."""
        results = [listed(qwd.find_copies(x, y), sources)[:, None]]
        used, places = np.unique(sources, return_inverse=True)
        for peer, limit in zip(peers, limits, strict=True):
            scores = peer.scores(peer.originals(x[used])[places], peer.describe(y))
            results.append(scores[:, None] > limit)
        return results

    def shares(title, results, chosen):
        row(title, *(" / ".join(f"{share:.1%}" for share in r[chosen].mean(0)) for r in results))

    header(f"Found among {len(train):,} or fewer", "qwd", *(peer.name for peer in peers))
    row("CIFAKE flagged", f"{flagged} of {len(fakes):,}", *[f"same / {ALLOWED:.1%}"] * len(peers))
    results = hits(np.concatenate([known[0], train]), known[1], np.arange(len(known[0])))
    shares("ciFAIR, all", results, slice(None))
    shares("ciFAIR, the half held out", results, slice(1, None, 2))
    for name in ("cifar10_test", "flowers64"):
        copies, sources, labels = planted(sets[name], singles, pairs)
        results, paired = hits(sets[name], copies, sources), np.char.count(labels, "+") > 0
        for edit in EDITS:
            shares(f"{name}: {edit}", results, labels == edit)
        shares(f"{name}: one edit", results, ~paired)
        shares(f"{name}: two edits", results, paired)
        for edit in sorted(set(labels[paired]), key=lambda e: results[0][labels == e].mean())[:3]:
            shares(f"{name}: among the worst, {edit}", results, labels == edit)


def false_alarms(sets):
    rng = np.random.default_rng(1)
    tuned = {name: make(4000, rng) for name, make in SIMPLE.items()}
    tuned["house numbers"] = qwd.house_numbers(4000, seed=1)[:]
    tuned["framed CIFAKE and CIFAR-10"] = framed(
        [*sets["cifake"][:2000], *sets["cifar10_test"][::5]]
    )
    watched, unseen = ({k: make(4000, rng) for k, make in one.items()} for one in (WATCHED, UNSEEN))
    columns = [f"{ours:,} and {theirs:,}" for ours, theirs, _ in SIZES]
    for title, drawn in (("Fitted", tuned), ("Watched", watched), ("Unseen", unseen)):
        header(f"{title} kinds: near copies", *columns, "Found as JPEG", "Found after an edit")
        shares = {name: alarms_and_finds(images) for name, images in drawn.items()}
        for name, values in (shares | {"Mean": np.mean(list(shares.values()), 0)}).items():
            row(name, *(f"{share:.2%}" for share in values))


def alarms_and_finds(images):
    """The shares wrongly flagged at each of the `SIZES`, then those of planted copies found."""
    x, y = images[: len(images) // 2], images[len(images) // 2 :]

    def flagged(ours, theirs, trials):
        starts = range(0, min(trials * theirs, len(y) - theirs + 1), theirs) or [0]
        found = [qwd.find_copies(x[k:][:ours], y[k:][:theirs]) for k in starts]
        return sum(one.near for one in found) / sum(one.sizes[1] for one in found)

    saved = [np.asarray(as_jpeg(Image.fromarray(image), 90)) for image in x[:100]]
    copies, sources, _ = planted(x, 15, 0)
    found = [
        listed(qwd.find_copies(x, saved), np.arange(100)),
        listed(qwd.find_copies(x, copies), sources),
    ]
    return [flagged(*size) for size in SIZES] + [one.mean() for one in found]


def crowd(sets, count):
    """Photographs at 32 px with no copies of CIFAR-10's test set but those in its training set.

    The archives hold too few, so negatives, which are copies of nothing, make up the number.
    """
    flowers = qwd.load_images(sets["flowers64"], size=32).pixels
    real = np.concatenate([sets["cifar10_train"], sets["svhn"], flowers])
    return np.concatenate([real, 255 - sets["cifar10_test"], 255 - real, 255 - sets["cifake"]])[
        :count
    ]


def at_scale(sets, known):
    x = np.concatenate([known[0], crowd(sets, 50_000 - len(known[0]))])
    copies, sources, labels = planted(x[:10_000], 100, 30)
    found = qwd.find_copies(x, np.concatenate([known[1], copies, sets["cifake"]]))
    hits = listed(found, np.concatenate([np.arange(len(known[0])), sources]))
    fair, made = np.split(hits, [len(known[0])])
    paired, fakes = np.char.count(labels, "+") > 0, found.originals[len(hits) :] >= 0
    header("Among 50,000", "ciFAIR", "The half held out", "One edit", "Two edits", "CIFAKE")
    shares = fair, fair[1::2], made[~paired], made[paired], fakes
    row("qwd", *(f"{one.mean():.2%}" for one in shares))


def speed(sets, peers):
    def seconds(job, *arguments):
        start = time.perf_counter()
        job(*arguments)
        return time.perf_counter() - start

    def hashing(x, y, orientations):
        def opened(source):
            if isinstance(source, np.ndarray):
                return source
            return (Image.open(path) for path in sorted(source.iterdir()))

        peer = Hashes()
        return peer.best(peer.originals(opened(x)), peer.describe(opened(y), orientations))

    arrays = crowd(sets, 50_000), sets["cifar10_test"]
    qwd.find_copies(arrays[0][:500], arrays[1][:500])
    header("10,000 against 50,000", "From JPEG files", "From arrays")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in arrays]
        for folder, images in zip(folders, arrays, strict=True):
            for number, image in enumerate(images):
                Image.fromarray(image).save(folder / f"{number}.jpg")
        forms = folders, arrays
        row("qwd", *(duration(seconds(qwd.find_copies, *form)) for form in forms))
        for peer in peers:
            if isinstance(peer, Dino):
                peer.network(arrays[1][:8])
                taken = seconds(peer.network, arrays[1][:200]) * 60_000 / 200
                row("DINOv2 in bfloat16, scaled from 200 images", "", duration(taken))
            else:
                for title, ways in (("eight orientations", WAYS), ("upright only", [None])):
                    row(f"pHash, {title}", *(duration(seconds(hashing, *f, ways)) for f in forms))


def main():
    arguments = parser(__doc__)
    parts = ["recall", "alarms", "scale", "speed"]
    arguments.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments.add_argument("--peers", nargs="*", choices=["hash", "dinov2"], default=["hash"])
    arguments.add_argument("--device", default="cpu", help="where DINOv2 runs")
    arguments.add_argument(
        "--planted", nargs=2, type=int, default=[200, 100], metavar=("ONE", "TWO")
    )
    arguments.add_argument("--every", type=int, default=1, help="thin the sets, for DINOv2's sake")
    chosen = arguments.parse_args()
    names = ["cifar10_train", "cifar10_test", "cifake", "flowers64", "svhn"]
    sets = {name: qwd.load_images(chosen.data / f"{name}.zip").pixels for name in names}
    peers = [Hashes() if name == "hash" else Dino(chosen.device) for name in chosen.peers]
    if "recall" in chosen.parts:
        thinned = {name: images[:: chosen.every] for name, images in sets.items()}
        recall(thinned, known_pairs(chosen.data), peers, *chosen.planted)
    if "alarms" in chosen.parts:
        false_alarms(sets)
    if "scale" in chosen.parts:
        at_scale(sets, known_pairs(chosen.data))
    if "speed" in chosen.parts:
        speed(sets, peers)


if __name__ == "__main__":
    main()

"""Train a tiny WQGAN for a moment, then set critics against the exact QWD.

Leave out the small sizes for a real run: Config.of(preset="best") takes about two minutes.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import qgan_demo
import qwd

images = qwd.house_numbers(256)
config = qgan_demo.Config.of(preset="best", steps=60, check_every=20, width=8)

with TemporaryDirectory() as folder:
    run = qgan_demo.train(images, Path(folder, "run"), config)
    generated = qgan_demo.sample(run.path, 16)
    print("step  exact QWD  debiased  certified by the critic")
    for record in run.log():
        print("{step:4} {exact:10.2f} {debiased:9.2f} {rescaled_bound:9.2f}".format_map(record))

result = qgan_demo.validate(
    images, generated, count=8, constraints=["clip", "pairwise"], steps=100, width=8
)
for name, bounds in result.critics.items():
    print(f"Fitted with {name}, a critic certifies {bounds.rescaled_bound / result.exact:.0%}")

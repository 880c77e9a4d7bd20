"""Further sets of simple images, all different, on which no weight is fitted.

`WATCHED` were looked at while the evidence was designed. Nothing is tuned on `UNSEEN`: keep it so.
"""

import string

import numpy as np

from .copies_edits import edited
from .copies_simple import axes, drawn, font

FONTS = "DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "cmr10", "STIXGeneral"


def glyph(draw, rng):
    sign = rng.choice(list(string.ascii_letters + string.digits))
    style = font(rng.choice(FONTS), rng.integers(60, 110))
    draw.text(rng.uniform(50, 78, 2).tolist(), sign, "black", style, "mm")


def word(draw, rng):
    letters = "".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 6)))
    draw.text((64, 64), letters, "black", font(rng.choice(FONTS), rng.integers(32, 44)), "mm")


def icon(draw, rng):
    """A white symbol on a tile of any colour."""
    draw.rounded_rectangle([8, 8, 120, 120], 24, _colour(rng))
    style = font("DejaVuSans", rng.integers(64, 100))
    draw.text(
        rng.uniform(58, 70, 2).tolist(), chr(rng.integers(0x2600, 0x269C)), "white", style, "mm"
    )


def line_chart(draw, rng):
    axes(draw)
    for colour in ("steelblue", "darkorange")[: rng.integers(1, 3)]:
        heights = np.interp(walk := rng.normal(size=12).cumsum(), [min(walk), max(walk)], [16, 104])
        draw.line(list(zip(np.linspace(20, 118, 12), heights, strict=True)), colour, 3)


def sprite(draw, rng):
    """A white square, ellipse or heart, with the sizes, angles and places of dSprites."""
    t = np.linspace(0, 2 * np.pi, 60)
    heart = np.sin(t) ** 3 + 1j * (13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t)) / 16
    outline = [1j ** np.arange(4), np.cos(t) + 0.5j * np.sin(t), 0.8 * heart][rng.integers(3)]
    points = outline * 2.8 * rng.integers(5, 11) * np.exp(2j * np.pi * rng.integers(40) / 40)
    points = points + (32 + 2 * rng.integers(32, size=2)) @ [1, 1j]
    draw.polygon(list(zip(points.real, points.imag, strict=True)), "white")


def gradients(count, rng):
    """Two or three colours, blended along a line or outwards from a point."""
    images = []
    for _ in range(count):
        places = np.indices((32, 32)) - rng.uniform(0, 32, (2, 1, 1))
        way = (
            np.hypot(*places)
            if rng.random() < 0.5
            else (rng.normal(size=(2, 1, 1)) * places).sum(0)
        )
        colours = rng.uniform(0, 255, (3, rng.integers(2, 4)))
        stops = np.linspace(way.min(), way.max(), colours.shape[1])
        images.append(np.dstack([np.interp(way, stops, channel) for channel in colours]))
    return np.rint(images).astype(np.uint8)


def products(count, rng):
    """A lit vase with a label, in the middle of a white ground."""
    down, across = (np.indices((64, 64))[..., None] - 31.5) / 32
    images = []
    for _ in range(count):
        height = rng.uniform(0.55, 0.9)
        radii = np.interp(down, np.linspace(-height, height, 5), rng.uniform(0.12, 0.55, 5), 0, 0)
        sine = across / (radii + 1e-9)
        light = 0.45 + 0.5 * np.sqrt((1 - sine**2).clip(0)) - 0.15 * sine
        paint = np.where(abs(down - rng.uniform(-0.2, 0.4)) < 0.15, _colour(rng), _colour(rng))
        scene = np.where(abs(sine) < 1, paint * light, 255)
        images.append(scene.reshape(32, 2, 32, 2, 3).mean((1, 3)))
    return np.rint(images).astype(np.uint8)


def digits(count, rng):
    """Handwritten, of 8 x 8 pixels, from scikit-learn. There are only 1,797."""
    from sklearn.datasets import load_digits

    return (15 * rng.permutation(load_digits().images)[:count, ..., None].repeat(3, 3)).astype("u1")


def pie_chart(draw, rng):
    ends = 360 * rng.dirichlet([2] * rng.integers(4, 7)).cumsum()
    for end, colour in zip(
        ends[::-1], ["teal", "gold", "plum", "tan", "red", "navy"], strict=False
    ):
        draw.pieslice([12, 12, 116, 116], 0, end, colour)


def scatter_plot(draw, rng):
    axes(draw)
    for point in rng.uniform([22, 16], [116, 104], (rng.integers(6, 30), 2)).tolist():
        draw.circle(point, 3, "steelblue")


def maze(draw, rng):
    """Each cell of six by six has a wall above it or to its left."""
    draw.rectangle([4, 4, 124, 124], None, "black", 3)
    for x, y in 4 + 20 * np.indices((6, 6)).reshape(2, -1).T:
        draw.line([x, y, *((x + 20, y) if rng.random() < 0.5 else (x, y + 20))], "black", 3)


def face(draw, rng):
    width, height, gap, level, eye, mouth = rng.uniform(
        [36, 42, 12, 44, 3, 8], [56, 60, 26, 62, 9, 26]
    )
    draw.ellipse([64 - width, 64 - height, 64 + width, 64 + height], _colour(rng), "black", 3)
    for side in (-1, 1):
        draw.circle((64 + side * gap, level), eye, "white", "black", 2)
    draw.arc([64 - mouth, 70, 64 + mouth, rng.uniform(80, 104)], 0, 180, "black", 4)


def flag(draw, rng):
    """Three bands, and sometimes a disc."""
    upright = rng.random() < 0.5
    for start in (0, *sorted(rng.uniform(24, 104, 2))):
        draw.rectangle([start * upright, start * (not upright), 128, 128], _colour(rng))
    if rng.random() < 0.5:
        draw.circle((64, 64), rng.uniform(12, 30), _colour(rng))


def page(draw, rng):
    """One letterhead above lines of other text."""
    draw.rectangle([0, 0, 128, 20], "navy")
    for top in range(28, rng.integers(70, 120), 12):
        letters = "".join(rng.choice(list(string.ascii_lowercase + "     "), rng.integers(6, 20)))
        draw.text((8, top), letters, "black", font("DejaVuSerif", 10))


def compressed_plots(count, rng):
    return np.array(edited(drawn(scatter_plot)(count, rng), ["jpeg"], rng))


def _colour(rng):
    return tuple(rng.integers(220, size=3).tolist())


WATCHED = {
    "glyphs": drawn(glyph),
    "words": drawn(word),
    "icons": drawn(icon),
    "line charts": drawn(line_chart),
    "sprites": drawn(sprite, "black", 64),
    "gradients": gradients,
    "products": products,
    "digits": digits,
}
UNSEEN = {
    "pie charts": drawn(pie_chart),
    "scatter plots": drawn(scatter_plot),
    "compressed plots": compressed_plots,
    "mazes": drawn(maze),
    "faces": drawn(face),
    "flags": drawn(flag),
    "pages": drawn(page, side=64),
}

"""Sets of simple images, all different, that a careless search takes for copies."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def drawn(paint, paper="white", side=32):
    """Make `paint(draw, rng)`, which fills 128 x 128 pixels, a maker of sets."""

    def make(count, rng):
        images = [Image.new("RGB", (128, 128), paper) for _ in range(count)]
        for image in images:
            paint(ImageDraw.Draw(image), rng)
        return np.array([image.reduce(128 // side) for image in images])

    return make


@cache
def font(name, size):
    from matplotlib import get_data_path

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/{name}.ttf", int(size))


def axes(draw):
    draw.rectangle([16, 10, 122, 110], None, "black")
    for k in range(5):
        draw.text((13, 110 - 24 * k), str(2 * k), "black", font("DejaVuSans", 9), "rm")
        draw.text((26 + 22 * k, 113), str(k), "black", font("DejaVuSans", 9), "mt")


def skies(count, rng):
    """A gradient with a speck, such as a far bird, and sometimes a horizon."""
    down, across = np.indices((32, 32))[..., None]
    images = []
    for _ in range(count):
        sky = rng.uniform(120, 220, 3) + rng.uniform(-1, 1) * down
        y, x = rng.uniform(6, 26, 2)
        speck = np.exp(
            -(((down - y) / rng.uniform(1, 2)) ** 2 + ((across - x) / rng.uniform(1, 3)) ** 2)
        )
        ground = (down > rng.uniform(20, 44)) * rng.uniform(30, 90)
        images.append(rng.normal(sky - 100 * speck - ground, 1))
    return _levels(images)


def logos(count, rng, shapes=(2, 3)):
    """A few coloured shapes on white."""
    images = []
    for _ in range(count):
        draw = ImageDraw.Draw(image := Image.new("RGB", (128, 128), "white"))
        for _ in range(rng.integers(shapes[0], shapes[-1] + 1)):
            circle, colour = (
                (*rng.uniform(40, 88, 2), rng.uniform(14, 36)),
                rng.integers(220, size=3),
            )
            sides, angle = rng.choice([3, 4, 5, 40]), rng.choice([0, 45, rng.uniform(0, 360)])
            draw.regular_polygon(circle, int(sides), float(angle), tuple(colour))
        images.append(np.asarray(image.reduce(4)))
    return _levels(images)


def shapes(count, rng):
    """One coloured shape on white."""
    return logos(count, rng, [1])


def strokes(count, rng):
    """Ten signs in white on black, centred, each drawn anew by an unsteady hand."""
    from scipy.interpolate import CubicSpline

    signs, images = rng.uniform(28, 100, (10, 5, 2)), []
    for _ in range(count):
        knots = rng.normal(signs[rng.integers(10)], 6)
        path = CubicSpline(range(5), knots)(np.linspace(0, 4, 30))
        draw = ImageDraw.Draw(image := Image.new("RGB", (128, 128)))
        points = (path - path.mean(0) + 64).ravel().tolist()
        draw.line(points, "white", int(rng.integers(7, 15)), "curve")
        images.append(np.asarray(image.reduce(4)))
    return _levels(images)


def patterns(count, rng):
    """Stripes at any angle, checks and grids, of any period, phase and colours."""
    images = []
    for _ in range(count):
        places = np.indices((32, 32)) + rng.integers(32, size=(2, 1, 1))
        period, angle = rng.integers(2, 17), rng.uniform(0, np.pi)
        stripes = (np.cos(angle) * places[0] + np.sin(angle) * places[1]) // period % 2
        checks, grid = (places // period).sum(0) % 2, (places % period == 0).any(0)
        shown = [stripes, checks, grid][rng.integers(3)].astype(int)
        images.append(rng.uniform(0, 255, (2, 3))[shown])
    return _levels(images)


def glows(count, rng):
    """Smooth ramps in any direction; half of them with one soft round light. No noise."""
    places = np.indices((32, 32))[..., None] - 15.5
    images = []
    for _ in range(count):
        ramp = (rng.uniform(-3, 3, (2, 1, 1, 1)) * places).sum(0)
        radii = ((places - rng.uniform(-8, 8, (2, 1, 1, 1))) ** 2).sum(0)
        light = rng.choice([0, 100]) * np.exp(-radii / rng.uniform(3, 12) ** 2)
        images.append(rng.uniform(80, 140, 3) + ramp + light)
    return _levels(images)


def flats(count, rng):
    """One colour each; half of them with a little noise."""
    spread = 2 * rng.integers(2, size=(count, 1, 1, 1))
    return _levels(rng.normal(rng.uniform(0, 255, (count, 1, 1, 3)), spread, (count, 32, 32, 3)))


def stamps(count, rng, colours=None):
    """Forty intricate figures, each stamped anywhere, at any size, in one colour on another."""
    from scipy.ndimage import gaussian_filter

    window = np.outer(*[np.hanning(64) ** 0.5] * 2)
    fields = [gaussian_filter(rng.normal(size=(64, 64)), rng.uniform(4, 9)) for _ in range(40)]
    figures = [Image.fromarray(field * window > 0.2 * field.std()) for field in fields]
    images = []
    for _ in range(count):
        paper, ink = colours or map(tuple, rng.integers(256, size=(2, 3)).tolist())
        side, image = rng.integers(70, 120), Image.new("RGB", (128, 128), paper)
        place = rng.integers(129 - side, size=2).tolist()
        image.paste(ink, place, figures[rng.integers(40)].resize((side, side)))
        images.append(np.asarray(image.reduce(4)))
    return _levels(images)


def scribbles(count, rng):
    """A hundred scribbles of a fine pen, each drawn anywhere and at any size, in black on white."""
    paths = [rng.uniform(-1, 1, (rng.integers(4, 10), 2)) for _ in range(100)]
    images = []
    for _ in range(count):
        draw, k = ImageDraw.Draw(image := Image.new("RGB", (128, 128), "white")), rng.integers(100)
        points = paths[k] * rng.uniform(28, 48) + rng.uniform(52, 76, 2)
        draw.line(points.ravel().tolist(), "black", int(2 + k % 6), "curve")
        images.append(np.asarray(image.reduce(4)))
    return _levels(images)


def crosses(count, rng):
    """One black cross, ring or corner on white, so that only its place and pose vary."""
    images = []
    for _ in range(count):
        places = np.indices((128, 128)) - rng.uniform(36, 92, (2, 1, 1))
        points = (places[0] + 1j * places[1]) * np.exp(7j * rng.random()) / rng.uniform(16, 36)
        u, v, radius = abs(points.real), abs(points.imag), abs(points)
        corner = (np.maximum(u, v) < 0.7) & (np.maximum(points.real, points.imag) > 0.2)
        inks = (np.minimum(u, v) < 0.25) & (radius < 1), abs(radius - 0.8) < 0.2, corner
        images.append(255 - 255 * inks[rng.integers(3)].reshape(32, 4, 32, 4, 1).mean((1, 3)))
    return _levels(images).repeat(3, 3)


def dials(count, rng):
    """One panel of four dials, whose needles point anywhere."""
    images = []
    for _ in range(count):
        draw = ImageDraw.Draw(image := Image.new("RGB", (128, 128), "silver"))
        for x, y in (34, 36), (94, 36), (34, 94), (94, 94):
            tip = 24 * np.exp(7j * rng.random())
            draw.ellipse([x - 27, y - 27, x + 27, y + 27], "white", "navy", 2)
            draw.line([x, y, x + tip.real, y + tip.imag], "red", 5)
        images.append(np.asarray(image.reduce(4)))
    return _levels(images)


def bar_chart(draw, rng):
    axes(draw)
    edges = np.linspace(22, 120, rng.integers(5, 10))
    for left in edges[:-1]:
        draw.rectangle(
            [left, rng.uniform(14, 104), left + 0.7 * np.diff(edges)[0], 110], "steelblue"
        )


def balls(count, rng):
    """A lit ball between a wall and a floor, as a renderer would draw it."""
    down, across = np.indices((64, 64))[..., None] / 2
    images = []
    for _ in range(count):
        wall, floor, paint = rng.uniform(40, 255, (3, 3))
        room = np.where(down < rng.uniform(12, 20), wall, floor) * (0.8 + down / 160)
        (y, x), radius = rng.uniform(12, 20, 2), rng.uniform(5, 11)
        u, v = (down - y) / radius, (across - x) / radius
        light = 0.3 + 0.6 * np.sqrt((1 - u * u - v * v).clip(0)) - 0.2 * (u + v)
        scene = np.where(u * u + v * v < 1, paint * light, room)
        images.append(scene.reshape(32, 2, 32, 2, 3).mean((1, 3)))
    return _levels(images)


def blocks(count, rng):
    """A few upright rectangles, from a palette of five colours."""
    palette, images = rng.integers(256, size=(5, 3)), np.full((count, 32, 32, 3), 235)
    for image in images:
        for _ in range(rng.integers(2, 6)):
            (top, left), (height, width) = rng.integers(22, size=2), rng.integers(4, 24, 2)
            image[top : top + height, left : left + width] = palette[rng.integers(5)]
    return _levels(images)


def pieces(count, rng):
    """Five squares that touch, in one of three colours on black, exact to the pixel."""
    images = np.zeros((count, 32, 32, 3))
    for image in images:
        steps, side = np.eye(2, dtype=int)[rng.integers(2, size=5)], rng.integers(2, 5)
        path = side * (steps * rng.choice([-1, 1], (5, 1))).cumsum(0)
        path -= path.min(0)
        colour = np.roll([250, 160, 40], rng.integers(3))
        for top, left in path + rng.integers(33 - side - path.max(0)):
            image[top : top + side, left : left + side] = colour
    return _levels(images)


def scans(count, rng):
    """One grey anatomy, bent a little and overlaid with a texture of its own, as X-rays are."""
    from scipy.ndimage import gaussian_filter, map_coordinates

    def field(sigma):
        smooth = gaussian_filter(rng.normal(size=(32, 32)), sigma)
        return smooth / smooth.std()

    anatomy, images = 120 + 40 * np.tanh(2 * field(3)) + 15 * field(1), []
    for _ in range(count):
        places = np.indices((32, 32)) + 0.8 * np.array([field(4), field(4)])
        own = 10 * field(3) + 8 * field(1)
        images.append(map_coordinates(anatomy, places, order=1, mode="nearest") + own)
    return _levels(images)[..., None].repeat(3, 3)


def unevenly_lit(images, rng):
    """Each image under a ramp of light of its own."""
    slopes = rng.uniform(-1.2, 1.2, (len(images), 2, 1, 1, 1))
    return _levels(38 + 0.7 * images + (slopes * (np.indices((32, 32, 1))[:2] - 15.5)).sum(1))


def cut_out(photographs, rng):
    """An oval of each photograph, on white."""
    places = np.indices((32, 32))[..., None] - 15.5
    radii = rng.uniform(8, 15, (len(photographs), 2, 1, 1, 1))
    inside = (8 - 8 * np.linalg.norm(places / radii, axis=1)).clip(0, 1)
    return _levels(255 + inside * (photographs - 255.0))


def framed(photographs):
    """Each photograph, reduced, between the same black bars and under the same white badge."""
    images = np.zeros((len(photographs), 32, 32, 3), np.uint8)
    for image, photograph in zip(images, photographs, strict=True):
        image[6:26] = Image.fromarray(photograph).resize((32, 20))
        image[2:8, 22:30] = 255
    return images


_ALL = (
    *(skies, logos, patterns, glows, flats, shapes),
    *(strokes, stamps, crosses, dials, balls, blocks, pieces, scans, scribbles),
)
SIMPLE = {make.__name__: make for make in _ALL} | {"bar charts": drawn(bar_chart)}


def _levels(images):
    return np.rint(images).clip(0, 255).astype(np.uint8)

"""Planning an augmented batch: where each photo goes, and so where its boxes go.

A canvas has four quadrants. In a mosaic each shows part of a photo; otherwise the first fills it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Indices
from detector.datasets.dataset import Sample
from detector.evaluation.tables import GroundTruth, rank_within
from detector.ops.boxes import area, centres, sizes

_MOSAIC_ZOOM, _SINGLE_ZOOM = (0.55, 1.35), (0.8, 1.6)
_STRETCH = 0.12
_LEAST_VISIBLE = 0.15
_LEAST_SIDE = 2
_RARE_SHARE = 0.03
_LUMA = np.array([0.299, 0.587, 0.114])
_IS_FAR = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], bool)


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays of `(batch, 4, ...)`, one entry a quadrant."""

    photos: Indices
    starts: Floats
    ends: Floats
    """The canvas x, y at which the photo's top left and bottom right lie. Flipping swaps their x or y."""
    visible: Indices
    """The canvas pixels, x1, y1, x2, y2, that show the photo."""
    colours: Floats
    """A 3x4 matrix applied to r, g, b, 1."""
    mixed: Indices
    """`(batch,)`: the canvas that each is averaged with, which is itself without mix-up."""


@dataclass(frozen=True, eq=False)
class Objects:
    canvases: Indices
    boxes: Floats
    class_ids: Indices


class Augmenter:
    def __init__(self, samples: Sequence[Sample], size: int) -> None:
        self._size = size
        self._photo_sizes = np.array([sample.size for sample in samples], np.float64)
        ground_truth = GroundTruth.of(samples)
        self._ground_truth = ground_truth = ground_truth[~ground_truth.crowd]
        self._fractions = (ground_truth.boxes / np.tile(self._photo_sizes[ground_truth.images], 2)).clip(0, 1)
        self._counts = np.bincount(ground_truth.images, minlength=len(samples))
        self._firsts = np.cumsum(self._counts) - self._counts
        self._cumulative_chance = np.cumsum(_repeat_factors(ground_truth, len(samples)))
        rarity = 1 / np.bincount(ground_truth.class_ids)[ground_truth.class_ids]
        self._object_chances = rarity / rarity.sum()

    def plan(
        self,
        random: np.random.Generator,
        batch: int,
        mosaic: float,
        mix_up: float,
        upside_down: float = 0.0,
        aimed: float = 0.0,
    ) -> tuple[Layout, Objects]:
        size, quadrants = self._size, (batch, 4)
        (extra,) = random.spawn(
            1
        )  # A run that uses neither of the last two draws the numbers that it always did.
        photos = np.searchsorted(
            self._cumulative_chance, random.random(quadrants) * self._cumulative_chance[-1]
        )
        is_mosaic = random.random((batch, 1)) < mosaic
        is_aimed = is_mosaic & (extra.random(quadrants) < aimed)
        targets = extra.choice(len(self._object_chances), quadrants, p=self._object_chances) if aimed else 0
        photos = np.where(is_aimed, self._ground_truth.images[targets], photos)
        cut = np.where(is_mosaic, (random.uniform(0.3, 0.7, (batch, 2)) * size).round(), size)[:, None]
        low, high = np.where(_IS_FAR, cut, 0), np.where(_IS_FAR, size, cut)

        zooms = (
            random.uniform(np.log(least), np.log(most), quadrants)
            for least, most in (_MOSAIC_ZOOM, _SINGLE_ZOOM)
        )
        zoom = np.exp(
            np.where(is_mosaic, *zooms)[..., None] + random.uniform(-_STRETCH, _STRETCH, (*quadrants, 2))
        )
        shapes = self._photo_sizes[photos]
        extent = shapes / shapes.max(axis=-1, keepdims=True) * size * zoom
        shares = random.random((*quadrants, 2))
        flipped = np.stack([random.random(quadrants) < 0.5, extra.random(quadrants) < upside_down], axis=-1)
        slack = high - low - extent
        target = centres(self._fractions[targets])
        aim = (high - low) * (0.2 + 0.6 * shares) - np.where(flipped, 1 - target, target) * extent
        aim = aim.clip(np.minimum(slack, 0), np.maximum(slack, 0))
        corner = low + np.where(is_aimed[..., None], aim, slack * shares)
        visible = (
            np.concatenate([corner.clip(low, high), (corner + extent).clip(low, high)], -1)
            .round()
            .astype(np.intp)
        )

        canvases = np.arange(batch)
        layout = Layout(
            photos,
            starts=corner + extent * flipped,
            ends=corner + extent * ~flipped,
            visible=visible,
            colours=_colour_matrices(random, quadrants),
            mixed=np.where(random.random(batch) < mix_up, np.roll(canvases, 1), canvases),
        )
        return layout, self._place_objects(layout)

    def _place_objects(self, layout: Layout) -> Objects:
        photos = layout.photos.ravel()
        quadrant = np.repeat(np.arange(len(photos)), self._counts[photos])
        rows = self._firsts[photos][quadrant] + rank_within(quadrant)
        start, end = (each.reshape(-1, 1, 2)[quadrant] for each in (layout.starts, layout.ends))
        whole = np.sort(start + self._fractions[rows].reshape(-1, 2, 2) * (end - start), axis=1)
        window = layout.visible.reshape(-1, 2, 2)[quadrant]
        boxes = whole.clip(window[:, :1], window[:, 1:]).reshape(-1, 4)
        kept = (sizes(boxes).min(axis=1) > _LEAST_SIDE) & (
            area(boxes) > _LEAST_VISIBLE * area(whole.reshape(-1, 4))
        )
        canvases, boxes, class_ids = (
            quadrant[kept] // 4,
            boxes[kept],
            self._ground_truth.class_ids[rows[kept]],
        )

        borrower = (canvases + 1) % len(layout.mixed)
        lent = (layout.mixed[borrower] == canvases) & (borrower != canvases)
        return Objects(
            np.concatenate([canvases, borrower[lent]]),
            np.concatenate([boxes, boxes[lent]]),
            np.concatenate([class_ids, class_ids[lent]]),
        )


def _repeat_factors(ground_truth: GroundTruth, photos: int) -> Floats:
    """Photos with a rare class are drawn up to three times as often, and empty ones half as often."""
    _, first_of_its_group = np.unique(ground_truth.groups, return_index=True)
    share = np.bincount(ground_truth.class_ids[first_of_its_group]) / photos
    factors = np.full(photos, 0.5)
    np.maximum.at(
        factors, ground_truth.images, np.sqrt(_RARE_SHARE / share[ground_truth.class_ids]).clip(1, 3)
    )
    return factors


def _colour_matrices(random: np.random.Generator, shape: tuple[int, int]) -> Floats:
    saturation = random.uniform(0.4, 1.5, (*shape, 1, 1))
    gain = random.uniform(0.6, 1.4, (*shape, 1, 1)) * random.uniform(0.93, 1.07, (*shape, 3, 1))
    brightness = np.repeat(random.uniform(-20, 20, (*shape, 1, 1)), 3, axis=2)
    return np.concatenate([gain * (saturation * np.eye(3) + (1 - saturation) * _LUMA), brightness], -1)

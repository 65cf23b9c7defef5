import numpy as np
import pytest
import torch
from PIL import Image

from detector.datasets.dataset import Label, Sample
from detector.datasets.reader import read_for_scoring
from training.data.augment import Augmenter
from training.data.batches import Batches
from training.data.photos import DevicePhotos, open_photos
from training.recipe import Recipe

CPU = torch.device("cpu")


@pytest.mark.parametrize("extra", [{}, {"upside_down": 0.5, "aimed": 1}])
def test_boxes_stay_on_their_objects(extra, tmp_path):
    image = Image.new("RGB", (300, 200))
    image.paste("red", (30, 40, 130, 110))
    image.save(tmp_path / "a.png")
    samples = [Sample.of(tmp_path / "a.png", (300, 200), [Label((30, 40, 130, 110), 0)])]
    batches = Batches(
        samples,
        open_photos(samples, 128, CPU, stream=False),
        Recipe(size=128, batch=32, mix_up=0.5, **extra),
        CPU,
    )
    prepared, targets = batches.make(0)
    pixels = batches.photos.render(*prepared)
    red = pixels[..., 0] - pixels[..., 1] > 20
    boxed = torch.zeros_like(red)
    for row, (x1, y1, x2, y2) in zip(targets.images[targets.real], targets.boxes.round().int(), strict=False):
        boxed[row, y1:y2, x1:x2] = True
    assert red[boxed].float().mean() > 0.97
    assert boxed[red].float().mean() > 0.9


def test_no_label_is_dropped_from_a_crowded_photo(tmp_path):
    labels = [Label((x, y, x + 9, y + 9), 0) for x in range(0, 200, 10) for y in range(0, 200, 10)]
    _, objects = Augmenter([Sample.of(tmp_path, (200, 200), labels)], 256).plan(
        np.random.default_rng(0), 32, 0, 0
    )
    assert np.bincount(objects.canvases).max() == 400


@pytest.mark.parametrize("compiled", [False, True])
def test_photos_on_disk_in_memory_and_on_the_device_give_the_same_batch(shapes, compiled):
    samples = read_for_scoring(shapes).samples
    layout, _ = Augmenter(samples, 128).plan(np.random.default_rng(0), 8, 0.7, 0.5, 0.5, 0.5)
    stores = [open_photos(samples, 128, CPU, stream) for stream in (True, False)]
    streamed, held = (store.render(*store.prepare(layout)) for store in stores)
    device = DevicePhotos(samples, 128, 192, CPU)
    render = torch.compile(device.render, backend="eager", fullgraph=True) if compiled else device.render
    assert torch.equal(streamed, held)
    assert (render(*device.prepare(layout)) - held).abs().mean() < 0.5

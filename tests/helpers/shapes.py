"""A synthetic data set of discs, squares and triangles."""

import cv2
import numpy as np

NAMES = ("disc", "square", "triangle")


def write_shapes(root, train, val, seed=0, side=192):
    random = np.random.default_rng(seed)
    for split, count in (("train", train), ("val", val)):
        for kind in ("images", "labels"):
            (root / kind / split).mkdir(parents=True)
        for number in range(count):
            image, rows = _scene(random, side)
            cv2.imwrite(str(root / "images" / split / f"{number}.png"), image)
            np.savetxt(root / "labels" / split / f"{number}.txt", rows, "%d %.5f %.5f %.5f %.5f")
    (root / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: [{', '.join(NAMES)}]\n")
    return root


def _scene(random, side):
    image = random.integers(0, 70, (side, side, 3), np.uint8)
    rows, half = [], side // 2
    for quarter in random.permutation(4)[: random.integers(1, 4)]:
        kind, size = random.integers(3), int(random.integers(side // 6, half - 4))
        x, y = (np.array(divmod(quarter, 2)) * half + random.integers(0, half - size, 2)).tolist()
        colour = random.integers(110, 256, 3).tolist()
        if kind == 0:
            cv2.circle(image, (x + size // 2, y + size // 2), size // 2, colour, -1)
        elif kind == 1:
            cv2.rectangle(image, (x, y), (x + size, y + size), colour, -1)
        else:
            cv2.fillPoly(image, [np.array([(x, y + size), (x + size, y + size), (x + size // 2, y)])], colour)
        rows.append([kind, *np.array([x + size / 2, y + size / 2, size, size]) / side])
    return image, rows

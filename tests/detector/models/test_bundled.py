import numpy as np

from detector.media.picture import Still
from detector.models.loader import load_model
from detector.ops.matching import agree
from detector.settings import Settings
from tests.helpers.support import detect


def assert_finds_what_the_float_network_does(model, picture):
    ours, exact = (detect(each, picture, Settings(conf=0.5)) for each in (model, load_model("nano-float")))
    assert len(agree(ours, exact).paired) == len(exact) >= 2
    np.testing.assert_allclose(ours.scores[:2], exact.scores[:2], atol=0.05)


def test_the_8_bit_network_at_changing_shapes(nano, photo):
    for width in (960, 940, 880, 960):
        assert_finds_what_the_float_network_does(nano, Still(photo[:, :width]))

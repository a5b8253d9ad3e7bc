"""The quick passes that training takes on a processor give what the plain ones give."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from models.backbones import frozen_layers
from models.backbones.vgg import Vgg
from models.backbones.winograd import convolve_whole
from tests.support.models import tiny_layers

pytestmark = pytest.mark.quick


@settings(max_examples=20)
@given(st.integers(1, 14), st.integers(1, 14))
def test_winograd_gives_a_convolutions_outputs_and_gradients(height, width):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(5, 7, 3, padding=1)
    maps = torch.randn(2, 5, height, width, requires_grad=True)
    slopes = torch.randn(2, 7, height, width)
    quick, plain = (
        (outputs, *torch.autograd.grad(outputs, [maps, layer.weight, layer.bias], slopes))
        for outputs in (convolve_whole(layer, maps), layer(maps))
    )
    torch.testing.assert_close(quick, plain, atol=5e-4, rtol=0)


@pytest.mark.parametrize("tuned", range(6))
def test_the_frozen_layers_end_where_learning_starts(monkeypatch, tuned):
    monkeypatch.setattr(frozen_layers, "has_bfloat16", lambda device: False)
    monkeypatch.setattr("models.devices.precision.has_bfloat16", lambda device: False)
    monkeypatch.setattr(frozen_layers, "PIXELS_AT_ONCE", 2 * 21 * 30)
    backbone = Vgg(tiny_layers(((8, 16), (16, 16), (24,))))
    for layer in backbone.layers[5 - tuned :]:
        layer.requires_grad_()
    frozen = frozen_layers.FrozenLayers(backbone, torch.device("cpu"))
    torch.manual_seed(0)
    for shape in [(5, 21, 30), (1, 21, 30), (2, 50, 40)]:
        pixels = torch.randint(256, (*shape, 3), dtype=torch.uint8)
        torch.testing.assert_close(frozen(pixels), backbone.frozen_pass(pixels), atol=2e-4, rtol=0)

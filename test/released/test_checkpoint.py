import numpy as np

from glass_perception import Frame, Pipeline, Settings, read_image


def test_a_checkpoint_gives_the_answer_that_it_gave(released):
    settings = Settings(weights=str(released / "model.safetensors"), precision="float32")
    result = Pipeline(settings).process(Frame(read_image(released / "photo.png")))
    expected = read_image(released / "confidence.png")[..., 0]
    assert 0.3 < result.mask.mean() < 0.5
    np.testing.assert_allclose(result.confidence.astype(int), expected, atol=2)

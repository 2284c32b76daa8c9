import yaml
from support import reference

from glass_perception.messages.outputs import OUTPUTS
from glass_perception.models.catalogue import MODELS
from glass_perception.sensors.topics import PRESETS
from glass_perception.settings.node import NodeSettings

STALE = "out of date: run python test/support/reference.py"


def test_the_parameter_file_holds_every_default():
    text = reference.PARAMETER_FILE.read_text("utf-8")
    assert text == reference.parameter_file(), STALE
    assert yaml.safe_load(text)["/**"]["ros__parameters"] == vars(NodeSettings())


def test_the_manual_lists_every_parameter_and_output():
    text = reference.MANUAL.read_text("utf-8")
    assert text == reference.manual(), STALE
    assert all(f"`{name}`" in text for name, _ in NodeSettings.rules())
    assert all(f"`~/{name}`" in text for name in OUTPUTS)


def test_the_settings_offer_every_model_and_camera():
    rules = dict(NodeSettings.rules())
    assert rules["camera"].choices == ("auto", *PRESETS)
    assert [name for name in MODELS if name not in rules["model"].doc] == []


def test_rviz_shows_topics_that_exist():
    config = yaml.safe_load((reference.ROOT / "config" / "glass.rviz").read_text("utf-8"))
    displays = config["Visualization Manager"]["Displays"]
    shown = {entry["Topic"]["Value"]: entry["Class"] for entry in displays if "Topic" in entry}
    assert len(shown) == 5
    for topic, display in shown.items():
        assert OUTPUTS[topic.removeprefix("glass/")].split("/")[-1] == display.split("/")[-1]

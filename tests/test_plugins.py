from types import SimpleNamespace

import numpy as np
import pytest

import sklspk
from sklspk import Audio, all_estimators, hookimpl
from sklspk.plugins import PluginConflictError, PluginWarning, plugin_manager


def offering(*classes):
    return SimpleNamespace(sklspk_estimators=hookimpl(lambda: classes))


def test_a_plugins_stage_is_listed_beside_ours(register):
    register("mine", offering(mine := type("Mine", (sklspk.MFCCFeaturizer,), {})))
    assert all_estimators()["Mine"] is mine
    assert all_estimators()["NoiseAugmenter"] is sklspk.NoiseAugmenter


def test_a_clash_names_both_sides(register):
    register("rival", offering(type("GMMClassifier", (sklspk.GMMClassifier,), {})))
    with pytest.raises(
        PluginConflictError, match="'sklspk' and 'rival' both provide 'GMMClassifier'"
    ):
        all_estimators()


def test_a_failing_hook_warns_and_the_rest_work(register):
    register("shaky", offering("not a class"))
    with pytest.warns(PluginWarning, match="shaky"):
        assert "NoiseAugmenter" in all_estimators()


@pytest.mark.parametrize(
    "source", ["import absent_module", "import sklspk\n@sklspk.hookimpl\ndef sklspk_typo(): ..."]
)
def test_a_plugin_that_cannot_load_warns_and_the_rest_work(tmp_path, monkeypatch, source):
    (tmp_path / "broken.py").write_text(source)
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[sklspk]\nbroken = broken\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(PluginWarning, match="'broken'"):
        manager = plugin_manager.__wrapped__()
    assert manager.has_plugin("sklspk")
    assert not manager.has_plugin("broken")


def test_a_plugin_decodes_its_format(register, tmp_path):
    def read(path):
        return (np.load(path), 8000) if path.suffix == ".npy" else None

    register("npy", SimpleNamespace(sklspk_read_audio=hookimpl(read)))
    np.save(tmp_path / "a.npy", np.arange(8000, dtype="int16"))
    audio = Audio.from_file(tmp_path / "a.npy", start=0.5)
    assert (audio.duration, audio.samples[0]) == (0.5, 4000 / 32768)

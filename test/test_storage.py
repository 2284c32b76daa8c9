import numpy as np
import pytest

from glass_perception.storage import atomic, drafts, write_array, write_files


def test_files_that_belong_together_are_all_written_or_none(tmp_path, full_disk):
    small, large = tmp_path / "small", tmp_path / "large"
    small.write_text("earlier")
    with full_disk(10_000), pytest.raises(OSError, match=f"File too large: '{large}'"):
        write_files({small: b"new", large: bytes(20_000)})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_an_array_that_does_not_fit_says_why(tmp_path, full_disk):
    with full_disk(10_000), pytest.raises(OSError, match=r"File too large: .*a\.npy"):
        write_array(tmp_path / "a.npy", np.zeros(20_000))
    assert not list(tmp_path.iterdir())


def test_an_error_about_another_file_keeps_its_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="source"), atomic(tmp_path / "copy") as partial:
        partial.write_bytes((tmp_path / "source").read_bytes())


def test_files_beside_a_draft_move_with_it(tmp_path):
    with drafts(tmp_path / "a.onnx") as draft:
        draft.touch()
        draft.with_suffix(".onnx.data").touch()
        assert not list(tmp_path.glob("a.*"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.onnx", "a.onnx.data"]

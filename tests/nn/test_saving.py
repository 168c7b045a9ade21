import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import saving

VERSION_1 = Path(__file__).with_name("fixtures") / "version1.npz"


def plain(x):
    if isinstance(x, dict):
        return {key: plain(entry) for key, entry in x.items()}
    return (x.tolist(), x.dtype) if isinstance(x, cg.Tensor) else x


@pytest.mark.parametrize("make", [lambda: nn.MLP(2, [2, 1]), lambda: nn.Linear(2, 1).float()])
def test_weights_come_back_exactly(make, tmp_path):
    model, other, path = make(), make(), tmp_path / "weights"
    cg.save(model.state_dict(), path)
    other.load_state_dict(cg.load(str(path)))
    assert plain(cg.load(path)) == plain(other.state_dict()) == plain(model.state_dict())
    with np.load(path, allow_pickle=False) as arrays:
        assert set(arrays) == {"__chalkgrad__", *model.state_dict()}


def test_any_text_is_a_key(tmp_path):
    keys = ["file", "allow_pickle", "__chalkgrad__", "a/b", "a_b", "../x", "", "a\0b", "权重", 7]
    state = {key: cg.tensor([i]) for i, key in enumerate(keys)}
    cg.save(state, tmp_path / "w.npz")
    assert plain(cg.load(tmp_path / "w.npz")) == plain(state)


def test_a_version_1_file_still_opens():
    saved = cg.load(VERSION_1)
    model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 1, bias=False))
    model.load_state_dict(saved.pop("model"))
    assert model(cg.datasets.xor()[0])[:, 0].tolist() == [0, 1, 1, 0]
    assert saved == {"epoch": 3, "betas": (0.9, 0.999), "notes": ["größe", None, True]}


def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "w.npz"
    expected, refused = plain(cg.load(VERSION_1)), 0
    for at in range(0, len(whole), 13):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert plain(cg.load(path)) == expected
            except ValueError as error:
                assert "w.npz: it is damaged" in str(error)
                refused += 1
    assert refused > len(whole) / 13


def test_other_files_are_refused(tmp_path):
    path = tmp_path / "w.npz"
    path.write_bytes(pickle.dumps({"weight": 1}))
    with pytest.raises(ValueError, match=r"not written by cg\.save"):
        cg.load(path)
    header = json.dumps({"version": 1, "contents": {"dict": [["w", {"array": "w"}]]}})
    np.savez(path, __chalkgrad__=header, w=np.array([{}]))
    with pytest.raises(ValueError, match="allow_pickle=False"):
        cg.load(path)
    np.savez(path, __chalkgrad__=json.dumps({"version": 2}))
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        cg.load(path)
    with pytest.raises(FileNotFoundError):
        cg.load(tmp_path / "missing.npz")


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_save_leaves_the_old_file(failure, tmp_path, monkeypatch):
    path = tmp_path / "w.npz"
    cg.save({"w": cg.ones(2)}, path)

    def fail(entry, *args, **kwargs):
        entry.write(b"half")
        raise failure

    monkeypatch.setattr(saving, "write_array", fail)
    with pytest.raises(failure):
        cg.save({"w": cg.zeros(2)}, path)
    assert cg.load(path)["w"].tolist() == [1, 1]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("wrong", [nn.Linear(1, 1), {"model": nn.Linear(1, 1)}])
def test_a_whole_model_is_refused(wrong, tmp_path):
    with pytest.raises(TypeError, match=r"state_dict\(\)"):
        cg.save(wrong, tmp_path / "w.npz")
    assert not list(tmp_path.iterdir())


def test_load_takes_pytorchs_usual_arguments(tmp_path):
    cg.save({"epoch": 3}, tmp_path / "a.pt")
    assert cg.load(tmp_path / "a.pt", map_location="cpu", weights_only=True) == {"epoch": 3}
    with pytest.raises(ValueError, match="only on the CPU"):
        cg.load(tmp_path / "a.pt", "cuda")

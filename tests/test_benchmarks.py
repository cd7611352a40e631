import subprocess
import sys

from sklspk.datasets import load_manifest, make_speakers


def test_protocols_are_built_from_a_librispeech_folder(root, tmp_path, speech_folder):
    corpus = make_speakers(4, 8, n_sessions=2, duration=8)
    for row, audio in enumerate(corpus.data):
        (chapter := tmp_path / "libri/dev" / audio.session).mkdir(parents=True, exist_ok=True)
        audio.write(chapter / f"{audio.session.replace('/', '-')}-{row}.flac")
    folders = tmp_path / "libri", speech_folder, speech_folder, tmp_path / "out"
    subprocess.run([sys.executable, root / "benchmarks/build_protocols.py", *folders], check=True)
    roles = dict(iter(load_manifest(tmp_path / "out/verify.csv").frame.groupby("role")))
    assert set(roles["background"]["speaker"]).isdisjoint(roles["enroll"]["speaker"])
    assert set(roles["enroll"]["session"]).isdisjoint(roles["test"]["session"])
    files = (
        load_manifest(tmp_path / "out/identify-short.csv").frame.groupby("role")["path"].agg(set)
    )
    assert files["train"].isdisjoint(files["test"])

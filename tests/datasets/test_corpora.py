import numpy as np
import pytest

from sklspk.datasets import load_folder, load_manifest, make_speakers


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_folder_layouts(tmp_path):
    touch(tmp_path, "007/day1/a.wav", "007/day1/b.FLAC", "李/day1/a.wav", "ann/x.wav", "ann/y.wav")
    touch(tmp_path, "ann/._x.wav", "ann/notes.txt", ".trash/z/z.wav", "README")
    (tmp_path / "ann/loop").symlink_to(tmp_path)
    corpus = load_folder(tmp_path)
    assert corpus.target.tolist() == ["007", "007", "ann", "ann", "李"]
    assert len(set(corpus.sessions)) == 4
    assert [audio.session for audio in corpus.data] == corpus.sessions.tolist()


def test_folder_mistakes(tmp_path):
    with pytest.raises(ValueError, match="no audio files"):
        load_folder(tmp_path)
    touch(tmp_path, "loose.wav")
    with pytest.raises(ValueError, match=r"loose\.wav is in no speaker's folder"):
        load_folder(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "path,speaker,start,end,note\na/1.wav,007,0.5,1.5,x\nb.wav,NA,,,\n",
        "\ufeffPath;Speaker;Start;End;note\r\na\\1.wav;007;0,5;1,5;x\r\n;;;;\r\n\r\nb.wav;NA\r\n",
        'Title\n\nFILE\tspk id\tstart\tend\tnote\t\n"a/1.wav"\t 007 \t.5\t1.5\tx\t\nb.wav\tNA\n',
    ],
)
def test_manifests_as_people_save_them(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    corpus = load_manifest(tmp_path / "m.csv")
    assert corpus.target.tolist() == ["007", "NA"]
    assert list(map(str, corpus.data)) == [
        f"{tmp_path}/a/1.wav, 0.5 s to 1.5 s",
        f"{tmp_path}/b.wav",
    ]
    assert corpus.frame["note"].tolist() == ["x", ""]


def test_manifest_channels_and_sessions(tmp_path):
    (tmp_path / "m.csv").write_text("path,speaker,session,channel\nc.wav,x,1,A\nc.wav,y,1,1\n")
    corpus = load_manifest(tmp_path / "m.csv")
    assert [str(audio)[-9:] for audio in corpus.data] == ["channel 0", "channel 1"]
    assert len(set(corpus.sessions)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,who\na.wav,x\n", "path and speaker"),
        ("path,speaker\na.wav,x\nb.wav,\n", "line 3: speaker is empty"),
        ("path,speaker\na,b.wav,x\n", "line 2: more cells"),
        ("path,speaker,end\na.wav,x,1:30\n", "line 2: end is '1:30'"),
        ("path,speaker,start,end\na.wav,x,2,1\n", "line 2: the segment is empty"),
        ('path,speaker\n"a.wav,x\nb.wav,y\n', "quotation"),
        ("path,speaker\n", "no rows"),
    ],
)
def test_manifest_mistakes(tmp_path, text, message):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_manifest(tmp_path / "m.csv")


def test_synthetic_speakers_are_seeded_and_have_their_pitch():
    first, again, other = (make_speakers(4, 2, random_state=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.data[3].samples, again.data[3].samples)
    assert not np.allclose(first.data[3].samples, other.data[3].samples)
    for audio, f0 in zip(first.data, first.frame["f0"], strict=True):
        frames = audio.samples.reshape(-1, 640) * np.hanning(640)
        cepstra = np.fft.irfft(np.log(np.abs(np.fft.rfft(frames[frames.std(1) > frames.std()]))))
        assert np.median(16000 / (45 + cepstra[:, 45:250].argmax(1))) == pytest.approx(f0, rel=0.25)

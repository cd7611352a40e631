import pytest

from sklspk.datasets import load_kaldi


def load(folder, source, segments="u r 1.5 -1\n", speakers="u 007\n"):
    for name, text in {
        "wav.scp": f"\nr {source}\n",
        "segments": segments,
        "utt2spk": speakers,
    }.items():
        (folder / name).write_text(text)
    return load_kaldi(folder, root="/data")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("my file.wav", "/data/my file.wav, 1.5 s to end"),
        ("/kaldi/tools/sph2pipe -f wav -p -c 2 /a.sph |", "/a.sph, 1.5 s to end, channel 1"),
        ("flac -c -d -s 'a b.flac' |", "/data/a b.flac, 1.5 s to end"),
        ("sox a.sph -t wav -b 16 - remix 1|", "/data/a.sph, 1.5 s to end, channel 0"),
        ("ffmpeg -v 8 -i a.m4a -f wav -acodec pcm_s16le - |", "/data/a.m4a, 1.5 s to end"),
    ],
)
def test_plain_decoding_is_understood(tmp_path, source, expected):
    corpus = load(tmp_path, source)
    assert (str(corpus.data[0]), corpus.target[0], corpus.frame["id"][0]) == (expected, "007", "u")


@pytest.mark.parametrize(
    "source",
    [
        "sox a.wav -t wav - speed 0.9 |",
        "sph2pipe -f wav -t 0:5 a.sph |",
        "flac -cds a.flac | sox - -t wav - |",
        "ffmpeg -ss 5 -i a.m4a -f wav - |",
        "touch marker |",
        "wav.ark:123",
    ],
)
def test_anything_else_is_refused_by_line(tmp_path, source):
    with pytest.raises(ValueError, match=r"wav\.scp, line 2"):
        load(tmp_path, source)


def test_no_utterance_is_dropped(tmp_path):
    with pytest.raises(ValueError, match="'v' has no audio"):
        load(tmp_path, "a.wav", speakers="u a\nv b\n")
    with pytest.raises(ValueError, match="line 2: 'v' is not in utt2spk"):
        load(tmp_path, "a.wav", segments="u r 0 1\nv r 1 2\n")

import pytest

from sklspk.datasets import load_trials


@pytest.mark.parametrize(
    "text",
    [
        "1 007 x/a\n0 007 NA\n",
        "007 x/a target\r\n\r\n007  NA nontarget\r\n",
        "modelid\tsegmentid\tside\ttargettype\n007\tx/a\ta\ttarget\n007\tNA\ta\tnontarget\n",
        "007,x/a,A,target\n007,NA,A,nontarget\n",
        "\ufeffMy trials\nEnroll;Test;Label\n007;x\\a;TRUE\n;;\n007;NA;FALSE\n",
        "label enroll test\n1 007 x/a\n0 007 NA\n",
    ],
)
def test_formats(tmp_path, text):
    (tmp_path / "trials").write_bytes(text.encode())
    table = load_trials(tmp_path / "trials")[["enroll", "test", "target"]]
    assert table.to_numpy().tolist() == [["007", "x/a", True], ["007", "NA", False]]


def test_two_sides_of_a_call_are_different_tests(tmp_path):
    (tmp_path / "trials").write_text("m,call,A,target\nm,call,B,nontarget\n")
    assert load_trials(tmp_path / "trials")["test"].tolist() == ["call:a", "call:b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a b target\na c maybe\n", "line 2: 'maybe'"), ("1 a\n0 a b\n", "line 1"), ("", "no trials")],
)
def test_mistakes(tmp_path, text, message):
    (tmp_path / "trials").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_trials(tmp_path / "trials")

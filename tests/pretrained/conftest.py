import onnxruntime
import pytest

from sklspk.pretrained import forget_vectors


@pytest.fixture
def runs(monkeypatch):
    """The session and the features of each run of a network, from an empty memory."""
    seen, run = [], onnxruntime.InferenceSession.run

    def spy(session, outputs, feed):
        seen.append((session, next(iter(feed.values()))[0]))
        return run(session, outputs, feed)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", spy)
    forget_vectors()
    return seen

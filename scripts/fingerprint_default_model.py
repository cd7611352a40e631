"""Makes sklspk/pretrained/default_fingerprint.npy: the default model's vector for the probe.

The probe is a synthetic sound, and nobody's voice. The shipped numbers come from an export of the
weights of 3D-Speaker's speech_campplus_sv_zh_en_16k-common_advanced (Apache-2.0).
"""

import argparse
from pathlib import Path

import numpy as np

from sklspk import OnnxEmbedder
from sklspk.datasets import make_speakers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", nargs="?", help="a file with those weights; by default the hub's")
embedder = OnnxEmbedder(parser.parse_args().model).fit(make_speakers(2, 3).data)
path = Path(__file__).parents[1] / "sklspk/pretrained/default_fingerprint.npy"
np.save(path, embedder.fingerprint_)
print(f"Wrote {len(embedder.fingerprint_)} numbers to {path}")

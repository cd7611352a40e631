"""The base classes that built-in stages and plugins share."""

from sklspk.base._audio_stages import BaseAudioTransformer, BaseCorruptor
from sklspk.base._featurizer import BaseFeaturizer
from sklspk.base._recognizer import BaseRecognizer, BaseSpeakerModel
from sklspk.base._stage import BaseStage

__all__ = [
    "BaseAudioTransformer",
    "BaseCorruptor",
    "BaseFeaturizer",
    "BaseRecognizer",
    "BaseSpeakerModel",
    "BaseStage",
]

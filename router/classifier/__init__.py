"""The local intent classifier: trained from the contracts' examples in seconds, asked in microseconds."""

from router.classifier.cache import TrainingError, load_classifier
from router.classifier.labels import HUMAN, OUT_OF_SCOPE, Role, TrainingSet
from router.classifier.model import Classifier, Guess
from router.classifier.similarity import collisions

__all__ = [
    "HUMAN",
    "OUT_OF_SCOPE",
    "Classifier",
    "Guess",
    "Role",
    "TrainingError",
    "TrainingSet",
    "collisions",
    "load_classifier",
]

"""The local intent classifier: trained from the contracts' examples in seconds, asked in microseconds."""

from router.coordinator.classifier.cache import TrainingError, load_classifier
from router.coordinator.classifier.labels import HUMAN, OUT_OF_SCOPE, Examples
from router.coordinator.classifier.model import Classifier, Guess
from router.coordinator.classifier.similarity import collisions

__all__ = ["HUMAN", "OUT_OF_SCOPE", "Classifier", "Examples", "Guess", "TrainingError", "collisions", "load_classifier"]

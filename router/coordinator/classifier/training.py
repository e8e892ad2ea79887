"""Training, run as a child process: examples as JSON on stdin, the model to the file named."""

import json
import sys

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from router.coordinator.classifier.features import terms, tokens

if __name__ == "__main__":
    rows = [(label, text) for label, texts in json.load(sys.stdin).items() for text in texts]
    tfidf = TfidfVectorizer(analyzer=lambda text: terms(tokens(text)))
    matrix = tfidf.fit_transform(text for _, text in rows)
    labels = sorted({label for label, _ in rows})
    fits = [LinearSVC(class_weight="balanced").fit(matrix, [own == label for own, _ in rows]) for label in labels]
    with open(sys.argv[1], "wb") as file:  # noqa: PTH123
        np.savez(
            file,
            labels=labels,
            terms=tfidf.get_feature_names_out().astype(str),
            idf=tfidf.idf_,
            weights=np.vstack([fit.coef_ for fit in fits]).T,
            bias=np.hstack([fit.intercept_ for fit in fits]),
        )

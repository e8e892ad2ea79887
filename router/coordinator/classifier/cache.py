"""Loading a classifier from its cache file, training it first if need be."""

import asyncio
import hashlib
import json
import sys
import uuid
from pathlib import Path

from router.coordinator.classifier.labels import HUMAN, OUT_OF_SCOPE, Examples, built_in
from router.coordinator.classifier.model import Classifier


async def load_classifier(examples: Examples, cache_dir: Path) -> Classifier:
    merged = {label: list(texts) for label, texts in examples.items()}
    for label in (HUMAN, OUT_OF_SCOPE):
        merged[label] = merged.get(label, []) + built_in(label)
    payload = json.dumps(merged, sort_keys=True).encode()
    path = cache_dir / f"classifier-{hashlib.sha256(payload).hexdigest()[:24]}.npz"
    if not path.exists():
        await asyncio.to_thread(cache_dir.mkdir, parents=True, exist_ok=True)
        partial = cache_dir / f"{uuid.uuid4().hex}.tmp"
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-m", f"{__package__}.training", partial, stdin=asyncio.subprocess.PIPE
        )
        await child.communicate(payload)
        partial.replace(path)
    return await asyncio.to_thread(Classifier, path)

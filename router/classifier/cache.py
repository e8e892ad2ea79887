"""Loading a classifier from its cache file, training it first in a child process if need be."""

import asyncio
import hashlib
import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import anyio

from router.classifier.labels import HUMAN, OUT_OF_SCOPE, TrainingSet, read_lines, role_examples
from router.classifier.model import Classifier
from router.classifier.parameters import FORMAT, Parameters
from router.language.lexicon import current_vocabulary, entries

KEPT_FILES = 4
_ABANDONED_AFTER_SECONDS = 3600


class TrainingError(RuntimeError):
    """The training process failed. The message ends with what it last wrote."""


async def load_classifier(examples: TrainingSet, cache_dir: Path) -> Classifier:
    """The classifier for these examples. Processes may share `cache_dir`; at worst each trains the same model."""
    listed = {label: list(texts) for label, texts in examples.items()}
    payload = json.dumps([listed, current_vocabulary()], sort_keys=True).encode()
    path = cache_dir / f"classifier-{await asyncio.to_thread(_digest, payload)}.npz"
    if cached := await asyncio.to_thread(_read_cached, path):
        return cached
    partial = _new_partial(cache_dir)
    try:
        await _train_in_child(payload, partial)
        return await asyncio.to_thread(_publish, partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _digest(payload: bytes) -> str:
    built_in = [read_lines(HUMAN), read_lines(OUT_OF_SCOPE), role_examples()]
    return hashlib.sha256(json.dumps([FORMAT, built_in, entries("classifier")]).encode() + payload).hexdigest()[:24]


def _read_cached(path: Path) -> Classifier | None:
    try:
        classifier = Classifier(Parameters.read(path))
    except Exception:  # Missing or damaged. What a damaged archive raises depends on which byte went wrong.
        return None
    with suppress(OSError):  # A read-only cache still serves.
        os.utime(path)
    return classifier


def _new_partial(cache_dir: Path) -> Path:
    cache_dir.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(prefix="classifier-", suffix=".partial", dir=cache_dir)
    os.close(descriptor)
    return Path(name)


async def _train_in_child(payload: bytes, path: Path) -> None:
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",  # The working directory is a shop's workspace, whose files must not shadow any module.
        "-c",
        f"from {__package__}.training import main; main()",
        path,
        stdin=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    try:
        _, errors = await child.communicate(payload)
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                child.kill()
            with anyio.CancelScope(shield=True):
                await child.wait()
    if child.returncode:
        raise TrainingError(f"Training exited with {child.returncode}: {errors.decode(errors='replace')[-500:]}")


def _publish(partial: Path, path: Path) -> Classifier:
    classifier = Classifier(Parameters.read(partial))
    partial.replace(path)
    with suppress(FileNotFoundError):  # Another process is pruning too.
        _prune(path.parent)
    return classifier


def _prune(cache_dir: Path) -> None:
    newest_first = sorted(cache_dir.glob("classifier-*.npz"), key=lambda file: file.stat().st_mtime, reverse=True)
    for file in newest_first[KEPT_FILES:]:
        file.unlink()
    for file in cache_dir.glob("classifier-*.partial"):
        if time.time() - file.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
            file.unlink()

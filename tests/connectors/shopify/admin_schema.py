"""Shopify's official Admin schema. It is not ours to commit, so it is taken from Shopify's own npm package, once."""

import gzip
import hashlib
import json
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from graphql import build_client_schema

from agents.connectors.shopify.queries import VERSION

PACKAGE = "@shopify/dev-mcp@1.16.0"
MEMBER = f"package/dist/data/admin_{VERSION}.json.gz"
SHA256 = "5bcde995c89c59acdb2ee494378d96f45ce7378a16ec829a74b71d696a08ef19"
CACHED = Path(__file__).parents[3] / ".shopify_cache" / Path(MEMBER).name


@cache
def admin_schema():
    if not CACHED.exists():
        fetch()
    packed = CACHED.read_bytes()
    if hashlib.sha256(packed).hexdigest() != SHA256:
        raise RuntimeError(f"{CACHED} is not the schema of {PACKAGE}. Delete it, and it is fetched again.")
    return build_client_schema(json.loads(gzip.decompress(packed))["data"], assume_valid=True)


def fetch():
    advice = f"Shopify's schema could not be fetched. Put {MEMBER} of the npm package {PACKAGE} at {CACHED}."
    if not shutil.which("npm"):
        raise RuntimeError(f"npm is not installed. {advice}")
    CACHED.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHED.parent) as folder:
        command = ["npm", "pack", PACKAGE, "--ignore-scripts", "--prefer-offline", "--loglevel=error"]
        packing = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
        if packing.returncode:
            raise RuntimeError(f"{advice}\n{packing.stderr}")
        whole = Path(folder, CACHED.name)
        with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
            whole.write_bytes(archive.extractfile(MEMBER).read())
        whole.replace(CACHED)  # in one step, since another test worker may be reading it

"""The connector for Shopify's Admin GraphQL API."""

import os
from collections.abc import Mapping

from fastapi import FastAPI

from ..app import build_app
from .admin import Admin
from .connector import Shopify


def create_app(environment: Mapping[str, str] = os.environ) -> FastAPI:
    return build_app(Shopify(Admin.from_environment(environment)), environment)

"""Calling Shopify's Admin API: its tokens, its throttling by cost, its pages, and errors that come as HTTP 200."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, Self

from yarl import URL

from ...shop.domain.refusals import Code, Refusal
from ...shop.settings import SettingsError, required
from ..client import ATTEMPTS, LONGEST_WAIT_SECONDS, Client, Reply, UnknownOutcome
from .queries import VERSION

Node = dict[str, Any]

MAX_PAGES = 40
_RENEW_EARLY_SECONDS = 60


class Admin:
    """It takes either a lasting access token, or an app's id and secret, from which it gets tokens that expire."""

    def __init__(self, url: str, token: str = "", app: tuple[str, str] | None = None) -> None:
        self._client, self._token, self._app = Client(url), token, app
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        meaning = "the store's address, such as https://NAME.myshopify.com"
        given = required(environment, "SHOPIFY_URL", meaning)
        try:
            url = URL(given if "://" in given else f"https://{given}").origin()
        except ValueError:
            raise SettingsError(f"Set SHOPIFY_URL to {meaning}.") from None
        if url.scheme != "https" and url.host not in ("127.0.0.1", "localhost", "::1"):
            raise SettingsError("SHOPIFY_URL must begin with https://, since the store's credential is sent to it.")
        if token := environment.get("SHOPIFY_ACCESS_TOKEN", "").strip():
            return cls(str(url), token)
        client_id = required(environment, "SHOPIFY_CLIENT_ID", "the app's client id, or set SHOPIFY_ACCESS_TOKEN")
        return cls(str(url), app=(client_id, required(environment, "SHOPIFY_CLIENT_SECRET", "the app's client secret")))

    async def query(self, document: str, **variables: Any) -> Node:
        return await self._execute(document, variables, changes=False)

    async def mutate(self, document: str, **variables: Any) -> Node:
        """Return the mutation's payload. A `Refusal` promises that nothing was changed."""
        [payload] = (await self._execute(document, variables, changes=True)).values()
        errors = payload["userErrors"]
        if not errors:
            return dict(payload)
        codes, text = {error.get("code") for error in errors}, _text(errors)
        if codes & {"INTERNAL_ERROR", "NOTIFICATION_FAILED"}:
            raise UnknownOutcome(text)
        if codes & {"NO_REFUND_PERMISSION", "MISSING_PERMISSION"}:
            raise Refusal(Code.shop_credential, text)
        raise Refusal(Code.unsupported, text)  # which hands the request to the shop's staff

    async def nodes(
        self, document: str, path: str, *, start: Node | None = None, most: int | None = None, **variables: Any
    ) -> list[Node]:
        """Follow the cursors of the connection at the dotted `path`. `start` is its first page, if that is at hand."""
        found: list[Node] = []
        page: Any = start
        after = None
        for _ in range(MAX_PAGES):
            if page is None:
                page = await self.query(document, after=after, **variables)
                for name in path.split("."):
                    page = page and page[name]
                if not page:
                    return found
            found += page["nodes"]
            if not page["pageInfo"]["hasNextPage"] or (most is not None and len(found) >= most):
                return found[:most]
            page, after = None, page["pageInfo"]["endCursor"]
        raise Refusal(Code.unsupported, f"Shopify has over {MAX_PAGES} pages of {path}.")

    async def close(self) -> None:
        await self._client.close()

    async def _execute(self, document: str, variables: Node, *, changes: bool) -> Node:
        for attempt in range(1, ATTEMPTS + 1):
            reply = await self._post({"query": document, "variables": variables}, changes)
            body = reply.body if isinstance(reply.body, dict) else {}
            errors = body.get("errors") or []
            if reply.status != 200:
                code = Code.shop_credential if reply.status in (401, 403) else Code.shop_unavailable
                raise Refusal(code, f"{_text(errors)} (HTTP {reply.status})")
            if body.get("data") and not errors:
                return dict(body["data"])
            if body.get("data") or _codes(errors) != {"THROTTLED"}:
                raise _failure(body, changes)
            wait = _seconds_until_affordable(body)
            if wait > LONGEST_WAIT_SECONDS or attempt == ATTEMPTS:
                break
            await asyncio.sleep(wait)
        raise Refusal(Code.shop_unavailable, "Shopify is throttling this app's queries.")

    async def _post(self, request: Node, changes: bool) -> Reply:
        async def send(token: str) -> Reply:
            path, headers = f"/admin/api/{VERSION}/graphql.json", {"X-Shopify-Access-Token": token}
            return await self._client.request("POST", path, changes=changes, json=request, headers=headers)

        token = await self._current_token()
        reply = await send(token)
        return await send(await self._current_token(refused=token)) if reply.status == 401 and self._app else reply

    async def _current_token(self, refused: str | None = None) -> str:
        async with self._renewing:
            if self._app and (self._token == refused or time.time() >= self._renew_at):
                form = {"grant_type": "client_credentials", "client_id": self._app[0], "client_secret": self._app[1]}
                reply = await self._client.request("POST", "/admin/oauth/access_token", changes=False, data=form)
                body = reply.body if isinstance(reply.body, dict) else {}
                if reply.status != 200 or "access_token" not in body:
                    cause = body.get("error_description") or body.get("error") or f"HTTP {reply.status}"
                    detail = f"Shopify gave no token for SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET: {cause}"
                    raise Refusal(Code.shop_credential, detail)
                self._token = body["access_token"]
                self._renew_at = time.time() + float(body.get("expires_in", "inf")) - _RENEW_EARLY_SECONDS
            return self._token


def _failure(body: Node, changes: bool) -> Exception:
    """An error below a mutation's own field, or inside Shopify, may have come after the change was made."""
    errors = body.get("errors") or []
    codes, text = _codes(errors), _text(errors)
    if codes == {"ACCESS_DENIED"} and not (changes and any(len(error.get("path", ())) > 1 for error in errors)):
        return Refusal(Code.shop_credential, text)
    never_ran = bool(codes) and "data" not in body and "INTERNAL_SERVER_ERROR" not in codes
    return UnknownOutcome(text) if changes and not never_ran else Refusal(Code.shop_unavailable, text)


def _codes(errors: list[Node] | str) -> set[str | None]:
    return {error.get("extensions", {}).get("code") for error in errors} if isinstance(errors, list) else set()


def _text(errors: list[Node] | str) -> str:
    said = "; ".join(error["message"] for error in errors) if isinstance(errors, list) else str(errors)
    return f"Shopify said: {said[:500]}" if said else "Shopify's answer could not be read. Check SHOPIFY_URL."


def _seconds_until_affordable(body: Node) -> float:
    try:
        cost = body["extensions"]["cost"]
        bucket = cost["throttleStatus"]
        return max(0.0, float((cost["requestedQueryCost"] - bucket["currentlyAvailable"]) / bucket["restoreRate"]))
    except (KeyError, ZeroDivisionError):
        return 1.0

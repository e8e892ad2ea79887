"""A customer in one conversation, over the HTTP API."""

import json
from functools import cached_property

import httpx


class Customer:
    def __init__(self, url, token):
        # Plain HTTP on loopback: `verify=False` only skips loading certificates for each client.
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=60, verify=False)

    @cached_property
    def conversation(self):
        return self.http.post("/v1/conversations").raise_for_status().json()["id"]

    def post(self, text, wait=0, key=None):
        path, headers = f"/v1/conversations/{self.conversation}/turns", {"Idempotency-Key": key} if key else {}
        return self.http.post(path, json={"text": text}, params={"wait": wait} if wait else {}, headers=headers)

    def say(self, *texts):
        """The last one's finished turn."""
        return [finished(self.post(text, wait=45)) for text in texts][-1]

    def wait(self, turn):
        return finished(self.http.get(f"/v1/turns/{turn['id']}", params={"wait": 45}))

    def confirm(self, proposal):
        return finished(self.http.post(f"/v1/proposals/{proposal['id']}/confirm", params={"wait": 45}))

    def reject(self, proposal):
        return finished(self.http.post(f"/v1/proposals/{proposal['id']}/reject", params={"wait": 45}))

    def post_form(self, form, values, wait=0, key=None):
        path = f"/v1/conversations/{self.conversation}/forms/{form['id']}"
        headers = {"Idempotency-Key": key} if key else {}
        return self.http.post(path, json={"values": values}, params={"wait": wait}, headers=headers)

    def submit(self, turn, values=None):
        """Answers the turn's form. A field that is left out keeps its value."""
        assert turn["form"], turn["reply"]
        return finished(self.post_form(turn["form"], values or {}, wait=45))

    def edit(self, proposal):
        return finished(self.http.post(f"/v1/proposals/{proposal['id']}/edit", params={"wait": 45}))

    def history(self, **query):
        return self.http.get(f"/v1/conversations/{self.conversation}", params=query).raise_for_status().json()

    def events(self, path, after=None):
        """Yields (id, event) until the stream ends."""
        with self.http.stream("GET", path, headers={} if after is None else {"Last-Event-ID": str(after)}) as stream:
            event_id = None
            for line in stream.raise_for_status().iter_lines():
                if line.startswith("id: "):
                    event_id = int(line[4:])
                elif line.startswith("data: "):
                    yield event_id, json.loads(line[6:])
                    event_id = None


def finished(response):
    assert response.status_code == 200, response.text
    turn = response.json()
    assert turn["status"] == "done" and turn["reply"], turn
    return turn


def proposed(turn):
    """The turn's one proposal."""
    assert len(turn["proposals"]) == 1, turn["reply"]
    return turn["proposals"][0]

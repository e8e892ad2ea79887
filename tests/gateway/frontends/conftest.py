import pytest

from tests.support.desk import eventually


@pytest.fixture
def staff(desk):
    """An operator, who leaves no ticket open."""
    operator = Staff(desk.customer("operator-1", roles=["operator"]).http)
    yield operator
    for conversation in operator.claimed:
        operator.post(conversation, "close")
    operator.http.put("/v1/operator/presence", json={"on_duty": False}).raise_for_status()


class Staff:
    def __init__(self, http):
        self.http, self.claimed = http, []

    def post(self, conversation, action, **body):
        self.http.post(f"/v1/operator/conversations/{conversation}/{action}", json=body or None).raise_for_status()

    def claim(self, conversation):
        self.post(conversation, "claim")
        self.claimed.append(conversation)

    def answer(self, conversation, heard, text):
        eventually(lambda: heard in self.http.get(f"/v1/operator/conversations/{conversation}").text)
        self.post(conversation, "messages", text=text)

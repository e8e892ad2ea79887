"""Photos over the API: who sees them, their limits, their ticket and their erasure."""

import base64
import random
import socket
from io import BytesIO
from uuid import uuid4

import nats
import pytest
from PIL import Image

from tests.support.customer import proposed
from tests.support.photos import picture


def path(customer):
    return f"/v1/conversations/{customer.conversation}/photos"


def send(customer, data):
    return customer.http.post(path(customer), content=data)


def listed(http, conversation):
    return http.get(f"/v1/conversations/{conversation}/photos").json()["photos"]


@pytest.fixture
def someone(desk):
    return desk.customer(uuid4().hex)


@pytest.fixture
def operator(desk):
    return desk.customer("operator-1", roles=["operator"]).http


def test_only_its_owner_and_staff_see_a_photo(desk, someone, operator):
    photo = send(someone, picture()).json()
    assert send(someone, picture()).json() == photo
    assert listed(someone.http, someone.conversation) == [photo]
    address = f"{path(someone)}/{photo['id']}"
    own = someone.http.get(address)
    assert (own.headers["content-type"], len(own.content)) == ("image/jpeg", photo["size"])
    assert operator.get(address.replace("/v1/", "/v1/operator/")).content == own.content

    other = desk.customer("customer-2")
    tries = [
        other.http.get(address),
        other.http.get(path(someone)),
        other.http.get(f"{path(other)}/{photo['id']}"),
        other.http.delete(address),
        other.http.post(path(someone), content=picture()),
    ]
    assert {answer.status_code for answer in tries} == {404}


def test_each_limit_names_itself(desk, someone):
    def refused(data, customer=someone):
        answer = send(customer, data)
        return answer.status_code, answer.json()["code"]

    large = bytes(10 * 2**20 + 1)
    assert refused(large) == refused(iter([large])) == (413, "photo_too_large")
    ids = [send(someone, picture((10 + n, 10))).json()["id"] for n in range(10)]
    assert refused(picture()) == (409, "too_many_photos")
    someone.http.delete(f"{path(someone)}/{ids[0]}").raise_for_status()
    assert {refused(b"words") for _ in range(20)} == {(415, "not_a_photo")}
    assert refused(picture()) == (429, "too_many_photos")


def test_a_claim_gets_a_ticket_only_once_it_has_a_photo(writable_desk, operator):
    customer = writable_desk.customer()
    staff_path = f"/v1/operator/conversations/{customer.conversation}"
    assert "photo" not in proposed(customer.say("The mug in SO-10089 is missing"))["text"]
    claim = proposed(customer.say("sorry, I mean it's cracked"))
    assert "photo" in claim["text"]
    customer.confirm(claim)
    assert operator.get(f"{staff_path}/ticket").json()["ticket"] is None

    photo = send(customer, picture()).json()
    dossier = operator.get(f"{staff_path}/ticket").json()
    assert dossier["ticket"]["causes"] == [{"reason": "photos", "proposal_id": claim["id"]}]
    assert dossier["photos"] == [photo]
    operator.post(f"{staff_path}/close").raise_for_status()


async def test_erasure_takes_the_bytes_out_of_nats(desk, someone):
    bystander = desk.customer(uuid4().hex)
    theirs = send(bystander, picture()).json()
    async with await nats.connect(desk.environment["SWITCHDESK_NATS_URL"]) as client:

        async def held():
            return (await client.jetstream().stream_info("OBJ_sd_photos")).state.bytes

        someone.http.delete("/v1/memory").raise_for_status()  # which also finishes other tests' erasures
        before = await held()
        first, _ = (send(someone, picture(colour=colour)).json() for colour in ("red", "green"))
        both = await held()
        someone.http.delete(f"{path(someone)}/{first['id']}").raise_for_status()
        assert before < await held() < both - first["size"]
        someone.http.delete("/v1/memory").raise_for_status()
        assert await held() == before
    assert bystander.http.get(f"{path(bystander)}/{theirs['id']}").status_code == 200


def complete(customer, history, *urls, text=""):
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    history.append({"role": "user", "content": [{"type": "text", "text": text}, *images]})
    body = {"model": "switchdesk", "messages": history}
    answer = customer.http.post("/v1/chat/completions", json=body).raise_for_status().json()
    history.append(answer["choices"][0]["message"])
    return history[-1]["content"], answer["switchdesk"]


def data_url(data):
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def test_the_openai_route_keeps_an_image_and_fetches_no_address(someone):
    Image.frombytes("RGB", (800, 800), random.Random(1).randbytes(3 * 800 * 800)).save(noise := BytesIO(), "PNG")
    history = []
    reply, turn = complete(someone, history, data_url(noise.getvalue()))  # more than a history's text may have
    assert "saved your photo" in reply and turn is None
    with socket.create_server(("127.0.0.1", 0)) as server:
        link = f"http://127.0.0.1:{server.getsockname()[1]}/a.jpg"
        reply, turn = complete(someone, history, link, data_url(b"words"), data_url(picture()), text="hello")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert all(words in reply for words in ("don't open links", "couldn't read", "saved your photo", "I can help"))
    reply, last = complete(someone, history, data_url(picture((30, 30))))
    assert "saved your photo" in reply and last is None
    assert [photo["width"] for photo in listed(someone.http, turn["conversation_id"])] == [800, 80, 30]


@pytest.mark.parametrize("words", [[], [{"type": "text", "text": "hello"}]])
def test_ag_ui_keeps_an_image(someone, words):
    sources = [
        {"type": "data", "mimeType": "image/jpeg", "value": base64.b64encode(picture()).decode()},
        {"type": "url", "value": "https://photos.invalid/a.jpg"},
    ]
    message = {"id": "1", "role": "user", "content": words + [{"type": "image", "source": each} for each in sources]}
    events = someone.http.post("/v1/ag-ui", json={"threadId": "t", "runId": "r", "messages": [message]}).text
    assert all(said in events for said in ("saved your photo", "don't open links", "RUN_FINISHED"))
    assert ("I can help" in events) == bool(words)
    [conversation] = someone.http.get("/v1/conversations").json()["conversations"]
    assert len(listed(someone.http, conversation["id"])) == 1

import pytest

from router.errors import Refusal, ResultMismatch

ROWS = {"things": {"from": "data", "fields": ["id"]}}


@pytest.mark.parametrize(
    ("returns", "body", "kept"),
    [
        (["points"], {"points": 0, "phone": "555"}, {"points": 0}),
        (["account.points"], {"account": {"points": 5}}, {"points": 5}),
        ({"points": "balance"}, {"balance": 5}, {"points": 5}),
        (["points", "tier?"], {"points": None}, {"points": None, "tier": None}),
        (["parcel.number"], {"parcel": None}, {"number": None}),
        (ROWS, {"data": [{"id": 1, "cost": 2}]}, {"things": [{"id": 1}]}),
    ],
)
async def test_only_the_named_fields_go_on(tool, backend, returns, body, kept):
    backend.answers(body)
    assert await tool(returns=returns).read() == kept


@pytest.mark.parametrize(
    ("returns", "body", "field"),
    [
        (["points"], {"balance": 5}, "points"),
        (["points"], None, "points"),
        (["points"], [5], "points"),
        (ROWS, {"data": [{"id": 1}, {"key": 2}]}, "id"),
        (ROWS, {"data": {"id": 1}}, "data"),
    ],
)
async def test_a_renamed_field_is_a_loud_error_that_names_it(tool, backend, returns, body, field):
    backend.answers(body)
    with pytest.raises(ResultMismatch, match=f"`{field}`"):
        await tool(returns=returns).read()


@pytest.mark.parametrize(("owner", "customer"), [("customer-1", "customer-1"), (42, "42")])
async def test_a_customer_gets_their_own_record(tool, backend, owner, customer):
    backend.answers({"id": 1, "buyer": {"id": owner}})
    assert await tool(owner="buyer.id", returns=["id"]).read(customer=customer) == {"id": 1}


@pytest.mark.parametrize("errors", [{}, {"404": "No such thing."}, {"gone": "That never existed."}])
@pytest.mark.parametrize("owner", ["customer-2", "Customer-1", None, ["customer-1"]])
async def test_another_customers_record_is_refused_exactly_like_a_missing_one(tool, backend, errors, owner):
    things, texts = tool(owner="buyer", errors=errors), []
    for body, status in (({"buyer": owner}, 200), ({"code": "gone"}, 404)):
        backend.answers(body, status)
        with pytest.raises(Refusal) as caught:
            await things.read()
        texts.append(caught.value.text)
    assert texts[0] == texts[1]


async def test_other_customers_rows_are_dropped_from_a_list(tool, backend):
    backend.answers({"data": [{"id": 1, "buyer": "customer-2"}, {"id": 2, "buyer": "customer-1"}]})
    assert await tool(owner="data[].buyer", returns=ROWS).read() == {"things": [{"id": 2}]}


@pytest.mark.parametrize(
    ("owner", "body"), [("buyer", {"id": 1}), ("data[].buyer", {"data": [{"id": 1}]}), ("data[].buyer", {"data": {}})]
)
async def test_a_record_without_its_owner_field_is_never_passed_on(tool, backend, owner, body):
    backend.answers(body)
    with pytest.raises(ResultMismatch, match="no owner field"):
        await tool(owner=owner).read()


FIRST = {"number": "orders[0].display_id", "status": "orders[0].status"}


@pytest.mark.parametrize("orders", [[], None])
async def test_a_search_with_no_match_is_not_found(tool, backend, orders):
    backend.answers({"orders": orders})
    with pytest.raises(Refusal) as caught:
        await tool(returns=FIRST, errors={404: "No such order."}).read()
    assert caught.value.text.en == "No such order."


async def test_a_row_that_is_not_there_is_missing_unless_the_contract_expects_that(tool, backend):
    backend.answers({"id": 1, "parcels": []})
    with pytest.raises(ResultMismatch, match=r"parcels\[0\].carrier"):
        await tool(returns=["id", "parcels[0].carrier"]).read()
    assert await tool(returns=["parcels[0].carrier?"]).read() == {"carrier": None}
    reply = [{"when": {"carrier": None}, "en": "Not sent yet."}, "With {carrier}."]
    intents = {"track": {"examples": ["where is it"], "tool": "it", "reply": reply}}
    assert await tool(returns=["parcels[0].carrier"], contract={"intents": intents}).read() == {"carrier": None}


async def test_a_listed_code_in_place_of_a_record_is_a_refusal(tool, backend):
    things = tool(returns=["id"], errors={"locked": "It is locked."})
    backend.answers({"id": 1, "code": "locked"})
    assert await things.read() == {"id": 1}
    backend.answers({"code": "locked"})
    with pytest.raises(Refusal):
        await things.read()

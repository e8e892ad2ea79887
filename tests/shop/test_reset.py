from agents.shop.data import demo
from tests.shop.client import WRITES


def test_reset_undoes_every_kind_of_write_under_a_running_shop(shop):
    demo.reset(shop.database)
    fresh = shop.records()
    for path, body in WRITES.items():
        assert shop.post(path, body, key="the-same-key").status_code == 200
        assert shop.records() != fresh
        demo.reset(shop.database)
        assert shop.records() == fresh

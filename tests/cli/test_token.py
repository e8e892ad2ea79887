import jwt

from tests.support.customer import Customer


def test_the_running_desk_accepts_the_token(switchdesk, desk):
    [token] = switchdesk("token", "customer-2", "--data-dir", desk.data_dir).stdout.splitlines()

    assert "YT5647382910" in Customer(desk.url, token).say("Where is my order SO-20001?")["reply"]


def test_a_secret_in_the_environment_wins_and_roles_are_granted(switchdesk, desk):
    secret = "s" * 32
    flags = ("--role", "operator", "--data-dir", desk.data_dir)
    token = switchdesk("token", "ann", *flags, env={"SWITCHDESK_JWT_SECRET": secret}).stdout.strip()

    claims = jwt.decode(token, secret, ["HS256"], audience="switchdesk")
    assert (claims["sub"], claims["roles"]) == ("ann", ["operator"])


def test_without_a_secret_it_says_where_to_get_one(switchdesk, tmp_path):
    done = switchdesk("token", "customer-1")

    assert (done.returncode, done.stdout) == (1, "")
    assert "switchdesk up" in done.stderr
    assert not list(tmp_path.iterdir())

import socket


def test_piped_lines_are_one_conversation_with_choices_and_confirmation(switchdesk, writable_desk):
    lines = "我的订单 SO-10086 发货了吗\n\nI want to return something\ncancel SO-10088\nyes\n"
    done = switchdesk("chat", "--data-dir", writable_desk.data_dir, stdin=lines)

    assert (done.returncode, done.stderr) == (0, "")
    assert "SF1029384756" in done.stdout
    assert "\n  1. SO-1008" in done.stdout
    assert "Type yes to confirm" in done.stdout
    assert len(writable_desk.refunds("SO-10088")) == 1


def test_a_reply_is_never_read_as_markup(switchdesk, desk):
    lines = "change my default address\n[/bold] [red]5[/red] Elm Street :smile:, Springfield, IL 62701\n"
    done = switchdesk("chat", "--url", desk.url, "--token", desk.token("customer-2"), stdin=lines)

    assert "[/bold] [red]5[/red] Elm Street :smile:" in done.stdout


def test_a_refused_message_does_not_end_the_chat(switchdesk, desk):
    done = switchdesk("chat", "customer-2", "--data-dir", desk.data_dir, stdin="x" * 8001 + "\nwhere is SO-20001\n")

    assert "8000 characters" in done.stderr
    assert "YT5647382910" in done.stdout


def test_a_bad_token_is_explained(switchdesk, desk):
    done = switchdesk("chat", "--url", desk.url, "--token", "nonsense", stdin="hello\n")

    assert done.returncode == 1
    assert "The token was refused" in done.stderr


def test_it_says_when_no_desk_is_running(switchdesk):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        stopped = switchdesk("chat", "--url", f"http://127.0.0.1:{deaf.getsockname()[1]}", "--token", "any")

    for done in (stopped, switchdesk("chat")):
        assert done.returncode == 1
        assert done.stderr.startswith("No desk is running")
        assert "switchdesk up" in done.stderr

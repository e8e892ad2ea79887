import json
from pathlib import Path

from router.up.data_dir import MAX_LOG_BYTES, LogFile


def broken(problem: str) -> bytes:
    line = {"problem": problem, "event": "the contract is broken; its last good version keeps serving"}
    return json.dumps(line).encode() + b"\n"


def test_a_full_log_is_moved_aside_under_its_writer(tmp_path: Path) -> None:
    log = LogFile(tmp_path / "orders.log")
    with log.path.open("ab", buffering=0) as writer:
        for filler in (b"a", b"b"):
            writer.write(filler * (MAX_LOG_BYTES + 1))
            log.trim()
        writer.write(b"later\n")
        log.trim()

    assert log.path.read_bytes() == b"later\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["orders.log", "orders.log.1"]
    assert (tmp_path / "orders.log.1").read_bytes().count(b"b") == MAX_LOG_BYTES + 1


def test_each_new_contract_problem_is_reported_once_and_only_when_whole(tmp_path: Path) -> None:
    path = tmp_path / "orders.log"
    path.write_bytes(broken("from an earlier run"))
    log, line = LogFile(path), broken("orders.yaml:3: unknown key")
    with path.open("ab", buffering=0) as writer:
        writer.write(b'{"event": "serving"}\n' + line[:-10])
        assert log.contract_problems() == []
        writer.write(line[-10:])

    assert log.contract_problems() == ["orders.yaml:3: unknown key"]
    assert log.contract_problems() == []


def test_error_output_is_the_plain_lines_of_the_latest_run(tmp_path: Path) -> None:
    log = LogFile(tmp_path / "desk.log")
    log.path.write_text("An old failure.\n")
    log.begin_run()
    with log.path.open("a") as writer:
        writer.write('{"event": "listening", "timestamp": "2026-01-01T00:00:00Z"}\nCannot use Redis.\n')

    assert log.error_output() == "Cannot use Redis."

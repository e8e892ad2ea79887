import json
import re

from router.cli.schemas import MESSAGES, documents


def test_every_reference_resolves_and_every_message_has_a_subject():
    files = documents()
    document = json.loads(files["asyncapi.json"])
    targets = set(re.findall(r'"\$ref": "(.*?)"', files["asyncapi.json"]))
    for target in targets:
        found, steps = (document, target.split("/")[1:]) if target[0] == "#" else (files, [target[2:]])
        for step in steps:
            assert step in found, target
            found = found[step]
    assert {f"#/components/messages/{name}" for name in MESSAGES} <= targets
    assert document["channels"]["task"]["address"] == "sd.task.{name}.{version}"

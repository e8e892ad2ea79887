"""The pages' words are data: one file for each language, and none of them in a script."""

import json
import re
from pathlib import Path

import pytest

from router import gateway
from router.gateway.pages import strings_module

WEB = Path(gateway.__file__).parent / "web"
CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")


def placeholders(path):
    sections = json.loads(path.read_bytes())
    return {
        (section, key): set(re.findall(r"\{(\w+)\}", text))
        for section, strings in sections.items()
        for key, text in strings.items()
    }


@pytest.mark.parametrize("page", ["chat", "console"])
def test_every_language_has_the_same_keys_and_placeholders(page):
    languages = {path.stem: placeholders(path) for path in (WEB / page / "strings").glob("*.json")}
    assert {"en", "zh"} <= set(languages)
    for code, found in languages.items():
        assert found == languages["en"], code


def test_no_script_holds_chinese_text():
    scripts = list(WEB.rglob("*.js"))
    assert scripts
    assert [path for path in scripts if CHINESE.search(path.read_text("utf-8"))] == []


def test_a_language_is_added_by_adding_its_file(tmp_path):
    for code, word in (("en", "Send"), ("fr", "Envoyer")):
        (tmp_path / f"{code}.json").write_text(json.dumps({"chat": {"send": word}}))
    served = json.loads(strings_module(tmp_path).removeprefix("export default ").removesuffix(";\n"))
    assert served == {"en": {"chat": {"send": "Send"}}, "fr": {"chat": {"send": "Envoyer"}}}


def test_every_refusal_of_a_lesson_has_its_words():
    sources = "".join(path.read_text("utf-8") for path in (WEB.parents[1] / "lessons").glob("*.py"))
    wanted = {("teach", f"refused_{code}") for code in re.findall(r'Unteachable\(\s*"(\w+)"', sources)}
    assert wanted and wanted <= placeholders(WEB / "console/strings/en.json").keys()


@pytest.mark.parametrize("path", sorted((WEB / "console/strings").glob("*.json")), ids=lambda path: path.stem)
def test_a_transcript_names_a_ruling_as_its_button_does(path):
    inbox = json.loads(path.read_bytes())["inbox"]
    assert all(inbox[ruling] in inbox[f"kind.{ruling}"] for ruling in ("approve", "deny"))

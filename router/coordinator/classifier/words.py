"""Text as words. A Chinese character counts as a word, so no dictionary is needed."""

import re
import unicodedata
from collections.abc import Iterable

MAX_CHARACTERS = 600
NUMBER = "0"
GOODS = "_"

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_EMAIL = re.compile(r"[a-z0-9.+_-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_DIGIT = re.compile(r"\d")
_ENTITY = re.compile(r"[a-z]+(?:_[a-z]+)+")

FUNCTION_WORDS = frozenset(
    re.findall(
        r"[a-z]+|\S",
        """
        a an the this that these those my our your his her their its it i im ive id ill me we us you u ur they them he
        she one ones is are am was were be been being do does did done have has had can could will would should may
        might must dont doesnt didnt cant cannot wont isnt hasnt havent not no to of for from in on at by with about
        as into up out so and or but if then than there here what whats which who when where wheres why how hows some
        any just still yet already now also too very really please pls plz kindly hi hello hey thanks thank ok okay
        well sorry want wanted wanna need like get got help know tell let
        我 你 您 他 她 它 们 的 得 了 着 过 吗 呢 吧 啊 呀 哦 嗯 哈 嘛 么 啦 是 在 有 没 不 就 都 也 还 又 再 才 和 跟
        把 给 帮 请 问 想 要 能 可 以 会 这 那 哪 个 些 一 下 什 怎 啥 样 好 亲 谢 麻 烦 里 儿
        """,
    )
)


def fold(text: str) -> str:
    """Clipped, lower-case text without apostrophes or email addresses."""
    text = clip(unicodedata.normalize("NFKC", clip(text)))
    text = text.lower().replace("'", "").replace("’", "")
    return _EMAIL.sub(f" {NUMBER} ", text) if "@" in text else text


def split(folded: str) -> list[str]:
    """The words of folded text. Numbers, codes and email addresses all become `NUMBER`."""
    return [NUMBER if not word.isalpha() and _DIGIT.search(word) else word for word in _WORD.findall(folded)]


def is_chinese(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def is_entity(word: str) -> bool:
    """Whether this is the snake_case name that the caller put in place of an id."""
    return "_" in word and _ENTITY.fullmatch(word) is not None


def is_content(word: str) -> bool:
    return word not in FUNCTION_WORDS and word != NUMBER and "_" not in word


class Speller:
    """Mends a word that is one slip away from a well-known one."""

    def __init__(self, known: Iterable[str], frequent: Iterable[str]) -> None:
        """`known` words are left alone; `frequent` ones, commonest first, are what a slip may be mended to."""
        self._known = frozenset(known)
        self._whole: dict[str, str] = {}
        for word in frequent:
            for part in (word, *_shortened(word)):
                self._whole.setdefault(part, word)

    def mend(self, word: str) -> str:
        if not 4 <= len(word) <= 16 or word in self._known:
            return word
        for part in (word, *_shortened(word)):
            whole = self._whole.get(part)
            # Among short words, one changed letter usually makes another real word: only trust swaps and omissions.
            if whole and whole[0] == word[0] and (len(word) > 5 or part == word or sorted(whole) == sorted(word)):
                return whole
        return word


def _shortened(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word))]


def clip(text: str) -> str:
    """Of a long message, the start and the end: where people put the request."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS + 1 else f"{text[:half]}\n{text[-half:]}"

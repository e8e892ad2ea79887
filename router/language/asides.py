"""What sounds like an answer or a request and is neither. Everything here takes folded text."""

import re

from router.language import cues

_STALL = re.compile(
    r"\b(?:(?:i'?m |i am )?(?:not (?:\w+ly )?(?:sure|certain)|unsure)|no (?:idea|clue)|dunno|idk|brb|good question"
    r"|(?:don'?t|do not|can'?t|cannot) (?:know|remember|recall)|i forg[eo]t|(?:hold|hang) on|bear with me"
    r"|(?:one|a|just a|give me a) (?:sec|second|moment|min|minute)"
    r"|(?:let me|lemme|i'?ll|i will|(?:need|have) to) (?:just |go )?(?:check|ask|see|look|find|get back))\b"
    r"|等一下|等一?会|等下|等等|等我|稍等|稍后|不知道|不清楚|不太?确定|不记得|忘了|忘记"
    r"|我(?:先|去|再|得|要|来)*(?:问|查|找|看|确认)(?:一?下|[问查找看])",
    re.I,
)
_NOISE = re.compile(r"(?:\W|\b(?:wait|h+m+|u+[hm]+|e+r+m*|well|ok|okay|yes|sure|sorry)\b|[嗯额呃哦啊]|好的)+", re.I)
_GIVES = re.compile(r"\d{2}|\d [a-z]+ [a-z]|\b(?:ltd|limited|inc|llc|corp|gmbh|plc)\b|有限", re.I)
_FAULT = re.compile(
    r"(?:(?:still|all|\w+ly|very|the) )*(?:wrong|incorrect|missing|invalid|blank|empty|outdated|out of date|different"
    r"|mis-?spel\w+|not \w+|a (?:typo|mistake))(?: (?:again|too|one|name|company|please))*\W*"
    r"|(?:[写填开弄搞]?错[误了]?|不对|不正确|有误)(?:的.{0,4})?",
    re.I,
)
_WHAT_IS_KEPT = re.compile(
    r"\b(?:delete|erase|wipe|remove|clear|forget) (?:all )?(?:of )?(?:my|our) "
    r"(?:(?:personal|saved|stored|chat) \w+|data|info(?:rmation)?|memory|preferences|conversations?)\b"
    r"|(?<!n't )(?<!nt )(?<!not )(?<!i )(?<!always )\bforget (?:me\b|everything about me|(?:my|our) (?!order))"
    r"|\bwhat (?:\w+ )?(?:do|have) you (?:\w+ )?(?:remember|know|ke[ep]|store|save|hold|have)\w* (?:about|on|of) me\b"
    r"|(?:删除|删掉|清除|清空|抹掉)我?的?(?:所有|全部)?的?(?:个人(?:信息|资料|数据)|数据|聊天记录|记忆)"
    r"|(?:个人(?:信息|资料|数据)|聊天记录)[都全部给]{0,3}(?:删|清)|忘掉我|^请?忘记我的|你们?(?:记住|记得|保存)了?我的?(?:什么|哪些)",
    re.I,
)


def stalls(text: str) -> bool:
    """ "Hold on, let me check", with no name or number beside it."""
    if len(text) > 80 or _GIVES.search(text):
        return False
    return bool(_STALL.search(text) or _NOISE.fullmatch(text)) and not cues.backs_out(text)


def finds_fault(value: str) -> bool:
    """In "my title is Wrong", what stands where the value would is a complaint about it."""
    return _FAULT.fullmatch(value[:200]) is not None


def asks_what_is_kept(text: str) -> bool:
    return _WHAT_IS_KEPT.search(text[:500]) is not None

"""The small, closed classes of words that steer a conversation: yes, no, but, don't, if, it.

Everything here takes folded text. None of it knows what the shop sells or does.
"""

import re
from dataclasses import dataclass
from typing import Literal

from router.language.text import HAN, latin_words, terms


def _any(english: str, chinese: str) -> str:
    return rf"(?:(?<![a-z'])(?:{english})(?![a-z'])|{chinese})"


def _cue(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(_any(english, chinese), re.I)


def _opening(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{_any(english, chinese)}[\s,.!~。、-]*)+", re.I)


_YES = _opening(
    r"yes|y|yeah|yea|yep|yup|ok|okay|sure|(?:i )?confirm(?:ed)?|go ahead|do it|please do|proceed|correct|agreed?"
    r"|that'?s (?:right|correct|fine)|sounds good|of course|absolutely|all ?right",
    r"(?:好的|好啊|好呀|好吧|好嘞|是的|对的|可以的?|没问题|没错|确认|确定|同意|嗯)"
    rf"|[好是对行](?![{HAN}])",
)
_NO = _opening(
    r"no|n|nope|nah|never ?mind|forget (?:it|that)|decline|reject|not now|not yet|stop|leave it"
    r"|(?:i )?changed my mind|(?:don'?t|do not)(?: do (?:it|that))?(?=\W*$)",
    rf"不用了|不要了(?![{HAN}])|算了|暂不|不确认|不同意|不了|(?:先不要?|不要|不用|不行|拒绝|不是|不|否)(?![{HAN}])",
)
_BACKING_OUT = _cue(
    r"never ?mind|nvm|nah|forget (?:about )?(?:it|that)|(?:i'?ll |just )?(?:keep|leave) (?:it|them|that)(?: as it is)?"
    r"|(?:i(?:'ve)? )?changed my mind|on second thoughts?|(?:let me|i'?ll|i need to) think(?: about it)?|maybe later"
    r"|hold off|scratch that|no need|neither|none(?: of them)?",
    rf"算了|(?:还是|先|暂时|都)*(?:不|别)(?:用|想)?(?!要|到|见|行|动|亮)[{HAN}]{{1,2}}了"
    r"|(?:先|都)不[要用]了?|再(?:想想|看看|考虑一?下?|说)|留着",
)
_HESITATION = _cue(r"actually|no|wait|hm+|ok|okay|well|after all|sorry", r"等等|还是|不用了|不要了|[嗯额]")
_AMEND = _opening(
    r"wait|hold on|hang on|actually|sorry|oops|instead|rather|but|however|except|only|just|i meant?|make (?:it|that)",
    r"等等|等一下|等下|不对|[说搞弄写选]错了|错了|但是|不过|可是|但|应该是|我是说|还是|改成|换成|改为|改用",
)
_SMALL_TALK: dict[Literal["greeting", "thanks", "farewell", "help"], re.Pattern[str]] = {
    "thanks": _cue(
        r"(?:many )?thanks?(?: you)?(?: (?:a lot|so much|very much))?(?: for (?:your|the) help)?"
        r"|thx|ty|cheers|great|perfect|got it",
        r"(?:非常|太)?(?:谢谢|感谢|多谢)[你您]?(?:的帮助)?|谢了|辛苦了?|知道了|明白了|收到(?=\W*$)",
    ),
    "farewell": _cue(r"(?:good ?)?bye|see you|that'?s all|nothing else", r"再见|拜拜|没事了|没有了|没了"),
    "help": _cue(r"help|menu|what can you do|who are you|i need help|can you help(?: me)?", r"帮助|你能做什么|你是谁"),
    "greeting": _cue(
        r"(?:hi+|hello+|hey+|hiya|howdy)(?: there)?|good (?:morning|afternoon|evening)|how are you|anyone there",
        r"[你您]好|在吗|在么|有人[吗么]|在不在|嗨|哈[喽啰]|[早晚]上好|下午好",
    ),
}
_FILLER = _cue(
    r"please|pls|thanks|thank you|thx|the|a|an|one|ones|it|it'?s|is|that|that'?s|this|my|i|me|mean|meant|and|for|of"
    r"|what about|how about|number|no\.|order|option|just|only|then|now|too|also|sorry|oh|um|them|instead",
    r"麻烦|谢谢|订单号?|单号|那个|这个|那么|还有|一下|帮我|[请吧呢啊呀哦哈啦了的是就那这个和单号我亲嘛]",
)

NEGATOR = _cue(
    r"no|not|don'?t|dont|never|without|cannot|can'?t|won'?t|unless|if|but|wait|later", r"[不别没勿但等]|如果"
)
PRONOUN = _cue(r"it|its|that|this|them|same", r"它|[这那该此][个一单笔件张份订]")
OTHER = _cue(r"other|another|different", r"另[一外]|其他|其它|别的|换一[张个]")
ADDITION = _cue(r"also|too|as well|add|plus", r"也|还有|加上|再加")
INSTEAD = _cue(r"instead|rather", r"改成|换成|改为|改用")
EVERYTHING = _cue(r"(?:to )?(?:both|all|everything|neither|none)", r"全部都?|[两三俩]?[个项]?都(?:确认|要)?")
CONFIRM = _cue(r"confirm(?:ed)?", r"[确確][认認定]")
WITHDRAW = _cue(r"withdraw|retract|revoke|take (?:it|that) back|call (?:it|that) off", r"撤[回销銷]")
_STOPS = _cue(
    r"(?:cancel|drop|stop|scrap|undo)(?= (?:that|this|(?:the|my|that|this) (?:\w+ )?request)\W*$)"
    r"|(?:don'?t|do not) (?:do (?:it|that|this)|go ahead|proceed|approve(?: it| that)?|want (?:it|that|this|to))"
    r"|no longer (?:want|need)",
    r"取消(?=.{0,6}(?:申请|请求|申請|請求))|(?:不要|不用|别|別)再?(?:办理?|辦理?|处理|處理|审批|批准?)|不[想需]要",
)
_ABOUT_A_REQUEST = _cue(
    r"(?:\w+ )?request|any ?more|after all|i'?d like to|i want to|want to|all|both",
    r"[申请請求]{2}|刚才|剛才|之前|我[要想]|[全都]部?",
)
HOW_IT_STANDS = _cue(
    r"approv(?:al|ed?)|any (?:news|updates?|word|progress)|still (?:waiting|pending)|decided|decision"
    r"|(?:my|the|that) request|go(?:ne)? through|went through|is it done",
    r"[审審][批核]|批准|批了|通[过過]了?[吗嗎没沒]|有[结結]果|有消息|我的(?:申请|申請|请求)|[办辦]好了|成功了?[吗嗎没沒]",
)
CONDITION = _cue(r"if|unless|in case|as long as|provided", r"如果|要是|假如|若|的话")
WISH = _cue(
    r"want|wanna|need|have to|like to|i'?d like|please|pls|can|could|would|help|tell|show|give|where|when|what|how|why",
    r"[请帮想要把查看吗呢么]|麻烦|给我|一下|多久|哪|能否|是否",
)
HOW_TO = re.compile(
    r"\bhow (?:do|can|could|would|should|does) (?:i|we|you|one)\b|\bhow to\b|\bwhat'?s the (?:process|procedure)"
    r"|怎么(?!还|没|不|样了|办|回事)|如何|怎样",
    re.I,
)
ASKS_WHAT_IT_IS = re.compile(
    r"^\W*(?:what'?s|what is|which is) (?:my|the|our)\b|是(?:什么|啥|多少|哪[个里]?)\W*$", re.I
)
ASKS_IF_DONE = re.compile(
    r"^\W*(?:was|were|did|has|have)\b|[了过](?:吗|么|没有?)\W*$|是否已|是不是已|有没有被",
    re.I,
)
NAMES_A_PART = re.compile(
    r"\bthe (?!(?:item|thing|product|order|one|goods|stuff|parcel|package)s?\b)[a-z-]+ (?:from|in) (?:order )?\S*\d{4}"
    rf"|\d{{4}} ?里?的(?!东西|商品|订单|快递|包裹|售后|问题|规格|颜色|尺|[货退换这那])[{HAN}]{{2}}",
    re.I,
)
""" "The lamp from A" means that thing, even if A holds only one and it is another."""
TOPIC = re.compile(
    r"^\W*(?:(?:regarding|concerning|about|re|for|on|as (?:for|to)|(?:with|in) (?:regards?|reference|respect) to"
    r"|(?:it'?s|this is|i'?m (?:writing|asking)|(?:i have )?a question) (?:about|regarding))\b"
    r"|关于|至于|对于|针对|有关)",
    re.I,
)
_RETELLS = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:already|never|didn'?t|did not) (?!want|need|get|receive|order|like|mean)"
    r"|^\W*why\b|为什么|为啥|怎么(?:还|没|才|这么|就)|被",
    re.I,
)
_NARRATES = re.compile(r"(?:我(?!的)|刚|已|现在|之前|就是)[^,。]{0,12}了|没有")
_REQUESTS = re.compile(r"[请帮要想把]|麻烦|给我|吧\W*$")
_WONDERS = re.compile(
    r"^\W*(?:do|does|is|are|will|what(?! do i)|which|when|who)\b|\bwhat if\b"
    r"|的话|还是|还能|哪[些里儿]|什么|啥|多[久少长]|是不是|是否|[都也就]?(?:可以|能|行)[^,。]{0,6}[吧么嘛]\W*$|[都也会]\w{0,8}吗",
    re.I,
)
_QUESTION = re.compile(
    r"\?|^\W*(?:(?:and|hm+|so|wait|ok)\W+)?(?:whats|what|where|when|why|how|who|which|can|could|do|does|is|are)\b|[吗呢么]\W*$|怎么|什么|多少|哪",
    re.I,
)
_STATEMENT = re.compile(
    r"^\W*(?:i|i'm|i've|we|my|it|it's|its|the|this|that|they|a|an|there|because|since)\b|[了的]\W*$", re.I
)
_FORBIDS = re.compile(
    r"^\W*(?:(?:please|pls|no|i|but|and|just|actually)\W+){0,3}(?:don'?t|do not|never|no need to)\s+"
    r"(?:(?:want|need|wish) (?:you )?to\s+)?(?!want|need|like|know|have|see|think|understand|remember|forget)"
    r"|^\W*(?:[请我你也先还]|暂时|千万){0,3}(?:不要|不用|不需要|不想|不必|无需|别|不(?=..了\W*$))(?:再|给我|帮我)?(?![了啦的这那要买\W])",
    re.I,
)
_LEAD_IN = re.compile(
    r"^(?:(?:please |pls )?(?:use|make it out to|(?:change|send|ship|set) (?:it|that) to)\s+|it'?s\s+|it is\s+"
    r"|(?:it )?should (?:be|say)\s+"
    r"|(?:the|my|our|new) [a-z ]{1,24}? (?:is|should be)\s+|[a-z ]{1,24}:\s*"
    rf"|[{HAN}]{{0,7}}?(?:改成|改为|改到|换成|寄到|送到|发到|是|:):?\s*|(?:抬头|名称|新?地址)[为写开]?\s*)",
    re.I,
)
_ELLIPTICAL = re.compile(
    r"\W*(?:(?:ok\W+)?(?:and |(?:and )?(?:what|how) about )(?:for )?|for )(?:the|my) (?P<en>[a-z -]{2,30})\W*"
    rf"|(?:那么?|还有)?(?:我的|那个)?(?P<zh>[a-z{HAN}]{{2,8}}?)(?:那个|那单|的)?呢\W*",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Stance:
    """How a message opens, and where its own content starts."""

    word: Literal["yes", "no"] | None
    amends: bool
    rest: int


def stance(text: str) -> Stance:
    start = len(text) - len(re.sub(r"^(?:\W|please\b(?! do)|请|那就?|全部|[两三]?个?都)+", "", text, flags=re.I))
    no, yes = _NO.match(text, start), _YES.match(text, start)
    opening = no or yes
    rest = opening.end() if opening else start
    amend = _AMEND.match(text, rest)
    word: Literal["yes", "no"] | None = "no" if no else "yes" if yes else None
    return Stance(word, amend is not None, amend.end() if amend else rest if opening else 0)


def backs_out(text: str) -> bool:
    """ "Actually never mind", with nothing asked for in its place."""
    left, count = _BACKING_OUT.subn(" ", text)
    return count > 0 and not residue(_HESITATION.sub(" ", left))


def is_no(text: str) -> bool:
    """A no or a backing out, and nothing more."""
    opening = stance(text)
    return backs_out(text) or (opening.word == "no" and not residue(text[opening.rest :]))


def withdraws(text: str) -> bool:
    """ "Don't do it" and "withdraw my request", with nothing asked for in its place. An id may say which."""
    left, count = _STOPS.subn(" ", text)
    left, more = WITHDRAW.subn(" ", left)
    for dull in (_ABOUT_A_REQUEST, _BACKING_OUT, _HESITATION, re.compile(r"[A-Za-z#-]*\d{4,}")):
        left = dull.sub(" ", left)
    return count + more > 0 and not residue(left)


def residue(text: str) -> str:
    """What is left once politeness and pointing words are gone."""
    return " ".join(re.findall(r"[^\W_]+", _FILLER.sub(" ", text)))


def only_repeats(text: str, shown: str) -> bool:
    """Whether the text adds no word, doubt or question to what was shown."""
    if NEGATOR.search(text) or _QUESTION.search(text):
        return False
    left = residue(text)
    said = set(latin_words(left)) | set(re.findall(r"[^\x00-\x7f]", left))
    return said <= terms(shown, characters=True)


def small_talk(text: str) -> Literal["greeting", "thanks", "farewell", "help", "wordless"] | None:
    if not re.search(r"[^\W_]", text):
        return "wordless"
    if len(text) > 60:
        return None
    kind, left = None, text
    for name, pattern in _SMALL_TALK.items():
        left, count = pattern.subn(" ", left)
        kind = kind or (name if count else None)
    return kind if kind and not residue(left) else None


def elliptical(text: str) -> str | None:
    """For "and the X?", which leaves out what is asked about it, the X."""
    match = _ELLIPTICAL.fullmatch(text)
    return match["en"] or match["zh"] if match else None


def is_question(text: str) -> bool:
    return _QUESTION.search(text) is not None


def only_talks_about(text: str) -> bool:
    """ "Why was it cancelled?" and "I cancelled it" have every word of a request to cancel, and are none."""
    return bool(
        _RETELLS.search(text) or _WONDERS.search(text) or (_NARRATES.search(text) and not _REQUESTS.search(text))
    )


def is_remark(text: str) -> bool:
    """A whole Chinese sentence that neither asks nor requests anything."""
    return len(re.findall(f"[{HAN}]", text)) > 8 and not WISH.search(text) and not is_question(text)


def is_background(text: str) -> bool:
    """ "I bought a lamp last week" leads up to a request and is not one."""
    return bool(_STATEMENT.search(text)) and not WISH.search(text) and not is_question(text)


def forbidden_action(text: str) -> str | None:
    """For "don't X", the X."""
    match = _FORBIDS.match(text)
    return text[match.end() :] or None if match else None


def wanted(text: str) -> str:
    """The text without its "not A" and "instead of A"."""
    return re.sub(r"(?:\b(?:not|instead of|rather than)\b|不是)[^,;。是]*", " ", text, flags=re.I)


def lead_in(text: str) -> int:
    """How many characters of "my new address is …" come before the answer itself."""
    match = _LEAD_IN.match(text)
    return match.end() if match and match.end() < len(text) else 0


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
    return bool(_STALL.search(text) or _NOISE.fullmatch(text)) and not backs_out(text)


def finds_fault(value: str) -> bool:
    """In "my title is Wrong", what stands where the value would is a complaint about it."""
    return _FAULT.fullmatch(value[:200]) is not None


def asks_what_is_kept(text: str) -> bool:
    return _WHAT_IS_KEPT.search(text[:500]) is not None

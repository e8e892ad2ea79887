"""Everything that the desk says in its own voice. `[wording]` in switchdesk.toml replaces any entry."""

import re

from pydantic import ValidationInfo, field_validator

from router.messages import Strict, Text

_BRACED = re.compile(r"\{([^{}]*)\}")
_CARRYING = {"text", "question", "slot", "source", "limit"}
"""Without these the customer would miss the answer itself."""


def in_place_of(original: Text, given: Text) -> Text:
    """A language that the shop leaves out keeps the desk's sentence."""
    known = set(_BRACED.findall(original.en + original.zh))
    for sentence in filter(None, (given.en, given.zh)):
        used = set(_BRACED.findall(sentence))
        if unknown := used - known:
            raise ValueError(f"{_listed(unknown)} cannot be filled in; this sentence takes {_listed(known) or 'none'}")
        if re.search("[{}]", _BRACED.sub("", sentence)):
            raise ValueError("a brace has no partner")
        if missing := known & _CARRYING - used:
            raise ValueError(f"this sentence needs {_listed(missing)}")
    return Text(en=given.en or original.en, zh=given.zh or original.zh)


def _listed(names: set[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in sorted(names))


class Wording(Strict):
    @field_validator("*")
    @classmethod
    def _fits(cls, given: Text, info: ValidationInfo) -> Text:
        return in_place_of(cls.model_fields[str(info.field_name)].default, given)

    greeting: Text = Text(
        en="Hello! I can help with {topics}. What do you need?", zh="您好！我可以帮您处理{topics}。请问需要什么帮助？"
    )
    help: Text = Text(en="I can help with {topics}. What do you need?", zh="我可以帮您处理{topics}。请问需要什么帮助？")
    thanks: Text = Text(en="You're welcome! Anything else?", zh="不客气！还有其他需要吗？")
    farewell: Text = Text(en="Goodbye, and take care.", zh="再见，祝您愉快。")
    wordless: Text = Text(en="I'm here. What can I do for you?", zh="我在的，请问有什么可以帮您？")
    out_of_scope: Text = Text(
        en="Sorry, that isn't something I can do here. I can help with {topics}. Would you like to talk to a person?",
        zh="抱歉，这件事我这里办不了。我可以帮您处理{topics}。需要为您转人工吗？",
    )
    person: Text = Text(en="Talk to a person", zh="转人工")
    handoff: Text = Text(
        en="I've passed this conversation to our staff. In the meantime I can keep helping you here.",
        zh="已将本次对话转交人工客服。等待期间，我仍可以继续为您服务。",
    )
    nobody_on_duty: Text = Text(
        en="None of our staff is on duty just now, so their answer will come later.",
        zh="目前没有人工客服在线，回复会晚一些。",
    )
    opening_hours: Text = Text(en="Our hours are {hours}.", zh="人工服务时间：{hours}。")
    staff_joined: Text = Text(en="A member of our staff has joined.", zh="人工客服已接入。")
    staff_left: Text = Text(
        en="Our staff have left, and the assistant is answering again.", zh="人工服务已结束，智能助手继续为您服务。"
    )
    send_again: Text = Text(
        en="Your last message wasn't answered. If it still matters, please send it again.",
        zh="您的上一条消息还没有得到回复，如仍需处理，请再发一次。",
    )
    staff_away: Text = Text(
        en="Sorry, our colleague had to step away. You're back in the queue, and I can help you in the meantime.",
        zh="抱歉，人工客服暂时离开，已为您重新排队。等待期间，我仍可以继续为您服务。",
    )
    ticket_closed: Text = Text(
        en="Our staff have looked at this and closed it. Ask for a person if you still need one.",
        zh="人工客服已查看并结束本次请求。如仍有需要，可以再次转人工。",
    )
    staff_only: Text = Text(
        en="Our staff are handling requests themselves at the moment. I've passed yours on to them.",
        zh="目前由人工客服处理各项请求，已将您的请求转交给他们。",
    )
    clarify: Text = Text(en="I'm not sure I understood. Is it one of these?", zh="我不太确定您的意思，是下面哪一项吗？")
    about: Text = Text(en="About “{request}”: {text}", zh="关于“{request}”：{text}")
    clarify_widely: Text = Text(
        en="I'm not sure that's something I can do. I can help with {topics}. Is it one of these?",
        zh="我不确定这件事能否办理。我可以帮您处理{topics}。是下面哪一项吗？",
    )
    not_understood: Text = Text(
        en="I didn't understand “{request}”, so I haven't done it.", zh="“{request}”我没有理解，所以没有处理。"
    )
    later: Text = Text(en="We'll come to “{request}” next.", zh="“{request}”稍后接着为您处理。")
    skipped: Text = Text(
        en="I haven't done “{request}”, because it depends on the part before it.",
        zh="“{request}”取决于前一项的结果，所以没有处理。",
    )
    condition_unmet: Text = Text(
        en="Going by that, I haven't gone ahead with “{request}”.", zh="根据这个结果，“{request}”没有办理。"
    )
    too_many: Text = Text(
        en="That is more than I can take at once, so I haven't done “{request}”. Please send it again.",
        zh="一次处理不了这么多，“{request}”还没有处理，请再发一次。",
    )
    left_alone: Text = Text(en="All right, I won't change anything.", zh="好的，不会做任何更改。")
    nothing_open: Text = Text(
        en="Nothing is waiting for your confirmation. What can I do for you?",
        zh="目前没有等待您确认的事项。还有什么可以帮您？",
    )
    not_yet_confirmed: Text = Text(
        en="I haven't done anything yet. To go ahead with this, say “confirm”:", zh="目前还没有执行，要办理请说“确认”："
    )
    still_open: Text = Text(en="This is still waiting for your answer:", zh="还有一项等待您确认：")
    confirm_which: Text = Text(en="Which one shall I go ahead with?", zh="您要确认哪一项？")
    decline_which: Text = Text(en="Which one shall I drop?", zh="您要放弃哪一项？")
    not_corrected: Text = Text(
        en="I couldn't apply that, and I haven't done anything yet. Say “confirm” to go ahead with this, or “no”:",
        zh="这句我没能理解或办到，目前还没有执行。要按下面的内容办理请说“确认”，不办请说“不用”：",
    )
    noted: Text = Text(en="Noted for next time: {request}", zh="已为您记下，下次直接使用：{request}")
    what_is_kept: Text = Text(
        en="Open “What we keep about you” in this chat's menu to see what is remembered and erase any or all of it. "
        "I haven't erased anything.",
        zh="打开聊天页面菜单里的“我们保存的信息”，即可查看记住的内容，并逐项或全部删除。目前还没有删除任何内容。",
    )
    recalled: Text = Text(
        en="I've used the details you gave before. Tell me if they should be different.",
        zh="已沿用您之前提供的信息，如需更改请告诉我。",
    )
    withdrawn: Text = Text(en="I've dropped the earlier request.", zh="之前那项请求已撤回。")
    it_was: Text = Text(en="That was: “{request}”", zh="这一项是：“{request}”")
    still_waiting: Text = Text(
        en="This is waiting for our staff's approval, and nothing has changed yet: “{request}”",
        zh="这项请求正在等待工作人员审批，目前还没有执行：“{request}”",
    )
    how_to_withdraw: Text = Text(en="Say “withdraw” if you no longer want it.", zh="如果不想办了，请说“撤回”。")
    withdraw_elsewhere: Text = Text(
        en="You can withdraw it in the conversation where you asked for it.", zh="如需撤回，请回到提出这项请求的对话。"
    )
    checking_elsewhere: Text = Text(
        en="You asked for that in another conversation, where its result will appear. Please don't repeat it.",
        zh="您在另一段对话里提交过这项请求，结果会在那里告知，请不要重复操作。",
    )
    may_repeat: Text = Text(
        en="Careful: you asked for this before, and it may have gone through. I asked our staff to check it. "
        "Confirming could do it a second time.",
        zh="请注意：您之前提交过同样的请求，可能已经办理，已请人工客服核实。再次确认可能会重复办理。",
    )
    declined: Text = Text(
        en="All right, I won't do that. Nothing has changed.", zh="好的，这项不办了，没有做任何更改。"
    )
    expired: Text = Text(
        en="That request has expired, and nothing was changed. Ask me again if you still want it.",
        zh="这项请求已过期，没有做任何更改。如仍需要，请再告诉我。",
    )
    closed: Text = Text(
        en="That request was withdrawn or replaced, so it was not carried out.", zh="这项请求已撤回或被替换，没有执行。"
    )
    already: Text = Text(en="That was already confirmed. {text}", zh="这项之前已经确认过了。{text}")
    changed: Text = Text(
        en="The details have changed since I asked, so I haven't gone ahead. Here they are now:",
        zh="情况有变化，所以还没有执行。最新内容如下：",
    )
    done: Text = Text(en="That's done.", zh="已办理完成。")
    not_done: Text = Text(
        en="Sorry, that didn't go through, and nothing was changed.", zh="抱歉，这项操作没有成功，没有做任何更改。"
    )
    try_confirming_later: Text = Text(
        en="I can't do that just now, and nothing was changed. Please confirm again in a moment:",
        zh="暂时无法办理，没有做任何更改。请稍后再确认一次：",
    )
    outcome_unknown: Text = Text(
        en="I've sent that through but have no result yet. Please don't repeat it: I'll tell you here once I know.",
        zh="请求已提交，但还没有收到结果。请不要重复操作，有结果后我会在这里告诉您。",
    )
    needs_person: Text = Text(
        en="I can't tell whether that went through, so I won't try again. I've asked our staff to check it.",
        zh="我无法确定这项操作是否成功，所以不会重试，已请人工客服核实。",
    )
    awaiting_approval: Text = Text(
        en="Thank you. This needs our staff's approval first; I'll tell you here once they decide.",
        zh="收到。这项操作需要工作人员审批，有结果后我会在这里告诉您。",
    )
    denied: Text = Text(
        en="Our staff did not approve that request, and nothing was changed.", zh="这项请求未通过审批，没有做任何更改。"
    )
    unavailable: Text = Text(
        en="Sorry, I can't help with {topic} just now. Please try again in a moment.",
        zh="抱歉，{topic}服务暂时不可用，请稍后再试。",
    )
    failed: Text = Text(
        en="Sorry, something went wrong on our side. Please try again in a moment.",
        zh="抱歉，系统出了点问题，请稍后再试。",
    )
    switched_off: Text = Text(
        en="Sorry, I can't do that here at the moment, and nothing was changed. You can ask me for a person.",
        zh="抱歉，这项服务目前暂停办理，没有做任何更改。如有需要可以转人工。",
    )
    writes_stopped: Text = Text(
        en="That is a lot of changes at once, so I've paused changes here and asked our staff to look. "
        "This one wasn't made. I can still look things up.",
        zh="短时间内的变更请求过多，已暂停本次对话的变更操作并转交人工客服，这一项没有办理。查询不受影响。",
    )
    not_found: Text = Text(en="I couldn't find that in your account.", zh="在您的账户里没有找到这条记录。")
    no_passage: Text = Text(
        en="I couldn't find an answer to that in our policies. Would you like to talk to a person?",
        zh="我在店铺的规则里没有找到这个问题的答案。需要为您转人工吗？",
    )
    source: Text = Text(en="Source: {source}", zh="来源：{source}")
    not_allowed: Text = Text(en="Sorry, that isn't available for your account.", zh="抱歉，您的账户无法办理这项业务。")
    too_often: Text = Text(
        en="That has been asked for too often just now. Please try again later.", zh="操作过于频繁，请稍后再试。"
    )
    ask: Text = Text(en="Please tell me the {slot}.", zh="请提供{slot}。")
    ask_again: Text = Text(en="Sorry, I couldn't use that. {question}", zh="抱歉，我没能识别。{question}")
    at_most: Text = Text(en="The most is {limit}.", zh="最多 {limit}。")
    at_least: Text = Text(en="The least is {limit}.", zh="最少 {limit}。")
    no_choices: Text = Text(
        en="I found nothing in your account that this applies to.", zh="您的账户里没有可办理这项业务的记录。"
    )
    unusable_choice: Text = Text(
        en="Sorry, I can't do that here for {value}, and nothing was changed. You can ask me for a person.",
        zh="抱歉，{value} 的这项请求我这里办不了，没有做任何更改。如有需要可以转人工。",
    )
    page: Text = Text(
        en="These are {first} to {last} of {count}; you can also name one that isn't shown. {question}",
        zh="共 {count} 项，这里是第 {first} 至 {last} 项，未列出的也可以直接告诉我。{question}",
    )
    next_page: Text = Text(en="Show more", zh="查看更多")
    first_page: Text = Text(en="Back to the start", zh="回到开头")
    enough_picked: Text = Text(en="Continue with the {count} picked", zh="就选已选的 {count} 项")
    type_choice: Text = Text(en="Reply with a number.", zh="请回复序号。")
    type_choices: Text = Text(en="Reply with one or more numbers.", zh="请回复序号，可以多选。")
    type_confirm: Text = Text(en="Reply “confirm” to go ahead, or “no”.", zh="办理请回复“确认”，不办请回复“不用”。")
    from_staff: Text = Text(en="Our staff: {text}", zh="人工客服：{text}")
    sent_to_staff: Text = Text(
        en="Our staff have your message. Write again in a moment to see their answer.",
        zh="人工客服已收到您的消息，稍后再发一条消息即可看到回复。",
    )
    overtaken: Text = Text(
        en="You hadn't seen this when you wrote, so I haven't acted on your last message.",
        zh="您发消息时还没有看到上面的内容，所以刚才那条消息没有处理。",
    )
    working: Text = Text(en="Checking", zh="正在查询")

# yaml-language-server: $schema=schemas/contract.schema.json
# One file is one specialist. Edit it, run `switchdesk check`, and a running desk picks it up.
contract: 1
name: "__NAME__"
version: 1.0.0
title: {en: "__TOPIC__", zh: "__TOPIC__"}   # what the desk calls it when it lists what it can do
description: Questions and requests about __TOPIC__. Not for orders or refunds.
instructions: Help with the customer's __TOPIC__.   # for a model, if one is configured

backend:
  url: ${__VARIABLE___URL}   # from the environment or the workspace's .env; nothing is served until it is set
  # headers: {Authorization: "Bearer ${__VARIABLE___TOKEN}"}

# Every request carries the customer's id in X-Customer-Id.
tools:
  get_status:
    version: 1.0.0
    description: The state of the customer's __TOPIC__. Do not use to change it.
    permission: read
    http: {method: GET, url: /status}
    returns: [status]   # only these fields go on; a missing one is an error
  make_request:
    version: 1.0.0
    description: File a request about __TOPIC__. Use only when asked to.
    permission: write   # runs only after the customer confirms
    idempotent: false   # true only if the backend honours Idempotency-Key
    parameters:         # JSON Schema properties; required unless given a default
      note: {type: string, maxLength: 500}
    http: {method: POST, url: /requests}   # arguments fill URL {placeholders}; the rest are the JSON body
    returns: [id]
    confirm: {en: "Send this request: {note}?", zh: "确认提交这个申请吗：{note}？"}

# Replace the examples with what customers really type, five or more for each intent, in both languages.
intents:
  status:
    title: {en: "Check my __TOPIC__", zh: "查询 __TOPIC__"}   # its button, when the desk offers choices
    examples:
      - check my __TOPIC__
      - how is my __TOPIC__ doing
      - show me my __TOPIC__ details
      - 查一下我的 __TOPIC__
      - 我的 __TOPIC__ 怎么样了
    tool: get_status
    reply: {en: "The status is {status}.", zh: "当前状态：{status}。"}
  request:
    title: {en: "Make a request", zh: "提交申请"}
    examples:
      - make a __TOPIC__ request
      - apply for __TOPIC__
      - sign me up for __TOPIC__
      - 我要申请 __TOPIC__
      - 帮我办理 __TOPIC__
    tool: make_request
    slots:   # what to find out first: one for each parameter
      note: {ask: {en: "What do you need?", zh: "请问您需要什么？"}}
    reply: {en: "Your request is {id}.", zh: "您的申请编号是 {id}。"}

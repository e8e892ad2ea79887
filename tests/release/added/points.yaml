# A shop's own specialist, in the released contract language. No bundled tool of the release needs staff's approval.
contract: 1
name: points
version: 1.0.0
description: Loyalty points.
tools:
  redeem:
    version: 1.0.0
    permission: write
    python: agents.points:redeem
    approval: {points: {above: 500}}
    confirm: {en: "Redeem {points} points?", zh: "确认兑换 {points} 积分吗？"}
intents:
  redeem:
    examples: [redeem 200 points, redeem 900 points, redeem my points, spend my reward points, 兑换积分, 用积分换券]
    tool: redeem
    slots:
      points: {pattern: '\d+', ask: {en: "How many points?", zh: "兑换多少积分？"}}
    reply: {en: "You have redeemed {points} points.", zh: "已兑换 {points} 积分。"}

// What this specialist knows: its manifest, and an answer for each kind of request.

const TOOL = { name: "set_subscription", version: "1.0.0" };

export const manifest = {
  name: "newsletter",
  version: "1.0.0",
  wires: [1],
  description: "The shop's newsletter: joining it and leaving it.",
  title: { en: "the newsletter", zh: "邮件订阅" },
  tools: { [TOOL.name]: { version: TOOL.version, permission: "write" } },
  intents: {
    status: {
      examples: [
        "am I on the newsletter list", "do I get your newsletter", "check my newsletter status",
        "我订阅邮件了吗", "查一下我的邮件订阅状态",
      ],
    },
    join: {
      writes: true,
      examples: [
        "sign me up for the newsletter", "subscribe to the newsletter", "I want to join your newsletter",
        "我要订阅邮件", "帮我开通邮件订阅",
      ],
    },
    leave: {
      writes: true,
      examples: [
        "unsubscribe from the newsletter", "stop sending me the newsletter", "take me off the newsletter",
        "我要退订邮件", "帮我关闭邮件订阅",
      ],
    },
  },
};

const WORDS = {
  en: {
    state: (on) => (on ? "You are subscribed to the newsletter." : "You are not subscribed to the newsletter."),
    confirm: (on) => (on ? "Subscribe to the newsletter?" : "Unsubscribe from the newsletter?"),
    off: "The newsletter cannot be changed just now.",
  },
  zh: {
    state: (on) => (on ? "您已订阅邮件。" : "您目前没有订阅邮件。"),
    confirm: (on) => (on ? "确认订阅邮件吗？" : "确认退订邮件吗？"),
    off: "暂时无法更改邮件订阅。",
  },
};

// Stands in for a backend. A real specialist keeps nothing, so that any replica can answer.
const subscribers = new Set();

// A task only reads. A write goes back as a draft, which the coordinator has the customer confirm.
function task({ intent, identity, language, switched_off = [] }) {
  const words = WORDS[language];
  const subscribed = subscribers.has(identity.customer);
  const wanted = { status: subscribed, join: true, leave: false }[intent];
  if (wanted === undefined) return { type: "summary", status: "failed", understood: false };
  if (wanted === subscribed) return { type: "summary", status: "done", text: words.state(subscribed) };
  if (switched_off.includes(TOOL.name)) return { type: "summary", status: "refused", text: words.off };
  const draft = {
    tool: TOOL.name,
    tool_version: TOOL.version,
    arguments: { subscribed: wanted },
    text: words.confirm(wanted),
    idempotent: true,
  };
  return { type: "summary", status: "proposed", drafts: [draft] };
}

function recheck({ draft }) {
  return { type: "outcome", status: "ready", draft };
}

// Setting a flag twice is harmless. A real backend gets `proposal_id` as its idempotency key.
function execute({ draft, identity, language }) {
  const { subscribed } = draft.arguments;
  subscribers[subscribed ? "add" : "delete"](identity.customer);
  return { type: "outcome", status: "done", text: WORDS[language].state(subscribed) };
}

export const answers = new Map(Object.entries({ task, recheck, execute }));

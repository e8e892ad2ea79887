// AG-UI's own client, driven by lines of JSON: {say, resume, forwardedProps} in, and what the run gave out.
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

const agent = new HttpAgent({
  url: `${process.env.DESK_URL}/v1/ag-ui`,
  headers: { Authorization: `Bearer ${process.env.DESK_TOKEN}` },
});

for await (const line of createInterface({ input: process.stdin })) {
  const { say, resume, forwardedProps } = JSON.parse(line);
  if (say) agent.addMessage({ id: crypto.randomUUID(), role: "user", content: say });
  const events = [];
  const { newMessages } = await agent.runAgent({ resume, forwardedProps }, { onEvent: ({ event }) => void events.push(event) });
  const said = newMessages.filter((message) => message.role === "assistant" && message.content);
  console.log(JSON.stringify({ events, said: said.map((message) => message.content), open: agent.pendingInterrupts }));
}

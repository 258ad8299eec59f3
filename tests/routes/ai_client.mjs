// Holds a conversation through the npm `ai` package, as `useChat` does, and prints what the client then has.
import { AbstractChat, DefaultChatTransport, validateUIMessages } from "ai";

const [url, id] = process.argv.slice(2);

class Chat extends AbstractChat {
  constructor() {
    const state = {
      status: "ready",
      error: undefined,
      messages: [],
      pushMessage: (message) => (state.messages = [...state.messages, message]),
      popMessage: () => (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (index, message) => (state.messages = state.messages.with(index, structuredClone(message))),
      snapshot: (value) => structuredClone(value),
    };
    super({ id, state, transport: new DefaultChatTransport({ api: `${url}/api/chat` }) });
  }
}

const chat = new Chat();
const steps = [];
const note = () =>
  steps.push({
    error: chat.error?.message ?? null,
    texts: chat.messages.map(({ parts }) => parts.map((part) => part.text ?? "").join("")),
  });

await chat.sendMessage({ text: "First" });
note();
await chat.sendMessage({ text: "Second" });
note();
await chat.regenerate();
note();
await chat.sendMessage({ text: "Second, edited", messageId: chat.messages[2].id });
note();
await chat.sendMessage({ text: "find francis" });
await chat.resumeStream();
note();

const stored = (await (await fetch(`${url}/api/sessions/${id}`)).json()).messages;
await validateUIMessages({ messages: stored });
console.log(JSON.stringify({ steps, live: chat.messages, stored }));

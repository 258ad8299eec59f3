/** One turn at the server, followed to its end through a dropped connection. */

import { ApiError, api, chunksOf, request, sentence, sessionUrl } from "./api.js";
import { mayPass } from "./retry.js";

/** @import { Exchange } from "./exchange.js" */
/** @import { History, Outcome } from "./types.js" */
/**
 * @typedef {object} Watcher
 * @property {AbortSignal} signal
 * @property {() => void} started
 * @property {(change: () => void) => void} show Makes a change to the answer.
 */

const REJOIN_SECONDS = [0, 1, 2, 4, 8];
const DROPPED = "The connection was lost before the answer finished.";
const UNSAVED = "The answer ended without being saved.";

/** @param {unknown} error @returns {Outcome} */
function outcomeOf(error) {
  const status = error instanceof ApiError ? error.status : 0;
  return {
    ending: "failed",
    error: sentence(error),
    needs: mayPass(error) ? undefined : "change",
    saved: false,
    status,
  };
}

export class Turn {
  /** Its answer's id, once it has started. @type {string | undefined} */
  id;
  /** @type {Promise<unknown>} */
  #taken = Promise.resolve(true);
  #session;
  #exchange;
  #replacedId;
  #watcher;

  /** @param {string} session @param {Exchange} exchange @param {string | undefined} replacedId @param {Watcher} watcher */
  constructor(session, exchange, replacedId, watcher) {
    this.#session = session;
    this.#exchange = exchange;
    this.#replacedId = replacedId;
    this.#watcher = watcher;
  }

  /** @param {object} body @returns {Promise<Outcome>} */
  ask(body) {
    const response = request("POST", "api/chat?html=true", body, this.#watcher.signal);
    this.#taken = response.catch(() => null);
    return response.then(async (taken) => (await this.#read(taken)) ?? this.#rejoin()).catch(outcomeOf);
  }

  /** For a turn that is running already. */
  join() {
    return this.#rejoin().catch(outcomeOf);
  }

  async stop() {
    // Until the server has taken the question, whatever runs there is not this turn.
    if (await this.#taken) await api("POST", `api/chat/${this.#session}/stop`);
  }

  /** Gives nothing if the stream is dropped. @param {Response} response @returns {Promise<Outcome | undefined>} */
  async #read(response) {
    for await (const chunk of chunksOf(response)) {
      if (chunk.type === "finish") return chunk.messageMetadata;
      if (chunk.type !== "start") {
        this.#watcher.show(() => this.#exchange.answer.take(chunk));
      } else if (this.id && this.id !== chunk.messageId) {
        return this.#stored();
      } else {
        if (this.id) this.#watcher.show(() => this.#exchange.clearAnswer());
        this.id = chunk.messageId;
        this.#watcher.started();
      }
    }
  }

  /** The server replays a running turn from its start. */
  async #rejoin() {
    const { signal } = this.#watcher;
    for (let tries = 0; tries < REJOIN_SECONDS.length && !signal.aborted; tries++) {
      if (tries) this.#exchange.answer.wait("Reconnecting");
      await new Promise((resolve) => setTimeout(resolve, 1000 * REJOIN_SECONDS[tries]));
      try {
        const response = await request("GET", `api/chat/${this.#session}/stream?html=true`, undefined, signal);
        const outcome = await (response.status === 204 ? this.#stored() : this.#read(response));
        if (outcome) return outcome;
        tries = 0;
      } catch (error) {
        if (!mayPass(error)) throw error;
      }
    }
    throw new ApiError(DROPPED, 0);
  }

  /** The turn is over, so only the history can tell how it ended. @returns {Promise<Outcome>} */
  async #stored() {
    /** @type {History} */
    const { messages } = await api("GET", `${sessionUrl(this.#session)}?html=true&limit=5`);
    const reply = messages.find(({ id }, at) =>
      this.id ? id === this.id : messages[at - 1]?.id === this.#exchange.question.id && id !== this.#replacedId,
    );
    if (!reply) return { ending: "failed", error: UNSAVED, saved: false };
    this.id = reply.id;
    this.#watcher.show(() => {
      this.#exchange.clearAnswer();
      this.#exchange.answer.replay(reply);
    });
    return reply.metadata ?? {};
  }
}

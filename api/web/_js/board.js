/** A project's saved questions as tiles, in the order that the report has them. */

import { api, sentence } from "./api.js";
import { arrange, h } from "./dom.js";
import { announce, toast } from "./feedback.js";
import { Tile } from "./tile.js";

/** @import { Saver } from "./saving.js" */
/** @import { SavedQuestion } from "./types.js" */

const AT_ONCE = 3;

export class Board {
  element = h("div", { class: "board" });
  /** @type {Tile[]} */
  #tiles = [];
  #running = 0;
  /** @type {(() => void)[]} */
  #waiting = [];
  /** Moves reach the server in the order they were made. @type {Promise<unknown>} */
  #moves = Promise.resolve();
  #movesUnsaved = 0;
  /** @type {import("./tile.js").Owner} */
  #owner;

  /** @param {string} place @param {Saver} saver @param {() => Promise<unknown>} changed */
  constructor(place, saver, changed) {
    this.#owner = {
      place,
      saver,
      changed,
      move: (tile, by) => this.#move(tile, by),
      inTurn: (work) => this.#inTurn(work),
    };
  }

  /** @param {SavedQuestion[]} questions @param {string} data It differs when an answer may. */
  show(questions, data) {
    // The server's order is behind the one on show.
    if (this.#movesUnsaved) return;
    this.#tiles = questions.map((question) => {
      const tile = this.#tiles.find((one) => one.question.id === question.id) ?? new Tile(question, this.#owner);
      tile.show(question, data);
      return tile;
    });
    this.#draw();
  }

  async refresh() {
    await Promise.all(this.#tiles.map((tile) => tile.run()));
  }

  #draw() {
    const focused = this.element.querySelector(":focus");
    arrange(
      this.element,
      this.#tiles.map(({ element }) => element),
    );
    for (const [at, tile] of this.#tiles.entries()) tile.showEnds(at === 0, at === this.#tiles.length - 1);
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  }

  /** @param {Tile} tile @param {number} by */
  #move(tile, by) {
    const position = this.#tiles.indexOf(tile) + by;
    if (!this.#tiles[position]) return;
    this.#tiles = this.#tiles.filter((other) => other !== tile).toSpliced(position, 0, tile);
    this.#draw();
    tile.element.scrollIntoView({ block: "nearest" });
    announce(`It is now tile ${position + 1} of ${this.#tiles.length}.`);
    this.#movesUnsaved++;
    this.#moves = this.#moves
      .then(() => api("PATCH", tile.url, { position }))
      .catch((error) => toast(`The tile was not moved. ${sentence(error)}`))
      .then(() => void (--this.#movesUnsaved || this.#owner.changed()));
  }

  /** @param {() => Promise<void>} work */
  async #inTurn(work) {
    if (this.#running < AT_ONCE) this.#running++;
    else await new Promise((resolve) => this.#waiting.push(() => resolve(null)));
    await work();
    const next = this.#waiting.shift();
    next ? next() : this.#running--;
  }
}

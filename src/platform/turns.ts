/** Tasks with the same key run one after another, in the order that they came, however each ends. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  has(key: string): boolean {
    return this.#last.has(key);
  }

  take<T>(key: string, task: () => Promise<T>): Promise<T> {
    const turn = Promise.allSettled([this.#last.get(key)]).then(task);
    this.#last.set(key, turn);
    return turn.finally(() => this.#last.get(key) === turn && this.#last.delete(key));
  }
}

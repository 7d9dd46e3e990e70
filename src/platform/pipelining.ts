import type { RequestListener } from "node:http";

/** apt, which pipelines the most of any client in use, sends ten. */
const MOST_WAITING = 32;

const waiting = new WeakMap<object, number>();

/**
 * Node starts on every request that a connection sends ahead, and keeps each reply until the client reads it. A client that
 * only sends would so take all of the memory. It is cut off instead.
 */
export function withBoundedPipeline(listener: RequestListener): RequestListener {
  return (request, response) => {
    const { socket } = request;
    // A reply has no socket while an earlier one is being sent.
    if (!response.socket) {
      const count = (change: number) => waiting.set(socket, (waiting.get(socket) ?? 0) + change);
      if (socket.destroyed || (waiting.get(socket) ?? 0) >= MOST_WAITING) return void socket.destroy();
      count(1);
      response.once("socket", () => count(-1));
    }
    listener(request, response);
  };
}

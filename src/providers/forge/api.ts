import { z } from "zod";
import type { ForgeCall, ForgeClient, ForgeReply } from "../../roles/provider.ts";
import { encodePath, readFollowingMoves } from "../forge-calls.ts";
import { jsonOf, replyFailure, sendingFailure, unreadable } from "./failures.ts";

const MOST_PAGES = 1000;
const PAGES_AT_ONCE = 12;

/** A request and its answer, whatever the status. */
export interface Exchange {
  call: ForgeCall;
  reply: ForgeReply;
}

export interface ApiStyle {
  url: string;
  headers: Record<string, string>;
  /** The query parameter that sizes a page, and the most that it takes. */
  page: { parameter: string; size: number };
}

export function succeeded({ call, reply }: Exchange): ForgeReply {
  if (reply.status < 200 || reply.status > 299) throw replyFailure(call, reply);
  return reply;
}

export function resultOf<T>(exchange: Exchange, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(jsonOf(succeeded(exchange)));
  if (!parsed.success) throw unreadable(exchange.call);
  return parsed.data;
}

const totalOf = ({ reply: { headers } }: Exchange) => Number(headers["x-total-count"] ?? headers["x-total"] ?? 0);

/**
 * The first page and, where it tells how many items and pages there are, the rest. Pages that are read together have no
 * order, so if any gives another total only the first is kept.
 */
async function readSideBySide(read: (page: number) => Promise<Exchange>): Promise<Exchange[]> {
  const first = await read(1);
  const { link, "x-total-pages": stated } = succeeded(first).headers;
  const last = Number(stated ?? /[?&]page=(\d+)[^>]*>; rel="last"/.exec(String(link))?.[1]);
  if (!totalOf(first) || !(last > 1)) return [first];
  if (last > MOST_PAGES) throw unreadable(first.call, `more than ${MOST_PAGES} pages`);
  const pages = [first];
  while (pages.length < last) {
    const length = Math.min(PAGES_AT_ONCE, last - pages.length);
    const batch = await Promise.all(Array.from({ length }, (_, index) => read(pages.length + index + 1)));
    for (const page of batch) succeeded(page);
    if (batch.some((page) => totalOf(page) !== totalOf(first))) return [first];
    pages.push(...batch);
  }
  return pages;
}

/** The routes below one repository, as GitHub shapes them unless a subclass says otherwise. Every error is a `ForgeFailure`. */
export class RepositoryApi {
  readonly #client: ForgeClient;
  readonly #style: ApiStyle;

  constructor(client: ForgeClient, style: ApiStyle) {
    this.#client = client;
    this.#style = style;
  }

  async send(request: ForgeCall): Promise<Exchange> {
    const call = { ...request, headers: { ...this.#style.headers, ...request.headers } };
    try {
      return { call, reply: await (call.method ? this.#client(call) : readFollowingMoves(this.#client, call)) };
    } catch (error) {
      throw sendingFailure(call, error);
    }
  }

  get(path: string, route: string, headers?: Record<string, string>): Promise<Exchange> {
    return this.send({ url: this.#url(path, route), headers });
  }

  /** Undefined when the forge has no such thing. */
  async find<T>(path: string, route: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const exchange = await this.get(path, route);
    return [404, 410].includes(exchange.reply.status) ? undefined : resultOf(exchange, schema);
  }

  /** Pages by number, since a `Link` header's address is only as right as the forge's idea of its own name. */
  async list<T extends { id: number | string }>(
    path: string,
    route: string,
    item: z.ZodType<T>,
    filter: Record<string, string> = {},
  ): Promise<T[]> {
    const { parameter, size } = this.#style.page;
    const items = new Map<T["id"], T>();
    const read = (page: number) =>
      this.get(path, `${route}?${new URLSearchParams({ ...filter, [parameter]: `${size}`, page: `${page}` })}`);
    const early = await readSideBySide(read);
    let total = 0;
    for (let page = 1; ; page++) {
      const exchange = early[page - 1] ?? (await read(page));
      const before = { known: items.size, total };
      for (const one of resultOf(exchange, z.array(item).nullable()) ?? []) items.set(one.id, one);

      const { link } = exchange.reply.headers;
      total = totalOf(exchange);
      // Removing an item moves a later one onto a page that has been read already.
      if (total < before.total) throw unreadable(exchange.call, "a list that shrank while it was being read");
      // Gitea links only some lists, and counts items that it then hides.
      const short = items.size < total && (items.size > before.known || page * size < total);
      if (!short && !/rel="next"/.test(String(link))) return [...items.values()];
      if (page === MOST_PAGES) throw unreadable(exchange.call, `more than ${MOST_PAGES} pages`);
    }
  }

  /** Each page of a list that may change while it is read, for as long as the caller goes on and the forge has more. */
  async *pages(path: string, route: string, filter: object): AsyncGenerator<Exchange> {
    const { parameter, size } = this.#style.page;
    for (let page = 1, seen = 0; ; page++) {
      const query = new URLSearchParams({ ...filter, [parameter]: `${size}`, page: `${page}` });
      const exchange = await this.get(path, `${route}?${query}`);
      yield exchange;
      const { link, "x-total-count": total = 0 } = exchange.reply.headers;
      // Gitea links only some lists, and its admin can make a page smaller than was asked for.
      const { length = 0 } =
        Number(total) > 0 ? (z.array(z.unknown()).safeParse(jsonOf(exchange.reply)).data ?? []) : [];
      seen += length;
      if (!/rel="next"/.test(String(link)) && (length === 0 || seen >= Number(total))) return;
      if (page === MOST_PAGES) throw unreadable(exchange.call, `more than ${MOST_PAGES} pages`);
    }
  }

  /** A redirect means that nothing was done. It is never followed, since a moved issue leads to another repository. */
  async write(method: string, path: string, route: string, body?: object, mayBeDenied?: boolean): Promise<Exchange> {
    const content = {
      mayBeDenied,
      ...(body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) }),
    };
    const exchange = await this.send({ method, url: this.#url(path, route), ...content });
    if (!this.saysMoved(exchange.reply)) return exchange;
    const name = await this.presentName(path);
    return name && name !== path ? this.send({ method, url: this.#url(name, route), ...content }) : exchange;
  }

  /** What a repository is called now, which differs from `path` after a rename. */
  async presentName(path: string): Promise<string | undefined> {
    return (await this.find(path, "", z.object({ full_name: z.string() })))?.full_name.toLowerCase();
  }

  protected saysMoved({ status }: ForgeReply): boolean {
    return [301, 307, 308].includes(status);
  }

  protected rootOf(path: string): string {
    return `${this.#style.url}/repos/${encodePath(path)}`;
  }

  #url(path: string, route: string): string {
    return `${this.rootOf(path)}${route && `/${route}`}`;
  }
}

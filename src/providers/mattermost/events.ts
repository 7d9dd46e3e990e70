import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { ChatUser, Frame } from "../../roles/chat.ts";
import type { EventSource, Sighting } from "../../roles/events.ts";
import { parseJson } from "../chat/calls.ts";
import { choiceSighting, mentionSighting } from "../chat/sightings.ts";
import { Channel, isByProgram, type MattermostApi, Post } from "./api.ts";

const DIRECT = "D";

const PAGE_SIZE = 200;

/** `posts` also holds the older posts of the threads that those in `order` are in. */
const PostPage = z.object({ order: z.array(z.string()).nullish(), posts: z.record(z.string(), Post).nullish() });

const Press = z.object({
  user_id: z.string(),
  channel_id: z.string(),
  post_id: z.string(),
  trigger_id: z.string().optional(),
  context: z.object({ value: z.string(), thread: z.string().optional() }),
});

const Event = z.object({
  event: z.string(),
  /** The post is JSON within the JSON. */
  data: z.object({ post: z.string().optional(), channel_type: z.string().optional() }).catch({}),
});

/** Only buttons are delivered. Mattermost signs nothing, but sends back a button's context, which it shows to nobody. */
export const MATTERMOST_EVENTS: EventSource = {
  scheme: { kind: "field", path: ["context", "secret"] },
  read({ payload }) {
    const { data } = Press.safeParse(payload);
    if (!data) return { type: "button", sightings: [], lacks: "a post's button" };
    const { user_id: user, channel_id: channel, post_id: message } = data;
    const { value, thread = message } = data.context;
    const press = data.trigger_id || randomUUID();
    return { type: "button", sightings: [choiceSighting({ channel, thread, message, user, value }, press)] };
  },
};

export function readFrame(text: string, bot: ChatUser): Frame {
  const { event, data } = Event.safeParse(parseJson(text)).data ?? {};
  if (event === "hello") return { signal: "hello" };
  const post = event === "posted" && Post.safeParse(parseJson(data?.post)).data;
  return post ? { sightings: mentionsIn(post, data?.channel_type === DIRECT, bot) } : {};
}

/** A post that has been edited is passed over, since an admin can edit anyone's. */
export async function mentionsSince(api: MattermostApi, bot: ChatUser, since: number): Promise<Sighting[]> {
  const sightings: Sighting[] = [];
  for (const { id, type, last_post_at } of (await api.find("users/me/channels", z.array(Channel))) ?? []) {
    if (last_post_at < since) continue;
    const fresh = (await postsSince(api, id, since)).filter(({ edit_at }) => edit_at === 0);
    sightings.push(...fresh.flatMap((post) => mentionsIn(post, type === DIRECT, bot)));
  }
  return sightings;
}

/** Oldest first. Asking with `since` would be shorter, but stops at 1,000 posts without saying so. */
async function postsSince(api: MattermostApi, channel: string, since: number): Promise<Post[]> {
  const found = new Map<string, Post>();
  for (let page = 0, more = true; more; page++) {
    const route = `channels/${encodeURIComponent(channel)}/posts?per_page=${PAGE_SIZE}&page=${page}`;
    const { order, posts } = (await api.find(route, PostPage)) ?? {};
    const fresh = (order ?? []).flatMap((id) => posts?.[id] ?? []).filter(({ create_at }) => create_at >= since);
    for (const post of fresh) found.set(post.id, post);
    more = fresh.length === PAGE_SIZE;
  }
  return [...found.values()].sort((a, b) => a.create_at - b.create_at);
}

function mentionsIn(post: Post, direct: boolean, bot: ChatUser): Sighting[] {
  if (post.user_id === bot.id || post.type !== "" || isByProgram(post)) return [];
  // As in Mattermost's own reading, a name in code is no mention, and a name may end a sentence.
  const text = post.message.replace(/```.*?```|`[^`\n]*`|(?<![\w@])@([\w.-]+)[:,]? ?/gs, (whole, named?: string) =>
    named?.replace(/\.+$/, "").toLowerCase() === bot.name ? "" : whole,
  );
  if (!direct && text === post.message) return [];
  const { id: message, channel_id: channel, user_id: user, root_id } = post;
  return [mentionSighting({ channel, thread: root_id || message, message, user, direct, text: text.trim() })];
}

import { newId, refuse, visible } from "./model.ts";

const FORBIDDEN = "You do not have the appropriate permissions.";

const found = (thing) => thing ?? refuse(404, "Unable to find it.");

const described = ({ members: _, ...channel }) => channel;

function joined({ model, user }, id: string) {
  const channel = model.channels.get(id);
  return channel?.members.has(user.id) ? channel : refuse(403, FORBIDDEN);
}

function readable(call, id: string) {
  const post = found(call.model.posts.get(id));
  joined(call, post.channel_id);
  return post;
}

const open = (call, channel) => described(found(channel).type === "O" ? channel : joined(call, channel.id));

function listOf({ model }, wanted, from = 0, to = undefined) {
  const posts = [...model.posts.values()].filter(wanted).toReversed().slice(from, to).map(visible);
  return { order: posts.map(({ id }) => id), posts: Object.fromEntries(posts.map((post) => [post.id, post])) };
}

/** Below /api/v4/. Each is given the call, and then whatever the stars matched. */
export const ROUTES = {
  "GET users/me": ({ user }) => user,
  "GET users/me/teams": ({ model }) => [model.team],
  "GET users/me/channels": ({ model, user }) =>
    [...model.channels.values()].filter(({ members }) => members.has(user.id)).map(described),
  "GET users/*": ({ model }, id) => found(model.users.get(id)),
  "GET teams/*/channels/name/*": (call, team, name) =>
    open(
      call,
      team === call.model.team.id ? [...call.model.channels.values()].find((each) => each.name === name) : undefined,
    ),
  "GET channels/*": (call, id) => open(call, call.model.channels.get(id)),
  "GET channels/*/members/*": (call, id, user_id) =>
    found(joined(call, id).members.has(user_id) ? { channel_id: id, user_id } : undefined),
  "GET channels/*/posts"(call, id) {
    const [since, page, asked] = ["since", "page", "per_page"].map((name) => Number(call.query.get(name)));
    const size = Math.min(asked || 60, 200);
    const range = since ? [0, 1000] : [page * size, (page + 1) * size];
    return listOf(call, (post) => post.channel_id === joined(call, id).id && post.update_at > since, ...range);
  },
  "POST channels/direct"({ model, body }) {
    const name = body.toSorted().join("__");
    return described(
      [...model.channels.values()].find((each) => each.name === name) ?? model.addChannel(name, body, "D"),
    );
  },
  "POST posts": (call) => visible(call.model.addPost(joined(call, call.body.channel_id), call.user, call.body)),
  "GET posts/*": (call, id) => visible(readable(call, id)),
  "GET posts/*/thread"(call, id) {
    const root = readable(call, id).root_id || id;
    return listOf(call, (post) => post.id === root || post.root_id === root);
  },
  "PUT posts/*/patch"(call, id) {
    const post = readable(call, id);
    if (post.user_id !== call.user.id) refuse(403, FORBIDDEN);
    const { message = post.message, props = post.props } = call.body;
    const now = call.model.now();
    return visible(Object.assign(post, { message, props, edit_at: now, update_at: now }));
  },
  async "POST posts/*/actions/*"(call, post_id, action) {
    const { channel_id, props } = readable(call, post_id);
    const actions = (props.attachments ?? []).flatMap((attachment) => attachment.actions);
    const { url, context } = found(actions.find(({ id }) => id === action && /^[a-z\d]+$/i.test(id))).integration;
    const trigger_id = newId();
    const body = JSON.stringify({ user_id: call.user.id, channel_id, post_id, trigger_id, type: "button", context });
    const reply = await fetch(url, { method: "POST", body, headers: { "content-type": "application/json" } });
    // Any other status, 202 included, is shown to the person as an error.
    return reply.status === 200 ? { status: "OK", trigger_id } : refuse(400, "Action integration error.");
  },
};

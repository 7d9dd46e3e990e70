import { expect, test } from "vitest";
import { createModel } from "../../../test/fakes/mattermost/model.ts";
import { ROUTES } from "../../../test/fakes/mattermost/routes.ts";
import { mentionsSince } from "./events.ts";

test("a missed mention is found behind more than 1,000 posts, and one from before is not", async () => {
  const model = createModel(() => {});
  const [bot, person] = [model.addUser("purser", true), model.addUser("person")];
  const channel = model.addChannel("busy", [bot.id, person.id]);
  const say = (message) => model.addPost(channel, person, { message });
  say("@purser before");
  const { create_at } = say("@purser missed");
  for (let count = 0; count < 1000; count++) say("chatter");

  const find = async (route, schema) => {
    const { pathname, searchParams: query } = new URL(route, "https://chat.test/");
    const serve = ROUTES[pathname.endsWith("posts") ? "GET channels/*/posts" : "GET users/me/channels"];
    return schema.parse(serve({ model, user: bot, query }, channel.id));
  };
  const found = await mentionsSince({ find }, { id: bot.id, name: "purser" }, create_at);
  expect([found.length, JSON.stringify(found)]).toEqual([1, expect.stringContaining("missed")]);
});

import { Failure } from "../../platform/failure.ts";
import { DEFAULT_CAPACITY, DEFAULT_LISTEN, servingFrom } from "../../server/team/serving.ts";
import { command } from "../command.ts";
import { becomeServer } from "../start-daemon.ts";
import { stopDaemon } from "../stop-daemon.ts";

export default command({
  usage: "serve [--listen HOST:PORT] [--public-url URL] [OPTIONS]",
  options: {
    listen: { value: "HOST:PORT", help: `Where to listen. The default is ${DEFAULT_LISTEN}` },
    "public-url": { value: "URL", help: "Where people and forges reach it, through your HTTPS proxy" },
    capacity: { value: "N", help: `The most sessions that it runs itself. The default is ${DEFAULT_CAPACITY}` },
    "peer-listen": { value: "HOST:PORT", help: "Where to listen for the other servers on its database" },
    "peer-address": { value: "HOST:PORT", help: "Where they reach that, if it is not the same" },
    "metrics-listen": { value: "HOST:PORT", help: "Where to serve /metrics with no key" },
    "drain-seconds": { value: "N", help: "How long it serves on after SIGTERM, while not ready" },
  },
  examples: [
    "serve",
    "serve --listen 0.0.0.0:7420 --public-url https://purser.example.com",
    "serve --public-url https://purser.example.com --peer-listen 10.0.0.11:7421 --capacity 0",
  ],
  async run(flags) {
    const serving = servingFrom(flags, process.env);
    if (process.platform !== "linux") {
      const fix = "Run it on a Linux machine, and use it from here with --server URL.";
      throw new Failure({ code: "needs-linux", message: "A server runs sessions, which need Linux.", fix });
    }
    await stopDaemon({ makeWay: true });
    return becomeServer(serving);
  },
});

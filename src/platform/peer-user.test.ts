import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { isFromAnotherUser, usersAtFarEnd } from "./peer-user.ts";

test("the user at the far end is the one whose own port is our peer's", () => {
  const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F90 0100007F:C001 01 00000000:00000000 00:00000000 00000000  1000        0 11 1
   1: 0100007F:C001 0100007F:1F90 01 00000000:00000000 00:00000000 00000000  1001        0 12 1
   2: 0100007F:C002 0100007F:1F90 01 00000000:00000000 00:00000000 00000000  1002        0 13 1
   3: 0100007F:C003 0100007F:1F90 05 00000000:00000000 03:00001770 00000000     0        0 0 3
`;
  expect(usersAtFarEnd(table, { localPort: 0x1f90, remotePort: 0xc001 })).toEqual([1001]);
  expect(usersAtFarEnd(table, { localPort: 0x1f91, remotePort: 0xc001 })).toEqual([]);
  expect(usersAtFarEnd(table, { localPort: 0x1f90, remotePort: 0xc003 })).toEqual([]);
});

test.skipIf(process.platform !== "linux")(
  "a real connection is another user's only if this is somebody else",
  async () => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const client = connect(server.address().port, "127.0.0.1");
    const [accepted] = await once(server, "connection");
    onTestFinished(() => {
      vi.restoreAllMocks();
      client.destroy();
      server.close();
    });
    expect(await isFromAnotherUser(accepted)).toBe(false);
    expect(await isFromAnotherUser({ localPort: accepted.localPort, remotePort: undefined })).toBe(true);
    const own = process.getuid();
    vi.spyOn(process, "getuid").mockReturnValue(own + 1);
    expect(await isFromAnotherUser(accepted)).toBe(own !== 0);
  },
);

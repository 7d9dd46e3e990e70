// Runs in the router's network namespace, and makes sockets there for the test, which is outside it. A socket stays in
// its namespace when it is passed out.
const { connect, createServer } = require("node:net");

process.on("message", ({ id, listen, to }) => {
  const failed = (error) => process.send({ id, error: error.message });
  if (listen) {
    const server = createServer().on("error", failed);
    server.listen(listen, "0.0.0.0", () => process.send({ id }, server, () => server.close()));
  } else {
    const socket = connect(to, () => process.send({ id }, socket)).on("error", failed);
    socket.setTimeout(2000, () => socket.connecting && socket.destroy(new Error("it does not answer")));
  }
});
process.send({ id: 0 });

import { once } from "node:events";
import { globSync, mkdtempSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { vi } from "vitest";
import { HEAP_ARGUMENT } from "../../src/server/heap.ts";
import type { Developer } from "../../test/support/developer.ts";
import { resolveName, testAuthority } from "../../test/support/network.ts";
import { PEER_CACHE } from "../../test/support/peers.ts";

/** The command that runs another under srt, which then swaps `variable` in requests to `host`, as Purser does. */
export function srt(user: Developer, { host, variable, tunnelled = [] }): string[] {
  const settings = {
    network: {
      allowedDomains: [host, ...tunnelled],
      deniedDomains: [],
      tlsTerminate: { excludeDomains: tunnelled, extraCaCertPaths: [testAuthority.file] },
    },
    filesystem: { denyRead: [], allowWrite: ["."], denyWrite: [] },
    credentials: { envVars: [{ name: variable, mode: "mask", injectHosts: [host] }] },
  };
  return [join(PEER_CACHE, "srt/bin/srt"), "--settings", user.write("srt.json", JSON.stringify(settings)), "--"];
}

/** One nginx process that serves HTTPS for each host by the directives given for it. Returns its id. */
export async function startNginx(user: Developer, sites: Record<string, string>, common = ""): Promise<number> {
  const folder = mkdtempSync("/tmp/nginx-");
  const servers = Object.entries(sites).map(([host, directives]) => {
    const file = certificateFile(folder, host);
    return `server { listen ${resolveName(host)}:443 ssl; ssl_certificate ${file}; ssl_certificate_key ${file}; ${directives} }`;
  });
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid ${folder}/pid; events { worker_connections 1024; }
    http {
      access_log off; keepalive_requests 1000000; ssl_protocols TLSv1.3;
      ${[...scratch, common, ...servers].join("\n")}
    }`,
  );
  const command = [join(PEER_CACHE, "nginx/usr/sbin/nginx"), "-e", "stderr", "-c", `${folder}/nginx.conf`];
  return listening(user.start(command), 443, Object.keys(sites)[0]);
}

/** Of a proxy that decrypts requests to `host`, and puts `key` where they carry `placeholder`. */
export interface Swap {
  host: string;
  placeholder: string;
  key: string;
}

/** Set up at its fastest: a certificate made beforehand, connections to the server shared, and no cache or log. */
export async function startSquid(user: Developer, { host, placeholder, key }: Swap) {
  const [folder, root, port] = [mkdtempSync("/tmp/squid-"), join(PEER_CACHE, "squid/usr"), 3129];
  writeFileSync(
    join(folder, "squid.conf"),
    `http_port 127.0.0.1:${port} ssl-bump tls-cert=${certificateFile(folder, host)} generate-host-certificates=off
    ssl_bump bump all
    tls_outgoing_options cafile=${testAuthority.file}
    acl granted dstdomain ${host}
    acl sealed req_header Authorization ${placeholder}
    http_access allow granted
    request_header_access Authorization deny sealed
    request_header_replace Authorization Bearer ${key}
    cache deny all
    cache_mem 0
    read_ahead_gap 256 KB
    access_log none
    cache_log /dev/null
    pid_filename none
    netdb_filename none
    pinger_enable off
    visible_hostname squid
    unlinkd_program ${root}/lib/squid/unlinkd
    logfile_daemon ${root}/lib/squid/log_file_daemon
    sslcrtd_program ${root}/lib/squid/security_file_certgen
    mime_table /dev/null
    icon_directory ${root}/share/squid/icons
    error_directory ${root}/share/squid-langpack/templates
    err_page_stylesheet /dev/null
    sslproxy_session_cache_size 0\n`,
  );
  const env = { LD_LIBRARY_PATH: globSync(`${root}/lib/*-linux-gnu`).join(":") };
  const squid = user.start([`${root}/sbin/squid`, "-N", "-d", "1", "-f", `${folder}/squid.conf`], { env });
  return { pid: await listening(squid, port), url: `http://127.0.0.1:${port}` };
}

/** Set up at its fastest: a certificate made beforehand, large replies streamed, and nothing printed or kept. */
export async function startMitmproxy(user: Developer, { host, placeholder, key }: Swap) {
  const [folder, port] = [mkdtempSync("/tmp/mitmproxy-"), 3130];
  const settings = {
    confdir: folder,
    listen_host: "127.0.0.1",
    listen_port: port,
    certs: `${host}=${certificateFile(folder, host)}`,
    ssl_verify_upstream_trusted_ca: testAuthority.file,
    upstream_cert: false,
    stream_large_bodies: "1m",
    modify_headers: `/~d ${host} & ~hq ${placeholder}/Authorization/Bearer ${key}`,
  };
  const options = Object.entries(settings).flatMap(([name, value]) => ["--set", `${name}=${value}`]);
  const mitmproxy = user.start([join(PEER_CACHE, "mitmproxy/bin/mitmdump"), "--quiet", ...options]);
  return { pid: await listening(mitmproxy, port), url: `http://127.0.0.1:${port}` };
}

/** Serves `name` with Node's own HTTP server and undici, and nothing of Purser's but its heap. Returns its id. */
export function startBareRelay(user: Developer, name: string, { host, key }: Swap): Promise<number> {
  const file = certificateFile(mkdtempSync("/tmp/relay-"), name);
  const script = [`${import.meta.dirname}/bare-relay.mjs`, resolveName(name), file, `https://${host}`, key];
  return listening(user.start(["node", HEAP_ARGUMENT, ...script]), 443, name);
}

function certificateFile(folder: string, host: string): string {
  const file = join(folder, `${host}.pem`);
  writeFileSync(file, Object.values(testAuthority.certificateFor(host)).join(""));
  return file;
}

/** Gives the process's id once it accepts connections. */
async function listening({ child, output }: ReturnType<Developer["start"]>, port: number, host = "127.0.0.1") {
  await vi.waitFor(async () => {
    const socket = connect(port, host);
    const down = () => Promise.reject(new Error(`${child.spawnfile} is not up: ${output.stdout}${output.stderr}`));
    await once(socket, "connect").catch(down);
    socket.destroy();
  }, 30_000);
  return child.pid;
}

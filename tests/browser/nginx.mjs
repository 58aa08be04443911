// A real nginx with the example's location, and a shared dashboard behind it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { eventually, repository, reservedPort } from "./project.mjs";

/**
 * Returns the dashboard's public address. With `tls`, the certificate is `site.pem` in the project.
 * @param {import("./project.mjs").Project} project
 * @param {{ adapt?: (example: string) => string, tls?: boolean }} options
 */
export async function behindNginx(project, { adapt = (example) => example, tls = false }) {
  const port = await reservedPort();
  const address = `${tls ? "https" : "http"}://127.0.0.1:${port}/fairway`;
  project.configure(`[dashboard]\npublic_url = "${address}"\n${readFileSync(join(project.root, ".fairway/config.toml"), "utf8")}`);
  const { url } = await project.serve("--shared");
  const example = readFileSync(join(repository, "contrib/nginx.conf"), "utf8").replace("http://127.0.0.1:7878", url);
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ");
  if (tls) {
    project.run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout site.key -out site.pem \
      -subj /CN=dashboard -addext subjectAltName=IP:127.0.0.1`);
  }
  const secure = tls ? " ssl http2; ssl_certificate site.pem; ssl_certificate_key site.key" : "";
  const site = `server { listen 127.0.0.1:${port}${secure}; ${adapt(example)} location / { return 200 "$http_cookie"; } }`;
  const config = `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${folders} ${site} }`;
  writeFileSync(join(project.root, "nginx.conf"), config);
  const nginx = project.start("nginx", ["-p", project.root, "-c", "nginx.conf", "-e", "stderr"]);
  const answers = () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => socket.destroy(), () => null);
  };
  await eventually("nginx to start", () => nginx.exitCode !== null || answers());
  assert.equal(nginx.exitCode, null, "nginx did not start");
  return address;
}

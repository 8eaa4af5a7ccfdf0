// A real benchd with its own state, socket and HTTP port.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export class Daemon {
  directory = mkdtempSync(join(tmpdir(), "benchd-web-"));
  // Added to that of the daemon and its workers.
  environment = {};
  #socket = `unix:${this.directory}/socket`;
  #address = "127.0.0.1:0";
  #build;
  #flags;
  #child;

  constructor(build, flags = [], stateDirectory = join(this.directory, "state")) {
    this.#build = build;
    this.#flags = ["--state-dir", stateDirectory, ...flags];
    writeFileSync(join(this.directory, "benchd.toml"), "");
  }

  // One with the fake worker, whose devices do as the files in its directory say.
  static withFakeHardware(build, name = "home", flags = []) {
    const workers = ["--worker-dir", join(build, "libexec/benchd/tests/fake-workers")];
    const daemon = new Daemon(build, ["--no-auth", "--node-name", name, ...workers, ...flags]);
    daemon.environment = { FAKE_HARDWARE: daemon.directory, BENCHD_HOST_ROOT: daemon.directory };
    return daemon;
  }

  get pid() {
    return this.#child.pid;
  }

  get url() {
    return `http://${this.#address}/`;
  }

  // A second start keeps the state and the port.
  async start() {
    const words = [
      ["--config", join(this.directory, "benchd.toml")],
      ["--listen", this.#socket],
      ["--http", this.#address],
      this.#flags,
    ];
    this.#child = spawn(join(this.#build, "bin/benchd"), words.flat(), {
      env: { ...process.env, ...this.environment, BENCHD_LOCK_DIR: join(this.directory, "locks") },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#address = await new Promise((resolve, reject) => {
      let log = "";
      this.#child.on("error", reject);
      this.#child.on("exit", () => reject(new Error(`benchd exited:\n${log}`)));
      this.#child.stderr.on("data", (text) => {
        log += text;
        const address = log.match(/http:\/\/(127\.0\.0\.1:\d+)\D/)?.[1];
        if (address) {
          resolve(address);
        }
      });
    });
    return this;
  }

  async stop() {
    if (this.#child?.kill()) {
      await once(this.#child, "exit");
    }
  }

  async remove() {
    await this.stop();
    rmSync(this.directory, { recursive: true });
  }

  // Runs a line of bash in which benchctl talks to this daemon, and gives its JSON.
  shell(line) {
    return this.#run("bash", ["-c", `${line} --format json`]).then(JSON.parse);
  }

  benchctl(...words) {
    return this.#run("benchctl", [...words, "--format", "json"]).then(JSON.parse);
  }

  // What it prints for people.
  text(...words) {
    return this.#run("benchctl", words);
  }

  // For a command that is to exit with a failure or a finding.
  failing(...words) {
    return this.benchctl(...words).then(
      () => Promise.reject(new Error(`${words.join(" ")} succeeded`)),
      (error) => JSON.parse(error.stdout),
    );
  }

  async home() {
    const [{ node: name, node_id: id }] = (await this.benchctl("devices")).devices;
    return { name, id };
  }

  write(name, text) {
    const path = join(this.directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o755 });
    return path;
  }

  async readToken(name) {
    return (await this.benchctl("token", "create", name, "--role", "read")).secret;
  }

  import(results) {
    const file = join(this.directory, "results.jsonl");
    writeFileSync(file, results.map((result) => `${JSON.stringify(result)}\n`).join(""));
    return this.benchctl("import", file);
  }

  async #run(program, words) {
    const PATH = `${join(this.#build, "bin")}:${process.env.PATH}`;
    const env = { ...process.env, PATH, BENCHD_SERVER: this.#socket };
    const { stdout } = await promisify(execFile)(program, words, { env, maxBuffer: 1 << 26 });
    return stdout;
  }
}

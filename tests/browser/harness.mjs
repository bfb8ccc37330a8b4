// @ts-check
// What the walks share: the binary, a browser, and the checks that every page must pass.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:test").TestContext} Test */

export const PASSWORD = "correct horse battery";
export const WIDE = { width: 1360, height: 860 };
const BINARY = process.env.TICKMARK_BINARY ?? "tickmark";

/** @type {(...words: string[]) => string} */
export const tickmark = (...words) => execFileSync(BINARY, words, { encoding: "utf8", env: {}, stdio: "pipe" });

/** @type {(output: string) => string[]} */
export const invitationsIn = (output) => output.match(/\/invite\/\w+/g) ?? [];

/**
 * Runs `serve` or `demo` until the test ends.
 * @type {(test: Test, command: string, env?: Record<string, string>) => Promise<{site: string, output: string}>}
 */
export function serve(test, command, env = {}) {
  const server = spawn(BINARY, [command, "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "pipe", "inherit"] });
  test.after(() => server.kill("SIGKILL"));
  return new Promise((resolve, reject) => {
    let output = "";
    server.on("exit", () => reject(new Error(output)));
    server.stdout.on("data", (text) => {
      const site = (output += text).match(/Listening on (\S+)\. /)?.[1];
      if (site) resolve({ site, output });
    });
  });
}

/**
 * Returns a function that opens a page with cookies of its own. The test fails if a page breaks the security policy,
 * or asks for anything beyond loopback.
 * @type {(test: Test, site: string) => Promise<() => Promise<Page>>}
 */
export async function launch(test, site) {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.TICKMARK_TEST_CHROMIUM ?? onPath.find(existsSync);
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  /** @type {string[]} */
  const breaches = [];
  test.after(async () => {
    await browser.close();
    assert.deepEqual(breaches, []);
  });
  return async () => {
    const page = await browser.newPage({ baseURL: site, viewport: WIDE });
    page.setDefaultTimeout(60_000);
    page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && breaches.push(message.text()));
    page.on("request", (request) => /^(data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || breaches.push(request.url()));
    return page;
  };
}

/**
 * Fails on a serious accessibility issue, or if the page scrolls sideways.
 * @type {(page: Page, name: string) => Promise<void>}
 */
export async function inspect(page, name) {
  await page.waitForLoadState();
  const folder = process.env.TICKMARK_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true, caret: "initial" });
  await page.evaluate(axe.source);
  /** @type {import("axe-core").AxeResults} */
  const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(serious.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html}`), []);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} scrolls sideways`);
}

/** @type {(page: Page, name: string) => Promise<void>} */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** @type {(page: Page, name: string) => Promise<void>} */
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).first().click();

/** @type {(page: Page, text: string | RegExp) => Promise<void>} */
export const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

/**
 * Saves the download that `act` starts in the working folder, and returns its name.
 * @type {(page: Page, act: () => Promise<void>) => Promise<string>}
 */
export async function download(page, act) {
  const [file] = await Promise.all([page.waitForEvent("download"), act()]);
  await file.saveAs(file.suggestedFilename());
  return file.suggestedFilename();
}

/**
 * Accepts the invitation that is on the page, and returns the authenticator's next code.
 * @type {(page: Page) => Promise<() => string>}
 */
export async function accept(page) {
  const key = await page.locator("#authenticator-key").innerText();
  const step = () => Math.floor(Date.now() / 30_000);
  await page.getByLabel("Choose a password").fill(PASSWORD);
  await page.getByLabel("Code from").fill(code(key, step()));
  await press(page, "Accept the invitation");
  await page.waitForURL("**/evidence");
  return () => code(key, step() + 1);
}

/**
 * RFC 6238, written apart from the server's library.
 * @type {(key: string, step: number) => string}
 */
function code(key, step) {
  const digit = (/** @type {string} */ letter) => BigInt("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(letter));
  const secret = [...key].reduce((number, letter) => number * 32n + digit(letter), 0n).toString(16).padStart(40, "0");
  const mac = createHmac("sha1", Buffer.from(secret, "hex")).update(step.toString(16).padStart(16, "0"), "hex").digest();
  return String((mac.readUInt32BE(mac[19] & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
}

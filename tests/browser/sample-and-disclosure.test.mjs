// An auditor who may not see content draws from a withheld pack, and checks what the company then discloses.
// tests/portal/browser.rs writes the records.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { accept, download, follow, inspect, invitationsIn, launch, press, sees, serve, tickmark } from "./harness.mjs";

test("an auditor goes from a withheld pack through a sample to checked records", async (t) => {
  tickmark("init", "--name", "Acme Insurance");
  tickmark("trust", "add", "recorder.pem");
  tickmark("import", "july.jsonl");
  const newPage = await launch(t, (await serve(t, "serve")).site);
  const join = async (email, ...terms) => {
    const page = await newPage();
    await page.goto(invitationsIn(tickmark("invite", email, "--role", ...terms))[0]);
    await accept(page);
    return page;
  };
  const auditor = await join("pat@assurance.example", "auditor", "--period", "2026-Q3");
  const lead = await join("lead@acme.example", "admin");

  const pack = await download(auditor, () => press(auditor, "Download report"));
  await sees(auditor, "without record content");
  const key = await download(auditor, () => follow(auditor, "workspace's public key"));
  await follow(auditor, "Draw a sample");
  await auditor.getByLabel("Seed").fill("blue heron 41");
  await auditor.getByLabel("Tolerable rate (%)").fill("10");
  await press(auditor, "Draw");
  await sees(auditor, "Drew 29 of 40 records");
  await inspect(auditor, "sample-drawn");
  assert.equal(await auditor.getByRole("button", { name: "the drawn records" }).count(), 0);
  assert.match(await download(auditor, () => press(auditor, "Download the workpaper")), /-workpaper\.xlsx$/);

  await lead.goto(auditor.url());
  await lead.getByLabel("Seed").fill("blue heron 41");
  await lead.getByLabel(/^Size/).fill("29");
  await press(lead, "Draw");
  const drawn = await download(lead, () => press(lead, "Disclose the drawn records"));

  const command = ["verify", pack, "--trust", key, "--disclosed", drawn, "--seed='blue heron 41'", "--size", "29"];
  assert.equal(await auditor.locator("#check-disclosed").innerText(), `tickmark ${command.join(" ")}`);
  const verify = () => JSON.parse(tickmark(...command.map((word) => word.replaceAll("'", "")), "--json"));
  const { verdict, disclosed } = verify();
  assert.deepEqual([verdict, disclosed], ["valid", { records: 29, drawn: 29, missing: [] }]);
  writeFileSync(drawn, readFileSync(drawn, "utf8").replace("prompt of", "edited prompt of"));
  assert.throws(verify, { status: 1 });

  await follow(auditor, "Evidence pack for 2026 Q3");
  await follow(auditor, "Reconcile a list");
  writeFileSync("ids.csv", "Run id\nfiller-000\nfiller-001\nfiller-001\nnever-logged\n");
  await auditor.getByLabel("List of ids").setInputFiles("ids.csv");
  await press(auditor, "Compare");
  await sees(auditor, "Missing 1");
  await inspect(auditor, "reconciled");
  assert.match(await download(auditor, () => follow(auditor, "Download the workbook")), /-reconciliation\.xlsx$/);

  await lead.goto("/settings/retention");
  await lead.getByLabel("Run or receipt ids").fill("filler-000\nfiller-001\nnever-logged");
  await lead.getByLabel("Legal ground").fill("GDPR Article 17");
  await press(lead, "Review before erasing");
  await lead.getByLabel("cannot be undone").check();
  await inspect(lead, "erase");
  await press(lead, "Erase for good");
  await sees(lead, "Erased the text of 2 records");
  await inspect(lead, "erasure");
  await auditor.goto("/runs?q=filler-000");
  await follow(auditor, "filler-000");
  await sees(auditor, "Its text was erased");
  await inspect(auditor, "erased");
});

// From an empty workspace to a verified pack, with no terminal after `init`. tests/portal/browser.rs writes the records.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { PASSWORD, accept, download, follow, inspect, invitationsIn, launch, press, sees, serve, tickmark } from "./harness.mjs";

test("a compliance lead and an auditor do their whole jobs", async (t) => {
  const [firstLink] = invitationsIn(tickmark("init", "--name", "Acme Insurance"));
  const newPage = await launch(t, (await serve(t, "serve")).site);

  const lead = await newPage();
  await lead.goto(firstLink);
  await inspect(lead, "invitation");
  await lead.getByLabel("E-mail address").fill("lead@acme.example");
  await accept(lead);
  await lead.keyboard.press("Tab");
  await lead.keyboard.press("Enter");
  assert.equal(await lead.evaluate("document.activeElement.id"), "content", "the first key skips the navigation");
  const empty = ["evidence", "frameworks", "frameworks/eu-logging", "runs", "packs", "audit-log", "activity?by=nobody"];
  for (const address of [...empty, "audit-log/checkpoints?before=1", "settings/tokens", "settings/keys"]) {
    await lead.goto(`/${address}`);
    await inspect(lead, `empty-${address.replace(/\W/g, "-")}`);
  }

  await lead.getByLabel("Key file").setInputFiles("recorder.pem");
  await press(lead, "Trust");
  await sees(lead, "Trusted 1 new key");
  await follow(lead, "Upload");
  await lead.getByLabel("Record files").setInputFiles(["july.jsonl", "more.jsonl"]);
  await press(lead, "Upload and seal");
  await sees(lead, "New 15");
  await inspect(lead, "uploaded");

  await follow(lead, "See the evidence");
  await lead.getByText("Period:").locator("..").click();
  await inspect(lead, "period-menu");
  await follow(lead, "2026 Q2");
  await sees(lead, "1 Apr to 30 Jun 2026");
  // A file where the folder of packs belongs makes the build fail.
  writeFileSync("tickmark-data/packs", "");
  await press(lead, "Download report");
  await sees(lead, "No pack was issued");
  await inspect(lead, "failed-job");
  rmSync("tickmark-data/packs");
  await follow(lead, "Back to Evidence");
  const leadsPack = await download(lead, () => press(lead, "Download report"));
  assert.match(leadsPack, /^evidence-2026-Q2-\d+\.zip$/);
  await inspect(lead, "pack");
  assert.match(await download(lead, () => follow(lead, "Download the PDF")), /\.pdf$/);

  await follow(lead, "Settings");
  await follow(lead, "Invite someone");
  await lead.getByLabel("E-mail address").fill("pat@assurance.example");
  await lead.getByLabel("2026 Q3").check();
  await lead.getByLabel("Visible").check();
  await inspect(lead, "invite");
  await press(lead, "Create the link");
  const link = await lead.locator("#new-link").innerText();
  await inspect(lead, "people-invited");

  const auditor = await newPage();
  await auditor.goto(link);
  const nextCode = await accept(auditor);
  await press(auditor, "Sign out");
  await sees(auditor, "You are signed out");
  await inspect(auditor, "sign-in");
  await auditor.getByLabel("E-mail address").fill("pat@assurance.example");
  await auditor.getByLabel("Password").fill(PASSWORD);
  await auditor.getByLabel("Code from").fill(nextCode());
  await auditor.keyboard.press("Enter");
  await sees(auditor, "Records 14");
  await inspect(auditor, "auditor-evidence");

  await follow(auditor, "Frameworks");
  await follow(auditor, "Automatic event logging");
  await follow(auditor, "edited");
  await sees(auditor, "The chain breaks here");
  assert.equal(await download(auditor, () => follow(auditor, "Download")), "runback-audit-edited.json");
  await follow(auditor, "Inclusion proof");
  await sees(auditor, "This entry is in the signed ledger");
  await follow(auditor, "Audit log");
  await press(auditor, "Verify now");
  await sees(auditor, "The ledger is intact");
  await inspect(auditor, "auditor-audit-log");

  await follow(auditor, "Evidence");
  const pack = await download(auditor, () => press(auditor, "Download report"));
  const key = await download(auditor, () => follow(auditor, "workspace's public key"));
  const report = JSON.parse(tickmark("verify", pack, "--trust", key, "--json"));
  assert.deepEqual([report.verdict, report.records.total, report.records.invalid], ["valid", 14, 1]);

  const stranger = await newPage();
  await stranger.goto("/verify");
  await inspect(stranger, "verify");
  await stranger.getByLabel("Files").setInputFiles([pack, "runback-audit-edited.json"]);
  await stranger.getByLabel("Key file").setInputFiles(key);
  await press(stranger, "Verify");
  await sees(stranger, "The key that you gave signed this pack");
  assert.deepEqual(await stranger.locator(".card > header .badge").allInnerTexts(), ["Valid", "Invalid"]);
  await inspect(stranger, "verified");

  await follow(lead, "Activity");
  await sees(lead, /Downloaded record \d+/);
  await inspect(lead, "activity");
  await follow(lead, "Settings");
  await press(lead, "Preview");
  await sees(lead, "Previewing as pat@assurance.example");
  await lead.goto("/evidence?period=2026-Q2");
  await inspect(lead, "preview-not-found");
  await press(lead, "End preview");
  await follow(lead, "Edit");
  await inspect(lead, "edit-access");
  await press(lead, "Revoke access");
  await sees(lead, "Their access has ended");
  await follow(auditor, "Runs");
  await auditor.waitForURL("**/sign-in?*");
});

// Opens the demo's two links, and inspects its full pages in light, in dark and on a phone.

import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { WIDE, accept, follow, inspect, invitationsIn, launch, press, sees, serve } from "./harness.mjs";

test("the demo's pages pass inspection", async (t) => {
  const { site, output } = await serve(t, "demo");
  const newPage = await launch(t, site);
  const [lead, auditor] = [await newPage(), await newPage()];
  for (const [index, page] of [lead, auditor].entries()) {
    await page.goto(invitationsIn(output)[index]);
    await accept(page);
  }
  await sees(auditor, "Daily activity");
  await inspect(lead, "demo-evidence");
  await inspect(auditor, "demo-auditor-evidence");
  await lead.goto("/upload");
  await lead.getByLabel("Record files").setInputFiles("failures.jsonl");
  await press(lead, "Upload and seal");
  await sees(lead, "New 2");
  await lead.goto("/settings/tokens");
  await lead.getByLabel("Name").fill("nightly-export");
  await press(lead, "Create token");
  await sees(lead, "Copy this token now");
  await inspect(lead, "new-token");

  await lead.goto("/registers/incidents/new");
  await lead.getByLabel(/^Id/).fill("INC-NEW");
  await lead.getByLabel("Title").fill("Refunds were paid twice");
  await lead.getByLabel("Became aware").fill("yesterday");
  await lead.getByLabel("Material").selectOption("Yes");
  await lead.getByLabel("Decided by").fill("Chief Risk Officer");
  await press(lead, "Save");
  await sees(lead, "Nothing was saved");
  await inspect(lead, "row-mistakes");
  await lead.getByLabel("Became aware").fill(new Date(Date.now() - 20 * 3600_000).toISOString().slice(0, 16) + "Z");
  await press(lead, "Save");
  await follow(lead, "Correct");
  await lead.getByLabel("Title").fill("Three refunds were paid twice");
  await press(lead, "Save");
  await sees(lead, "Corrected");
  const row = new URL(lead.url()).pathname;
  await lead.goto("/registers/documents/load");
  writeFileSync("documents.csv", "Id,Title,Approved\nD-9,Plan,01/02/2026\n");
  await lead.getByLabel(/^Sheet/).setInputFiles("documents.csv");
  await press(lead, "Load and seal");
  await sees(lead, "Nothing was loaded");
  await inspect(lead, "sheet-mistakes");
  for (const address of ["registers", "registers/incidents", "signals"]) {
    await auditor.goto(`/${address}`);
    await inspect(auditor, `auditor-${address.replace("/", "-")}`);
  }

  const firstRecord = async (address, hasText) => {
    await lead.goto(address);
    return lead.locator("tbody tr", { hasText }).getByRole("link").first().getAttribute("href");
  };
  const invalid = await firstRecord("/runs?verdict=invalid");
  const pack = await firstRecord("/packs");
  const pages = {
    evidence: "/evidence",
    frameworks: "/frameworks",
    control: "/frameworks/eu-logging",
    "control-clocks": "/frameworks/cps-notify-72h",
    "control-document": "/frameworks/cps-bcp",
    "control-signals": "/frameworks/cps-incidents",
    signals: "/signals",
    "run-signal": await firstRecord("/signals", "Failed run"),
    registers: "/registers",
    register: "/registers/incidents",
    row,
    "row-form": `${row}/correct`,
    document: await firstRecord("/registers/documents"),
    "document-form": "/registers/documents/new",
    sheet: "/registers/documents/load",
    runs: "/runs",
    "run-invalid": invalid,
    run: await firstRecord("/runs?status=error"),
    receipt: await firstRecord("/runs", "Receipt"),
    entry: invalid.replace("/runs", "/audit-log/entries"),
    packs: "/packs",
    pack,
    sample: `${pack}/sample`,
    reconcile: `${pack}/reconcile`,
    "audit-log": "/audit-log",
    checkpoints: "/audit-log/checkpoints",
    activity: "/activity",
    upload: "/upload",
    verify: "/verify",
    people: "/settings/people",
    invite: "/settings/people/invite",
    tokens: "/settings/tokens",
    keys: "/settings/keys",
    "signing-key": "/settings/signing-key",
    "own-frameworks": "/settings/frameworks",
    retention: "/settings/retention",
    workspace: "/settings/workspace",
  };
  // Two passes cover both colour schemes and both layouts. Screenshots are worth a third.
  const looks = [["light", "light", WIDE], ["narrow", "dark", { width: 390, height: 800 }]];
  if (process.env.TICKMARK_SCREENSHOTS) looks.push(["dark", "dark", WIDE]);
  for (const [look, colorScheme, viewport] of looks) {
    await lead.emulateMedia({ colorScheme });
    await lead.setViewportSize(viewport);
    for (const [name, address] of Object.entries(pages)) {
      await lead.goto(address);
      if (name === "frameworks") await lead.getByText("which are not tested").first().click();
      await inspect(lead, `${look}-${name}`);
    }
  }
});

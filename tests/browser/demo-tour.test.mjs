// Opens the demo's two links, and inspects its full pages in light, in dark and on a phone.

import { test } from "node:test";
import { WIDE, accept, inspect, invitationsIn, launch, press, sees, serve } from "./harness.mjs";

test("the demo's pages pass inspection", async (t) => {
  const { site, output } = await serve(t, "demo");
  const newPage = await launch(t, site);
  const [lead, auditor] = [await newPage(), await newPage()];
  for (const [index, page] of [lead, auditor].entries()) {
    await page.goto(invitationsIn(output)[index]);
    await accept(page);
  }
  await sees(auditor, "Daily activity");
  await lead.goto("/settings/tokens");
  await lead.getByLabel("Name").fill("nightly-export");
  await press(lead, "Create token");
  await sees(lead, "Copy this token now");
  await inspect(lead, "new-token");

  const firstRecord = async (address, hasText) => {
    await lead.goto(address);
    return lead.locator("tbody tr", { hasText }).getByRole("link").first().getAttribute("href");
  };
  const invalid = await firstRecord("/runs?verdict=invalid");
  const pages = {
    evidence: "/evidence",
    frameworks: "/frameworks",
    control: "/frameworks/eu-logging",
    runs: "/runs",
    "run-invalid": invalid,
    run: await firstRecord("/runs?status=error"),
    receipt: await firstRecord("/runs", "Receipt"),
    entry: invalid.replace("/runs", "/audit-log/entries"),
    packs: "/packs",
    "audit-log": "/audit-log",
    checkpoints: "/audit-log/checkpoints",
    activity: "/activity",
    upload: "/upload",
    verify: "/verify",
    people: "/settings/people",
    invite: "/settings/people/invite",
    tokens: "/settings/tokens",
    keys: "/settings/keys",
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
      await inspect(lead, `${look}-${name}`);
    }
  }
});

// Signs in through a real OpenID provider on loopback, which insists on PKCE.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import Provider from "oidc-provider";
import { follow, inspect, invitationsIn, launch, press, sees, serve, tickmark } from "./harness.mjs";

const people = {
  pat: { email: "pat@assurance.example", email_verified: true },
  unverified: { email: "pat@assurance.example", email_verified: false },
  namesake: { email: "pat@assurance.example", email_verified: true },
  uninvited: { email: "sam@assurance.example", email_verified: true },
};

test("only an invited, verified person signs in, and their account follows the subject", async (t) => {
  tickmark("init", "--name", "Acme Insurance");
  const [link] = invitationsIn(tickmark("invite", people.pat.email, "--role", "auditor", "--period", "2026-Q3"));
  const listener = createServer().listen(0, "127.0.0.1");
  t.after(() => listener.close().closeAllConnections());
  await once(listener, "listening");
  const issuer = `http://127.0.0.1:${listener.address().port}`;
  const settings = { TICKMARK_OIDC_ISSUER: issuer, TICKMARK_OIDC_CLIENT_ID: "tickmark", TICKMARK_OIDC_CLIENT_SECRET: "s3cret" };
  const { site } = await serve(t, "serve", settings);
  listener.on("request", provider(issuer, site));
  const newPage = await launch(t, site);

  const signIn = async (subject, start, alter = (address) => address) => {
    const page = await newPage();
    await page.goto(start);
    const href = await page.getByRole("link", { name: "Continue with single sign-on" }).getAttribute("href");
    const redirect = await page.request.get(href, { maxRedirects: 0 });
    await page.goto(alter(redirect.headers().location));
    await page.getByLabel("Subject").fill(subject);
    await press(page, "Continue");
    return page;
  };
  await sees(await signIn("unverified", link), "has not verified your e-mail address");
  await sees(await signIn("uninvited", link), "has no invitation");
  await sees(await signIn("pat", link, (address) => address.replace("state=", "state=x")), "started in another browser");
  await sees(await signIn("pat", link, (address) => address.replace("nonce=", "nonce=x")), "Single sign-on failed");

  const pat = await signIn("pat", link);
  await sees(pat, "Read-only access");
  await follow(pat, "Activity");
  await sees(pat, "Signed in through single sign-on");
  await press(pat, "Sign out");
  await sees(pat, "You are signed out");
  await inspect(pat, "sign-in-with-provider");
  await follow(pat, "Continue with single sign-on");
  await sees(pat, "Read-only access");

  await sees(await signIn("namesake", "/sign-in"), "has no invitation");
  people.pat.email = "pat.renamed@assurance.example";
  const renamed = await signIn("pat", "/runs");
  await sees(renamed, "Read-only access");
  assert.equal(new URL(renamed.url()).pathname, "/runs");
});

// The provider's own sign-in page loads a web font, so this brings a plain one.
function provider(issuer, site) {
  const oidc = new Provider(issuer, {
    clients: [{ client_id: "tickmark", client_secret: "s3cret", redirect_uris: [`${site}/sign-in/sso/callback`] }],
    claims: { email: ["email", "email_verified"] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
  });
  const protocol = oidc.callback();
  return async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, issuer);
    if (!pathname.startsWith("/interaction/")) return protocol(request, response);
    const accountId = searchParams.get("subject");
    if (!accountId) {
      const form = "<form><label>Subject <input name=subject></label><button>Continue</button></form>";
      return response.setHeader("Content-Type", "text/html").end(form);
    }
    const grant = new oidc.Grant({ accountId, clientId: "tickmark" });
    grant.addOIDCScope("openid email");
    await oidc.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
  };
}

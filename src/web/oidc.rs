//! Single sign-on through OpenID Connect: the authorization code flow with PKCE, state and nonce.

use anyhow::{Context, Result, ensure};
use oauth2::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse as _,
};
use openidconnect::{
    IssuerUrl, Nonce, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims},
};
use reqwest::blocking::Client;

use super::PublicUrl;
use crate::{
    app::{Refused, portal::ProviderIdentity},
    digest::Digest,
    remote::http,
};

pub struct Provider {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
}

/// What the browser keeps while it is at the provider, so that a stranger who starts a sign-on costs us nothing.
pub struct Attempt {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

type Discovered =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

impl Provider {
    pub fn new(issuer: String, client_id: String, client_secret: Option<String>) -> Result<Self> {
        let issuer = IssuerUrl::new(issuer).context("the issuer is not a URL")?;
        ensure!(http::is_private(issuer.url()), "the issuer must use https");
        Ok(Self { issuer, client_id: ClientId::new(client_id), client_secret: client_secret.map(ClientSecret::new) })
    }

    /// Where to send the browser, and what it must bring back.
    pub(super) fn begin(&self, site: &PublicUrl) -> Result<(String, Attempt)> {
        let client = self.discover(site, &http::client(self.issuer.url(), http::BRIEF)?)?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let request =
            client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random);
        let (url, state, nonce) = request.add_scope(Scope::new("email".into())).set_pkce_challenge(challenge).url();
        Ok((
            url.into(),
            Attempt { state: state.into_secret(), nonce: nonce.secret().clone(), verifier: verifier.into_secret() },
        ))
    }

    pub(super) fn finish(
        &self,
        site: &PublicUrl,
        attempt: Attempt,
        state: &str,
        code: &str,
    ) -> Result<ProviderIdentity> {
        Refused::unless(
            Digest::of(state) == Digest::of(&attempt.state),
            "this sign-in was started in another browser or tab; try again",
        )?;
        let http = http::client(self.issuer.url(), http::BRIEF)?;
        let client = self.discover(site, &http)?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.into()))?;
        let tokens = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier))
            .request(&http)
            .context("the code was refused")?;
        let id_token = tokens.id_token().context("the provider sent no ID token")?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce))
            .context("the ID token is not valid")?;

        // An address and its verification count only if they come from the same place.
        let (email, is_verified) = match (claims.email(), claims.email_verified()) {
            (Some(email), Some(is_verified)) => (Some(email.to_string()), is_verified),
            _ => {
                let request = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))?;
                let info: CoreUserInfoClaims = request.request(&http).context("the provider's UserInfo failed")?;
                (info.email().map(|email| email.to_string()), info.email_verified() == Some(true))
            }
        };
        let unverified = || Refused("your identity provider has not verified your e-mail address".into());
        let email = email.filter(|_| is_verified).ok_or_else(unverified)?.parse()?;
        Ok(ProviderIdentity { issuer: claims.issuer().to_string(), subject: claims.subject().to_string(), email })
    }

    /// Asked afresh each time, so that the provider can rotate its keys and can be down when we start.
    fn discover(&self, site: &PublicUrl, http: &Client) -> Result<Discovered> {
        let metadata =
            CoreProviderMetadata::discover(&self.issuer, http).context("cannot reach the identity provider")?;
        let client = CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.client_secret.clone());
        Ok(client.set_redirect_uri(RedirectUrl::new(format!("{site}/sign-in/sso/callback"))?))
    }
}

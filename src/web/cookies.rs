//! The portal's three cookies. Scripts cannot read them, and other sites' forms do not send them.

use actix_web::{
    HttpRequest,
    cookie::{Cookie, SameSite, time::Duration},
};

#[derive(Clone, Copy)]
pub enum Jar {
    SignIn,
    /// Part of the CSRF token.
    Browser,
    /// The state, nonce and PKCE verifier of a single sign-on that is under way.
    Provider,
}

pub struct Cookies {
    received: Vec<Cookie<'static>>,
    is_https: bool,
}

impl Cookies {
    pub fn of(http: &HttpRequest, is_https: bool) -> Self {
        Self { received: http.cookies().map(|cookies| cookies.clone()).unwrap_or_default(), is_https }
    }

    pub fn get(&self, jar: Jar) -> Option<&str> {
        let name = self.name(jar);
        self.received.iter().find(|cookie| cookie.name() == name).map(Cookie::value).filter(|value| !value.is_empty())
    }

    pub fn set(&self, jar: Jar, value: &str) -> Cookie<'static> {
        let cookie = Cookie::build(self.name(jar), value.to_owned()).path("/").http_only(true).secure(self.is_https);
        let cookie = if let Jar::Provider = jar { cookie.max_age(Duration::minutes(10)) } else { cookie };
        cookie.same_site(SameSite::Lax).finish()
    }

    pub fn clear(&self, jar: Jar) -> Cookie<'static> {
        let mut cookie = self.set(jar, "");
        cookie.make_removal();
        cookie
    }

    /// Browsers take a `__Host-` cookie only from this very host over HTTPS, so a sibling domain cannot plant one.
    fn name(&self, jar: Jar) -> String {
        let name = match jar {
            Jar::SignIn => "tickmark_sign_in",
            Jar::Browser => "tickmark_browser",
            Jar::Provider => "tickmark_provider",
        };
        format!("{}{name}", if self.is_https { "__Host-" } else { "" })
    }
}

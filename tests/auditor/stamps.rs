//! RFC 3161 tokens, against `openssl ts` in both directions.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use der::{Any, Decode, Encode, Tag};
use tickmark::stamp::{Authorities, StampError, Token, request};

use crate::support::tsa::{KeyKind, Tsa};

const MESSAGE: &[u8] = b"ledger head";

/// Made with openssl for `MESSAGE`, under a certificate that expired in 2021.
const KEPT_TOKEN: &[u8] = include_bytes!("stamps/token.der");
const KEPT_ROOT: &str = include_str!("stamps/root.pem");

fn trusting(tsa: &Tsa, name: &str) -> Authorities {
    Authorities::from_pem(&tsa.pem(name)).unwrap()
}

fn stamp(tsa: &Tsa, options: &str) -> Token {
    let request = request(MESSAGE);
    request.accept(&tsa.reply_with(request.der(), options)).unwrap()
}

/// A token that `openssl ts` would refuse to make: of any time, under any certificate.
fn made_by_hand(tsa: &Tsa, time: &str, signer: &str, options: &str) -> Token {
    tsa.write("honest.der", stamp(tsa, "").der());
    tsa.openssl("cms -verify -noverify -binary -inform DER -in honest.der -out statement.der").exits(0);
    let mut fields = Vec::<Any>::from_der(&tsa.read("statement.der")).unwrap();
    fields[4] = Any::new(Tag::GeneralizedTime, time.as_bytes()).unwrap();
    tsa.write("statement.der", fields.to_der().unwrap());
    tsa.openssl(&format!(
        "cms -sign -binary -nodetach -nosmimecap -econtent_type 1.2.840.113549.1.9.16.1.4 -in statement.der \
         -signer {signer}.pem -inkey {signer}.key -outform DER -out token.der {options}"
    ))
    .exits(0);
    Token::parse(&tsa.read("token.der")).unwrap()
}

fn damaged(cause: &str) -> Result<(), StampError> {
    Err(StampError::Damaged(cause.into()))
}

#[test]
fn a_token_outlives_its_certificate() {
    let token = Token::parse(KEPT_TOKEN).unwrap();
    assert_eq!(token.verify(&Authorities::from_pem(KEPT_ROOT).unwrap()), Ok(()));
    assert_eq!(token.time().to_string(), "2020-06-01T12:00:00.250000000Z");
    assert!(token.covers(MESSAGE) && !token.covers(b"another head"));
    assert_eq!(token.verify(&Authorities::default()), Err(StampError::Untrusted));
}

#[test]
fn no_damage_panics_or_changes_what_a_verified_token_says() {
    let (authorities, honest) = (Authorities::from_pem(KEPT_ROOT).unwrap(), Token::parse(KEPT_TOKEN).unwrap());
    let (mut random, request) = (fastrand::Rng::with_seed(3161), request(MESSAGE));
    let mut harmless = 0;
    for round in 0..2 * KEPT_TOKEN.len() {
        // Every byte is hit once by a flipped bit, and once by something else.
        let (mut der, at) = (KEPT_TOKEN.to_vec(), round / 2);
        match if round % 2 == 0 { 0 } else { random.u8(1..5) } {
            0 => der[at] ^= 1 << random.u8(..8),
            1 => der[at] = der[at].wrapping_add(random.u8(1..)),
            2 => der.insert(at, random.u8(..)),
            3 => _ = der.remove(at),
            _ => der.truncate(at),
        }
        let granted = [&[0x30, 0x82][..], &(der.len() as u16 + 5).to_be_bytes(), &[0x30, 3, 2, 1, 0], &der].concat();
        assert!(request.accept(&granted).is_err(), "round {round}");
        if let Ok(token) = Token::parse(&der)
            && token.verify(&authorities).is_ok()
        {
            assert!(token.time() == honest.time() && token.covers(MESSAGE), "round {round}");
            assert!(der.ends_with(&KEPT_TOKEN[KEPT_TOKEN.len() - 64..]), "round {round} changed the signature");
            harmless += 1;
        }
    }
    // CMS leaves a few bytes unsigned, such as its version numbers and the signer's id.
    assert!(harmless < KEPT_TOKEN.len() / 10, "{harmless} damaged tokens passed");
}

#[test]
fn authorities_are_read_from_pem_with_text_around_it() {
    let mut authorities = Authorities::default();
    assert!(authorities.is_empty());
    authorities
        .extend(Authorities::from_pem(&format!("subject=root\n{KEPT_ROOT}\nend").replace('\n', "\r\n")).unwrap());
    assert_eq!(Token::parse(KEPT_TOKEN).unwrap().verify(&authorities), Ok(()));
    for text in ["", "a key", &KEPT_ROOT.replacen("MII", "MIJ", 1)] {
        assert!(matches!(Authorities::from_pem(text), Err(StampError::NotCertificates(_))), "{text}");
    }
}

#[test]
#[ignore = "needs openssl"]
fn openssl_answers_our_requests_and_verifies_the_tokens_that_we_keep() {
    for tsa in [KeyKind::Rsa, KeyKind::P256].map(Tsa::new) {
        tsa.write("message", MESSAGE);
        for options in ["", "-section older"] {
            let token = stamp(&tsa, options);
            for name in ["root", "intermediate", "signer"] {
                assert_eq!(token.verify(&trusting(&tsa, name)), Ok(()), "{name} {options}");
            }
            tsa.write("token.der", token.der());
            tsa.openssl("ts -verify -data message -token_in -in token.der -CAfile root.pem").exits(0);
        }

        // Its own request, with another hash, no nonce and no certificates.
        tsa.openssl("ts -query -data message -sha512 -no_nonce -out own.tsq").exits(0);
        let token = Token::parse(&tsa.reply_with(&tsa.read("own.tsq"), "-token_out")).unwrap();
        assert!(token.covers(MESSAGE));
        assert_eq!(token.verify(&trusting(&tsa, "signer")), Ok(()));
        assert_eq!(token.verify(&trusting(&tsa, "root")), damaged("it does not hold the certificate that it names"));
    }
}

#[test]
#[ignore = "needs openssl"]
fn a_chain_inside_the_token_vouches_for_nothing() {
    let (tsa, namesake) = (Tsa::new(KeyKind::P256), Tsa::new(KeyKind::P256));
    tsa.write("all.pem", ["signer", "intermediate", "root"].map(|name| tsa.pem(name)).concat());
    let token = stamp(&tsa, "-chain all.pem");
    assert_eq!(token.verify(&trusting(&tsa, "root")), Ok(()));
    for name in ["root", "intermediate", "signer"] {
        assert_eq!(token.verify(&trusting(&namesake, name)), Err(StampError::Untrusted), "{name}");
    }
}

#[test]
#[ignore = "needs openssl"]
fn only_an_answer_to_this_request_is_accepted() {
    let (tsa, ours) = (Tsa::new(KeyKind::P256), request(MESSAGE));
    let replayed = tsa.reply(request(MESSAGE).der());
    assert_eq!(ours.accept(&replayed).unwrap_err(), StampError::OtherRequest);
    let mut other_hash = ours.der().to_vec();
    other_hash[30] ^= 1;
    assert_eq!(ours.accept(&tsa.reply(&other_hash)).unwrap_err(), StampError::OtherRequest);
    assert!(matches!(ours.accept(&tsa.reply(b"nonsense")), Err(StampError::Refused { status: 2, .. })));

    let mut forged = tsa.reply(ours.der());
    *forged.last_mut().unwrap() ^= 1;
    assert_eq!(ours.accept(&forged).map(drop), damaged("its signature does not hold"));
}

#[test]
#[ignore = "needs openssl"]
fn certificates_are_judged_as_at_the_tokens_time() {
    let (tsa, chain) = (Tsa::new(KeyKind::P256), "-cades -certfile intermediate.pem");
    tsa.issue("expired", "intermediate", "stamping", 2021);
    let root = trusting(&tsa, "root");
    assert_eq!(made_by_hand(&tsa, "20200601120000.25Z", "expired", chain).verify(&root), Ok(()));
    for time in ["20191231235959Z", "20210101000001Z"] {
        let token = made_by_hand(&tsa, time, "expired", chain);
        assert!(matches!(token.verify(&trusting(&tsa, "expired")), Err(StampError::OutsideValidity { .. })), "{time}");
    }

    tsa.issue("lapsed", "root", "issuer", 2021);
    tsa.issue("orphan", "lapsed", "stamping", 2099);
    for (time, expected) in [("20200601120000Z", Ok(())), ("20220601120000Z", Err(StampError::Untrusted))] {
        let token = made_by_hand(&tsa, time, "orphan", "-cades -certfile lapsed.pem");
        assert_eq!(token.verify(&root), expected);
        assert_eq!(token.verify(&trusting(&tsa, "lapsed")), expected);
    }
}

#[test]
#[ignore = "needs openssl"]
fn a_certificate_is_held_to_its_purpose() {
    let (tsa, time) = (Tsa::new(KeyKind::P256), "20260701000000Z");
    tsa.issue("website", "root", "web", 2099);
    let verify = |signer, options, trusted| made_by_hand(&tsa, time, signer, options).verify(&trusting(&tsa, trusted));
    for (signer, trusted) in [("website", "root"), ("website", "website"), ("root", "root")] {
        assert_eq!(verify(signer, "-cades", trusted), damaged("its certificate is not one for time-stamping"));
    }
    assert_eq!(verify("signer", "", "signer"), damaged("it does not name its certificate"));

    tsa.issue("offspring", "signer", "stamping", 2099);
    for trusted in ["signer", "intermediate"] {
        assert_eq!(verify("offspring", "-cades -certfile signer.pem", trusted), Err(StampError::Untrusted));
    }
}

#[test]
#[ignore = "needs openssl"]
fn the_test_authority_answers_over_http_unless_it_is_down() {
    let (served, request) = (Tsa::new(KeyKind::P256).serve(), request(MESSAGE));
    let post = || {
        let mut stream = TcpStream::connect(served.url().trim_start_matches("http://").trim_end_matches('/')).unwrap();
        let head = "POST / HTTP/1.1\r\nContent-Type: application/timestamp-query\r\nContent-Length:";
        stream
            .write_all(&[format!("{head} {}\r\n\r\n", request.der().len()).as_bytes(), request.der()].concat())
            .unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        response
    };
    let response = post();
    let body = &response[memchr::memmem::find(&response, b"\r\n\r\n").unwrap() + 4..];
    assert_eq!(request.accept(body).unwrap().verify(&trusting(&served.tsa, "root")), Ok(()));
    served.set_down(true);
    assert!(post().starts_with(b"HTTP/1.1 503"));
    assert_eq!(served.requests(), 2);
}

#![cfg(feature = "operator")]
//! The portal, over HTTP against the real binary on loopback.

#[path = "../support/mod.rs"]
mod support;

/// Makes two tests of each function that takes a `Backend`.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[test]
            fn $test() {
                super::$test(crate::harness::Backend::Sqlite);
            })+
        }
        mod postgres {
            $(#[test]
            #[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
            fn $test() {
                super::$test(crate::harness::Backend::Postgres);
            })+
        }
    };
}

mod harness;

mod browser;
mod evidence;
mod hourly;
mod leaks;
mod packs;
mod people;
mod routes;
mod sign_in;
mod verifier;

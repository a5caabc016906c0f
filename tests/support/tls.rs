//! A server with TLS on, and the certificates in `tests/fixtures/tls`.

use super::Embedded;

pub fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/tls/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn flags() -> String {
    let [certificate, key, authority] = ["server.crt", "server.key", "ca.crt"].map(fixture);
    format!(
        "--tls-port auto --tls-cert-file '{certificate}' --tls-key-file '{key}' --tls-ca-cert-file '{authority}'"
    )
}

/// It has a plain port as well.
pub fn start(more_flags: &str) -> Embedded {
    Embedded::start(&format!("{} {more_flags}", flags()))
}

pub fn port(server: &Embedded) -> u16 {
    server.client().call("CONFIG GET tls-port").items()[1].text().parse().unwrap()
}

//! Protocol versions and ciphers, chosen by OpenSSL's names.

use tokio_rustls::rustls::{
    CipherSuite::{self, *},
    SupportedProtocolVersion,
    crypto::{CryptoProvider, ring},
    version::{TLS12, TLS13},
};

use super::Result;
use crate::config::Config;

type Named = (&'static str, CipherSuite);

const FOR_TLS_13: &[Named] = &[
    ("TLS_AES_256_GCM_SHA384", TLS13_AES_256_GCM_SHA384),
    ("TLS_AES_128_GCM_SHA256", TLS13_AES_128_GCM_SHA256),
    ("TLS_CHACHA20_POLY1305_SHA256", TLS13_CHACHA20_POLY1305_SHA256),
];

const FOR_TLS_12: &[Named] = &[
    ("ECDHE-ECDSA-AES256-GCM-SHA384", TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384),
    ("ECDHE-RSA-AES256-GCM-SHA384", TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384),
    ("ECDHE-ECDSA-AES128-GCM-SHA256", TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256),
    ("ECDHE-RSA-AES128-GCM-SHA256", TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256),
    ("ECDHE-ECDSA-CHACHA20-POLY1305", TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256),
    ("ECDHE-RSA-CHACHA20-POLY1305", TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256),
];

/// Versions before 1.2 may be listed, and are never offered.
pub fn versions(config: &Config) -> Result<Vec<&'static SupportedProtocolVersion>> {
    if config.tls_protocols.is_empty() {
        return Ok(vec![&TLS13, &TLS12]);
    }
    let version = |name: &String| match &*name.to_lowercase() {
        "tlsv1" | "tlsv1.1" => None,
        "tlsv1.2" => Some(Ok(&TLS12)),
        "tlsv1.3" => Some(Ok(&TLS13)),
        _ => Some(Err(format!("tls-protocols: {name:?} is neither TLSv1.2 nor TLSv1.3"))),
    };
    config.tls_protocols.iter().filter_map(version).collect()
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
)]
pub fn provider(config: &Config) -> Result<CryptoProvider> {
    let mut chosen = choose("tls-ciphersuites", &config.tls_ciphersuites, FOR_TLS_13)?;
    chosen.extend(choose("tls-ciphers", &config.tls_ciphers, FOR_TLS_12)?);
    let find =
        |(_, id): &Named| ring::ALL_CIPHER_SUITES.iter().find(|it| it.suite() == *id).copied();
    Ok(CryptoProvider {
        cipher_suites: chosen.iter().filter_map(find).collect(),
        ..ring::default_provider()
    })
}

/// `list` has terms that add ciphers, and terms with `-` or, for good, `!` that take them away.
fn choose(setting: &str, list: &[u8], known: &[Named]) -> Result<Vec<Named>> {
    let list = if list.is_empty() { "ALL".into() } else { String::from_utf8_lossy(list) };
    let (terms, mut chosen) = (list.split([':', ',', ' ']), Vec::<Named>::new());
    for term in terms.clone() {
        match term.strip_prefix('-') {
            Some(term) => chosen.retain(|(name, _)| !covers(term, name)),
            None => {
                let is_added = |cipher: &&Named| covers(term, cipher.0) && !chosen.contains(cipher);
                chosen.extend(known.iter().filter(is_added).collect::<Vec<_>>());
            }
        }
    }
    for banned in terms.filter_map(|term| term.strip_prefix('!')) {
        chosen.retain(|(name, _)| !covers(banned, name));
    }
    if chosen.is_empty() {
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        return Err(format!("{setting} leaves none of {}", names.join(":")));
    }
    Ok(chosen)
}

/// A term is a cipher's name, or names of groups joined by `+`.
fn covers(term: &str, cipher: &str) -> bool {
    term.split('+').all(|group| match group {
        "ALL" | "DEFAULT" | "HIGH" | "TLSv1.2" | "ECDH" | "ECDHE" | "EECDH" | "kECDHE"
        | "kEECDH" => true,
        "AES" | "AESGCM" => cipher.contains("GCM"),
        "aRSA" | "aECDSA" => cipher.contains(&group[1..]),
        "ECDSA" | "AES128" | "AES256" | "CHACHA20" => cipher.contains(group),
        _ => group == cipher,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_mean_what_they_mean_to_openssl() {
        let chosen = |list: &str| {
            let ciphers = choose("", list.as_bytes(), FOR_TLS_12).unwrap_or_default();
            ciphers.iter().map(|(name, _)| &name[6..]).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(chosen("DEFAULT:!MEDIUM:!RSA"), chosen(""));
        assert_eq!(chosen("!AES128:EECDH+aRSA"), "RSA-AES256-GCM-SHA384 RSA-CHACHA20-POLY1305");
        assert_eq!(
            chosen("HIGH:-ALL:RC4-MD5:ECDHE-RSA-AES128-GCM-SHA256"),
            "RSA-AES128-GCM-SHA256"
        );
        assert_eq!(chosen("RC4-MD5"), "");
    }
}

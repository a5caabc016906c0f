//! TLS, on rustls, as the `tls-*` settings describe it.

mod certificate;
mod ciphers;
mod client;
mod sessions;
mod stream;

use std::{fs, path::PathBuf, sync::Arc};

pub use client::TlsClient;
use rustls::{
    InconsistentKeys, RootCertStore, ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{NoServerSessionStorage, WebPkiClientVerifier, danger::ClientCertVerifier},
    sign::{CertifiedKey, SingleCertAndKey},
};
use sessions::Sessions;
use stream::TlsStream;
use tokio_rustls::{TlsAcceptor, rustls};

use super::Accepted;
use crate::config::{ClientCertificates, Config};

/// The error names the setting at fault.
type Result<T> = std::result::Result<T, String>;

/// What new connections are met with. Those that are open keep what they began with.
pub struct Tls(TlsAcceptor);

impl Tls {
    /// Reads the certificates and the key.
    pub fn new(config: &Config) -> Result<Self> {
        let provider = Arc::new(ciphers::provider(config)?);
        let files =
            [("tls-cert-file", &config.tls_cert_file), ("tls-key-file", &config.tls_key_file)];
        let mut server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&ciphers::versions(config)?)
            .map_err(|error| format!("tls-protocols: {error}"))?
            .with_client_cert_verifier(verifier(config, &provider)?)
            .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity(
                config, files, &provider,
            )?)));
        server.ignore_client_order = config.tls_prefer_server_ciphers;
        if config.tls_session_caching {
            server.session_storage = Arc::new(Sessions::new(config));
        } else {
            server.session_storage = Arc::new(NoServerSessionStorage {});
            server.send_tls13_tickets = 0;
        }
        Ok(Self(Arc::new(server).into()))
    }

    /// The handshake takes place as the connection is read.
    pub fn wrap(&self, accepted: Accepted) -> Accepted {
        Accepted {
            stream: Box::new(TlsStream::Greeting(self.0.accept(accepted.stream))),
            ..accepted
        }
    }
}

/// Takes the settings that name a certificate and its key.
fn identity(
    config: &Config,
    [(chain_setting, chain_path), (key_setting, key_path)]: [(&str, &Option<PathBuf>); 2],
    provider: &CryptoProvider,
) -> Result<CertifiedKey> {
    let path = |name, path: &Option<PathBuf>| {
        path.as_ref().map(|path| config.dir.join(path)).ok_or(format!("TLS needs {name}"))
    };
    let chain = read_certificates(chain_setting, path(chain_setting, chain_path)?)?;
    let key_path = path(key_setting, key_path)?;
    let failure = |cause: String| format!("{key_setting} {}: {cause}", key_path.display());
    let pem = fs::read(&key_path).map_err(|error| failure(error.to_string()))?;
    let key = PrivateKeyDer::from_pem_slice(&pem)
        .map_err(|_| failure("it holds no private key in PEM form without a passphrase".into()))?;
    let key =
        provider.key_provider.load_private_key(key).map_err(|error| failure(error.to_string()))?;
    let identity = CertifiedKey::new(chain, key);
    // Whether the certificate is otherwise acceptable is for the clients to say.
    if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        return Err(failure(format!(
            "it is not the key of the first certificate in {chain_setting}"
        )));
    }
    Ok(identity)
}

fn verifier(
    config: &Config,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>> {
    if config.tls_auth_clients == ClientCertificates::Ignored {
        return Ok(WebPkiClientVerifier::no_client_auth());
    }
    let roots = authorities(config)?;
    let mut builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
    if config.tls_auth_clients == ClientCertificates::Optional {
        builder = builder.allow_unauthenticated();
    }
    builder.build().map_err(|_| {
        "to check the certificates of clients, give an authority in tls-ca-cert-file or in tls-ca-cert-dir \
         (after `openssl rehash`); or set `tls-auth-clients no`"
            .into()
    })
}

fn authorities(config: &Config) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    if let Some(path) = &config.tls_ca_cert_file {
        roots.add_parsable_certificates(read_certificates(
            "tls-ca-cert-file",
            config.dir.join(path),
        )?);
    }
    if let Some(path) = &config.tls_ca_cert_dir {
        let files = fs::read_dir(config.dir.join(path))
            .map_err(|error| format!("tls-ca-cert-dir {}: {error}", path.display()))?;
        // As with OpenSSL, a file counts only under the name that `openssl rehash` gives it.
        let is_rehashed = |path: &PathBuf| {
            let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
            let number = path.extension().unwrap_or_default().as_encoded_bytes();
            stem.len() == 8
                && hex::decode(stem).is_ok()
                && crate::text::parse_unsigned(number).is_some()
        };
        for path in files.flatten().map(|file| file.path()).filter(is_rehashed) {
            roots.add_parsable_certificates(read_certificates("tls-ca-cert-dir", path)?);
        }
    }
    Ok(roots)
}

fn read_certificates(setting: &str, path: PathBuf) -> Result<Vec<CertificateDer<'static>>> {
    let failure = |cause: String| format!("{setting} {}: {cause}", path.display());
    let found: std::result::Result<Vec<_>, _> =
        CertificateDer::pem_file_iter(&path).and_then(Iterator::collect);
    Some(found.map_err(|error| failure(error.to_string()))?)
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| failure("it holds no certificate in PEM form".into()))
}

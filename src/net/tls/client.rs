//! TLS towards another server, as `tls-replication` asks.

use std::{io, sync::Arc};

use tokio::net::TcpStream;
use tokio_rustls::{
    TlsConnector, client,
    rustls::{
        self, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
        client::{
            danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
            verify_server_cert_signed_by_trust_anchor,
        },
        crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
        pki_types::{CertificateDer, ServerName, UnixTime},
        server::ParsedCertificate,
        sign::SingleCertAndKey,
    },
};

use super::{Result, authorities, ciphers, identity};
use crate::{config::Config, net::Stream};

pub struct TlsClient(TlsConnector);

impl TlsClient {
    /// Reads the certificates and the key.
    pub fn new(config: &Config) -> Result<Self> {
        let provider = Arc::new(ciphers::provider(config)?);
        let roots = authorities(config)?;
        if roots.is_empty() {
            return Err("tls-replication needs tls-ca-cert-file or tls-ca-cert-dir".into());
        }
        let verifier = AnyName { roots, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&ciphers::versions(config)?)
            .map_err(|error| format!("tls-protocols: {error}"))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let files = [
            [
                ("tls-client-cert-file", &config.tls_client_cert_file),
                ("tls-client-key-file", &config.tls_client_key_file),
            ],
            [("tls-cert-file", &config.tls_cert_file), ("tls-key-file", &config.tls_key_file)],
        ];
        let client = match files.into_iter().find(|[(_, certificate), _]| certificate.is_some()) {
            Some(files) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(
                identity(config, files, &provider)?,
            ))),
            None => builder.with_no_client_auth(),
        };
        Ok(Self(Arc::new(client).into()))
    }

    pub(in crate::net) async fn greet(
        self,
        host: &str,
        stream: TcpStream,
    ) -> io::Result<Box<dyn Stream>> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        Ok(Box::new(self.0.connect(name, stream).await?))
    }
}

impl Stream for client::TlsStream<TcpStream> {}

/// Accepts any certificate that an authority vouches for, whatever host it names, as Redis does:
/// Sentinel points replicas at bare addresses.
#[derive(Debug)]
struct AnyName {
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verdict<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let (parsed, algorithms) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
        verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            algorithms,
        )?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

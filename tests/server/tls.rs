//! TLS: who is let in, large replies, and certificates that change while the server runs.

use std::{
    fs,
    io::{self, BufReader, Read, Write},
    net::TcpStream,
    sync::Arc,
    time::Duration,
};

use cinnabar::{Config, Server};
use tokio_rustls::rustls::{
    ClientConfig, ClientConnection, HandshakeKind, ProtocolVersion, RootCertStore, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::support::{
    Embedded, Value, encode, split,
    tls::{fixture, port, start},
};

struct SecureClient(BufReader<StreamOwned<ClientConnection, TcpStream>>);

fn certificate(name: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_file(fixture(&format!("{name}.crt"))).unwrap()
}

#[allow(deprecated, reason = "ring is the only provider that is built")]
fn settings(identity: Option<&str>) -> Arc<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add(certificate("ca")).unwrap();
    let builder = ClientConfig::builder().with_root_certificates(roots);
    let Some(name) = identity else { return builder.with_no_client_auth().into() };
    let key = PrivateKeyDer::from_pem_file(fixture(&format!("{name}.key"))).unwrap();
    builder.with_client_auth_cert(vec![certificate(name)], key).unwrap().into()
}

impl SecureClient {
    fn connect(server: &Embedded, identity: Option<&str>) -> Self {
        Self::with(port(server), settings(identity))
    }

    fn with(port: u16, settings: Arc<ClientConfig>) -> Self {
        let socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let connection = ClientConnection::new(settings, "localhost".try_into().unwrap()).unwrap();
        Self(BufReader::new(StreamOwned::new(connection, socket)))
    }

    fn call(&mut self, line: &str) -> io::Result<String> {
        self.0.get_mut().write_all(&encode(&split(line)))?;
        Value::read(&mut self.0).map(|reply| reply.text())
    }

    fn connection(&self) -> &ClientConnection {
        &self.0.get_ref().conn
    }
}

#[test]
fn client_certificates_are_checked_as_the_setting_says() {
    let server = start("");
    for (setting, expected) in
        [("yes", [true, false, false]), ("optional", [true, false, true]), ("no", [true; 3])]
    {
        server.client().expect(&format!("CONFIG SET tls-auth-clients {setting}"), "+OK");
        let is_let_in = |identity| SecureClient::connect(&server, identity).call("PING").is_ok();
        assert_eq!([Some("ann"), Some("forged"), None].map(is_let_in), expected, "{setting}");
    }
    let mut plain = crate::support::Client::connect(([127, 0, 0, 1], port(&server)).into());
    plain.send("SET a 1");
    let _ = plain.0.read_to_end(&mut Vec::new());
    server.client().expect("EXISTS a", ":0");
}

#[test]
fn a_certificate_logs_its_user_in_only_if_asked_to_and_enabled() {
    let server = start("--user ann on +@all");
    let user_after = |request| {
        server.client().expect(request, "+OK");
        SecureClient::connect(&server, Some("ann")).call("ACL WHOAMI").unwrap()
    };
    assert_eq!(user_after("CONFIG SET tls-auth-clients-user off"), "default");
    assert_eq!(user_after("CONFIG SET tls-auth-clients-user CN"), "ann");
    assert_eq!(user_after("ACL SETUSER ann off"), "default");
    assert_eq!(server.client().info("acl_access_denied_tls_cert"), "1");
}

#[test]
fn large_replies_arrive_whole_before_an_orderly_close() {
    let server = start("");
    let (mut client, value) = (SecureClient::connect(&server, Some("ann")), "v".repeat(1 << 20));
    let requests = [
        vec![encode(&["SET", "a", &value])],
        vec![encode(&["GET", "a"]); 12],
        vec![encode(&["QUIT"])],
    ];
    client.0.get_mut().write_all(&requests.concat().concat()).unwrap();
    let mut replies = String::new();
    client.0.read_to_string(&mut replies).unwrap();
    assert!(replies == format!("+OK\r\n{}+OK\r\n", format!("$1048576\r\n{value}\r\n").repeat(12)));
}

#[test]
fn new_certificates_are_read_by_config_set_and_bad_ones_change_nothing() {
    let directory = tempfile::TempDir::new().unwrap();
    let path = directory.path().join("both.pem");
    let install = |certificate: &str, key: &str| {
        let parts = [certificate, key].map(|name| fs::read(fixture(name)).unwrap());
        fs::write(&path, parts.concat()).unwrap();
    };
    install("server.crt", "server.key");
    let server = start(&format!("--tls-cert-file {0} --tls-key-file {0}", path.display()));
    let shows = |name| {
        let mut client = SecureClient::connect(&server, Some("ann"));
        client.call("PING").unwrap();
        assert!(client.connection().peer_certificates().unwrap() == [certificate(name)]);
        client
    };
    let (mut early, reload) =
        (shows("server"), format!("CONFIG SET tls-cert-file {}", path.display()));
    install("ann.crt", "server.key");
    let refusal = early.call(&reload).unwrap();
    assert!(
        refusal
            .ends_with("'tls-cert-file') - Unable to update TLS configuration. Check server logs.")
    );
    assert_eq!(early.call("CONFIG SET maxclients 99").unwrap(), "OK");
    shows("server");
    install("ann.crt", "ann.key");
    assert_eq!(early.call(&reload).unwrap(), "OK");
    shows("ann");

    assert_eq!(early.call("CONFIG SET tls-port 0").unwrap(), "OK");
    assert_eq!(early.call("CONFIG SET tls-port auto").unwrap(), "OK");
    shows("ann");
}

#[test]
fn versions_and_sessions_follow_their_settings() {
    let server = start("--tls-protocols TLSv1.2");
    for (change, second_kind) in [
        ("tls-session-caching yes", HandshakeKind::Resumed),
        ("tls-session-cache-timeout 0", HandshakeKind::Full),
        ("tls-session-cache-timeout 300 tls-session-caching no", HandshakeKind::Full),
    ] {
        server.client().expect(&format!("CONFIG SET {change}"), "+OK");
        let settings = settings(Some("ann"));
        for kind in [HandshakeKind::Full, second_kind] {
            let mut client = SecureClient::with(port(&server), settings.clone());
            client.call("PING").unwrap();
            assert_eq!(client.connection().handshake_kind(), Some(kind), "{change}");
            assert_eq!(client.connection().protocol_version(), Some(ProtocolVersion::TLSv1_2));
        }
    }
}

#[test]
fn a_setting_that_cannot_work_stops_the_start_and_is_named() {
    for (name, value, expected) in [
        ("tls-key-file", fixture("server.crt"), "no private key"),
        ("tls-key-file", fixture("ann.key"), "not the key of"),
        ("tls-cert-file", fixture("missing"), "No such file"),
        ("tls-ca-cert-file", "".into(), "tls-auth-clients no"),
        ("tls-protocols", "TLSv1.1".into(), ""),
        ("tls-ciphersuites", "TLS_AES_128_CCM_SHA256".into(), "leaves none of"),
    ] {
        let flags = format!("--port 0 --bind 127.0.0.1 --save '' {}", crate::support::tls::flags());
        let args = split(&flags).into_iter().map(|word| String::from_utf8(word).unwrap());
        let mut config = Config::from_args(args).unwrap();
        config.set(name, value).unwrap();
        let failure = Server::start(config).err().expect("it should not start").to_string();
        assert!(failure.contains(name) && failure.contains(expected), "{failure}");
    }
}

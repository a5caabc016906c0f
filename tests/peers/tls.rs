//! Redis's programs, and so OpenSSL, against Cinnabar's TLS port.

use crate::{
    support::tls::{fixture, port, start},
    tools::run,
};

#[test]
fn redis_cli_and_redis_benchmark_connect_with_a_certificate_in_either_version() {
    for version in ["TLSv1.2", "TLSv1.3"] {
        let server = start(&format!(
            "--tls-protocols {version} --tls-auth-clients-user CN --user ann on ~* +@all"
        ));
        let (port, [authority, certificate, key]) =
            (port(&server).to_string(), ["ca.crt", "ann.crt", "ann.key"].map(fixture));
        let tls =
            ["-p", &port, "--tls", "--cacert", &authority, "--cert", &certificate, "--key", &key];
        let run =
            |program, args: &[&str], input| run(program, &server, &[&tls, args].concat(), input);
        let value = "v".repeat(300_000);
        assert_eq!(run("redis-cli", &["ACL", "WHOAMI"], ""), "ann\n");
        assert_eq!(run("redis-cli", &["-x", "SET", "a"], &value), "OK\n");
        assert!(run("redis-cli", &["GET", "a"], "").trim_end() == value);
        run("redis-benchmark", &["-q", "-c", "10", "-P", "10", "-n", "2000", "INCR", "n"], "");
        assert!(server.client().call("GET n").integer() >= 2000);
    }
}

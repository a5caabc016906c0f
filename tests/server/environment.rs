//! The program's settings from variables, and its port file.

use std::{
    fs,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::support::{Client, eventually};

/// The program in a directory with some files in it. Killed when dropped.
struct Program(Child, TempDir);

impl Program {
    fn start(variables: &[(&str, &str)], args: &[&str]) -> Self {
        let directory = TempDir::new().unwrap();
        let files = [
            ("secret", "it's two words\r\n"),
            ("blank", "\n"),
            ("a.conf", "timeout 200\nmaxclients 20"),
        ];
        for (name, text) in files {
            fs::write(directory.path().join(name), text).unwrap();
        }
        let child = Command::new(env!("CARGO_BIN_EXE_cinnabar"))
            .env_clear()
            .envs(variables.iter().map(|(name, value)| (format!("CINNABAR_{name}"), value)))
            .args(args)
            .args(["--port auto", "--bind 127.0.0.1", "--portfile port", "--logfile log"])
            .current_dir(&directory)
            .stderr(fs::File::create(directory.path().join("errors")).unwrap())
            .stdin(Stdio::null())
            .spawn();
        Self(child.unwrap(), directory)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.1.path().join(name)).unwrap_or_default()
    }

    fn client(&self) -> Client {
        eventually("the port is written", || self.read("port").ends_with('\n'));
        Client::connect(([127, 0, 0, 1], self.read("port").trim().parse().unwrap()).into())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_file_overrides_variables_and_flags_override_both() {
    let variables = [
        ("DATABASES", "1"),
        ("TIMEOUT", "100"),
        ("MAXCLIENTS", "10"),
        ("SAVE", ""),
        ("TLS_KEY_FILE", "key.pem"),
        ("REQUIREPASS_FILE", "secret"),
    ];
    let mut program = Program::start(&variables, &["a.conf", "--maxclients 30"]);
    let mut client = program.client();
    client.expect("AUTH \"it's two words\"", "+OK");
    for (name, value) in [
        ("databases", "1"),
        ("timeout", "200"),
        ("maxclients", "30"),
        ("appendonly", "no"),
        ("tls-key-file", "key.pem"),
    ] {
        assert_eq!(client.call(&format!("CONFIG GET {name}")).items()[1].text(), value);
    }
    client.send("SHUTDOWN");
    assert!(program.0.wait().unwrap().success());
    assert!(!program.1.path().join("port").exists());
}

#[test]
fn variables_that_are_not_settings_are_only_named_in_the_log() {
    let variables =
        [("PORT", "tcp://cinnabar:6379"), ("REQUIREPAS", "hush"), ("SERVICE_HOST", "cinnabar")];
    let program = Program::start(&variables, &[]);
    program.client().expect("PING", "+PONG");
    let line = "not settings: CINNABAR_PORT, CINNABAR_REQUIREPAS, CINNABAR_SERVICE_HOST\n";
    assert!(program.read("log").contains(line), "{}", program.read("log"));
}

#[test]
fn a_bad_variable_is_named_with_its_cause() {
    for (variables, message) in [
        (&[("PORT", "many")][..], "CINNABAR_PORT: argument couldn't be parsed"),
        (&[("REQUIREPASS_FILE", "absent")], "CINNABAR_REQUIREPASS_FILE: cannot read absent"),
        (&[("REQUIREPASS_FILE", "blank")], "CINNABAR_REQUIREPASS_FILE: blank is empty"),
        (&[("REQUIREPASS_FILE", "secret"), ("REQUIREPASS", "a")], "REQUIREPASS is set too"),
    ] {
        let mut program = Program::start(variables, &[]);
        eventually("it gives up", || program.0.try_wait().unwrap().is_some());
        assert!(program.read("errors").contains(message), "{}", program.read("errors"));
    }
}

#[test]
fn a_rewrite_leaves_in_the_environment_what_comes_from_there() {
    let variables =
        [("REQUIREPASS_FILE", "secret"), ("SAVE", ""), ("HZ", "20"), ("SLOWLOG_MAX_LEN", "5")];
    let program = Program::start(&variables, &["a.conf", "--enable-debug-command yes"]);
    let mut client = program.client();
    client.expect("AUTH \"it's two words\"", "+OK");
    client.expect("DEBUG CONTAINER-LIMIT 4000000000", "+OK");
    client.expect("CONFIG SET slowlog-max-len 128", "+OK");
    client.expect("CONFIG REWRITE", "+OK");
    let text = program.read("a.conf");
    let names: Vec<_> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    for name in ["requirepass", "user", "save", "appendonly", "hz", "maxmemory"] {
        assert!(!names.contains(&name), "{text}");
    }
    assert!(text.contains("slowlog-max-len 128\n"), "{text}");
}

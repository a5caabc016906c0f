//! The program: flags, config files, the log and signals.

use std::{fs, process::Command};

use cinnabar::{Config, Server};

use crate::support::{Client, Process, eventually};

/// Writes `text` as `test.conf`, and reads it with these flags after it.
fn load(text: impl AsRef<[u8]>, flags: &[&str]) -> Result<Config, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test.conf");
    fs::write(&path, text).unwrap();
    let args = [path.to_str().unwrap(), "--port", "auto", "--bind", "127.0.0.1"]
        .into_iter()
        .chain(flags.iter().copied());
    Config::from_args(args).map_err(|error| error.to_string())
}

fn setting(config: Config, name: &str) -> String {
    let server = Server::start(config).unwrap();
    let mut client = Client::connect(server.address().unwrap());
    client.call("AUTH 'two words'");
    client.call(&format!("CONFIG GET {name}")).items()[1].text()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for text in [
        "maxclients 77\n",
        "\u{feff}maxclients 77",
        "# it's a comment\r\n\r\nMaxClients\t77\r\n",
        "# old line ends\r  maxclients  \"77\"  \r",
    ] {
        assert_eq!(setting(load(text, &[]).unwrap(), "maxclients"), "77", "{text:?}");
    }
}

#[test]
fn a_bad_line_is_named_with_its_cause() {
    for (text, message) in [
        ("\nmaxclient 5", "test.conf, line 2: \"maxclient\": there is no such setting"),
        ("port many", "line 1: \"port\": argument couldn't be parsed into an integer"),
        ("maxclients 5 # few", "line 1: \"maxclients\": takes one value"),
        ("requirepass \"open", "line 1: unbalanced quotes"),
        (
            "syslog-enabled yes",
            "line 1: \"syslog-enabled\": Cinnabar supports only the value \"no\"",
        ),
        ("loadmodule /lib/rejson.so", "line 1: \"loadmodule\": Cinnabar loads no modules"),
        ("include /no/such.conf", "/no/such.conf: cannot read the config file"),
        ("p\0o\0r\0t\0", "UTF-16"),
    ] {
        let error = load(text, &[]).err().expect(text);
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn flags_override_the_file_in_each_of_their_forms() {
    let config = || {
        load(
            "requirepass old\nmaxclients 5",
            &["--save", "--requirepass \"two words\"", "--proto-max-bulk-len", "2MB"],
        )
    };
    assert_eq!(setting(config().unwrap(), "requirepass"), "two words");
    assert_eq!(setting(config().unwrap(), "proto-max-bulk-len"), "2097152");
    assert_eq!(setting(config().unwrap(), "maxclients"), "5");
}

#[test]
fn included_files_are_read_in_order_but_not_in_a_circle() {
    let directory = tempfile::tempdir().unwrap();
    let include = |pattern: &str| format!("include {}", directory.path().join(pattern).display());
    for (name, text) in
        [("1.conf", "maxclients 1"), ("2.conf", "maxclients 2"), ("loop", &include("loop"))]
    {
        fs::write(directory.path().join(name), text).unwrap();
    }
    assert_eq!(setting(load(include("*.conf"), &[]).unwrap(), "maxclients"), "2");
    assert!(load(include("loop"), &[]).err().unwrap().contains("in a circle"));
}

#[test]
fn the_example_file_and_the_bloom_module_load() {
    assert_eq!(load(include_str!("../../redis.conf.example"), &[]).err(), None);
    assert_eq!(load("loadmodule /usr/lib/redis/modules/redisbloom.so", &[]).err(), None);
}

#[test]
fn signals_stop_the_program_cleanly() {
    for signal in ["TERM", "INT"] {
        let mut server = Process::cinnabar("--hz 50");
        assert!(server.log().contains(" * Ready to accept connections tcp"));
        assert!(server.log().contains("no effect in Cinnabar: hz"));
        assert!(server.stop_with(signal).success());
    }
}

#[test]
fn help_lists_the_settings_and_a_bad_flag_fails() {
    let run = |flag| Command::new(env!("CARGO_BIN_EXE_cinnabar")).arg(flag).output().unwrap();
    assert!(
        String::from_utf8_lossy(&run("--help").stdout).contains("--maxclients (default \"10000\")")
    );
    let refused = run("--prot 1");
    assert!(!refused.status.success());
    assert!(
        String::from_utf8_lossy(&refused.stderr)
            .contains("--prot: \"prot\": there is no such setting")
    );
}

#[test]
fn a_rewritten_file_keeps_its_comments_and_starts_the_same_server() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test.conf");
    fs::write(&path, "# Mine\nMaxClients  9\nhash-max-ziplist-value 5\nport auto\nbind 127.0.0.1")
        .unwrap();
    let server = Server::start(Config::from_args([&path]).unwrap()).unwrap();
    let mut client = Client::connect(server.address().unwrap());
    client.expect(
        "CONFIG SET hash-max-listpack-value 6 requirepass \"a\\nport 1\" hz 20 maxmemory 1gb",
        "+OK",
    );
    client.expect("CONFIG REWRITE", "+OK");
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.starts_with("# Mine\nMaxClients  9\nbind 127.0.0.1\n"), "{text}");
    client.expect("CONFIG REWRITE", "+OK");
    assert_eq!(fs::read_to_string(&path).unwrap(), text);

    let settings = client.call("CONFIG GET *");
    let other =
        Server::start(Config::from_args([path.to_str().unwrap(), "--port", "auto"]).unwrap())
            .unwrap();
    let mut other = Client::connect(other.address().unwrap());
    other.expect("AUTH \"a\\nport 1\"", "+OK");
    let reread = other.call("CONFIG GET *");
    let differing =
        settings.items().chunks(2).zip(reread.items().chunks(2)).filter(|(old, new)| old != new);
    assert_eq!(differing.map(|(old, _)| old[0].text()).collect::<Vec<_>>(), ["port"]);
}

#[test]
fn a_daemon_keeps_a_pid_file_and_logs_to_a_file_at_the_level_of_the_moment() {
    let directory = tempfile::tempdir().unwrap();
    let flags = "--daemonize yes --pidfile pid --logfile log --port auto --bind 127.0.0.1 --enable-debug-command yes";
    let mut command = Command::new(env!("CARGO_BIN_EXE_cinnabar"));
    assert!(command.args(flags.split(' ')).current_dir(&directory).status().unwrap().success());
    let read = |name| fs::read_to_string(directory.path().join(name)).unwrap_or_default();
    eventually("it is ready", || {
        read("log").contains("Ready to accept") && read("pid").ends_with('\n')
    });
    let port = read("log")
        .lines()
        .find_map(|line| line.split_once("Listening on port ")?.1.parse().ok())
        .unwrap();
    let mut client = Client::connect(([127, 0, 0, 1], port).into());
    assert_eq!(client.info("process_id"), read("pid").trim());
    for command in ["DEBUG LOG \"one\\nline\"", "CONFIG SET loglevel nothing", "DEBUG LOG unseen"] {
        client.expect(command, "+OK");
    }
    client.send("SHUTDOWN NOSAVE");
    eventually("it has stopped", || !directory.path().join("pid").exists());
    assert!(read("log").contains("# DEBUG LOG: one line\n") && !read("log").contains("unseen"));
}

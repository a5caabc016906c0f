//! Access control over several connections, in files, and before a client has logged in.

use std::{fs, io::Write};

use cinnabar::{Config, Server};
use tempfile::TempDir;

use crate::support::{Client, Embedded, config, encode, eventually};

fn logged_in(server: &Embedded, user: &str) -> Client {
    let mut client = server.client();
    client.expect(&format!("AUTH {user} secret"), "+OK");
    client
}

fn start_failure(args: &[&str]) -> String {
    let config = Config::from_args(
        [&["--port", "auto", "--bind", "127.0.0.1", "--save", ""], args].concat(),
    );
    Server::start(config.unwrap()).err().expect("it should not start").to_string()
}

#[test]
fn a_right_that_is_lost_is_lost_at_once_also_to_queued_and_waiting_commands() {
    let server = Embedded::start("--user ann on >secret ~* &* +@all");
    let mut admin = server.client();
    let [mut queuer, mut waiter, mut listener, mut other] =
        [0; 4].map(|_| logged_in(&server, "ann"));
    queuer.call("MULTI");
    queuer.call("SET a 1");
    queuer.call("SET b 1");
    waiter.send("BLPOP list 0");
    listener.call("PSUBSCRIBE news*");
    other.call("SUBSCRIBE news1");
    eventually("the client waits", || admin.info("blocked_clients") == "1");

    admin.expect("ACL SETUSER ann resetkeys ~b resetchannels &news?", "+OK");
    let replies = queuer.call("EXEC");
    assert!(replies.items()[0].text().ends_with("no permission to touch the specified keys"));
    assert_eq!(replies.items()[1].text(), "OK");
    admin.call("RPUSH list item");
    assert_eq!(waiter.read().text(), "NOPERM No permissions to access a key");
    admin.expect("EXISTS list a", ":1");
    assert!(listener.is_closed());
    admin.expect("PUBLISH news1 hello", ":1");

    assert_eq!(admin.call("CLIENT LIST").text().matches("user=ann").count(), 3);
    admin.expect("CLIENT KILL USER ann TYPE pubsub", ":1");
    admin.expect("ACL DELUSER ann", ":1");
    assert!(queuer.is_closed() && waiter.is_closed());
}

#[test]
fn a_user_who_deletes_itself_can_do_nothing_more() {
    let server = Embedded::start("--user ann on >secret ~* +@all");
    let mut ann = logged_in(&server, "ann");
    for request in ["MULTI", "ACL DELUSER ann", "SET a 1"] {
        ann.call(request);
    }
    assert!(ann.call("EXEC").items()[1].is_error() && ann.is_closed());
    server.client().expect("EXISTS a", ":0");
}

#[test]
fn the_log_counts_repeats_for_a_minute_and_keeps_its_length() {
    let server = Embedded::frozen("--acllog-max-len 3 --user ann on >secret +get +eval +multi");
    let (mut admin, mut ann) = (server.client(), logged_in(&server, "ann"));
    let summary = |admin: &mut Client| -> Vec<String> {
        let fields = ["count", "reason", "context", "object", "username"];
        let log = admin.call("ACL LOG");
        log.items()
            .iter()
            .map(|it| fields.map(|name| it.field(name).unwrap().text()).join(" "))
            .collect()
    };
    for request in ["GET a", "EVAL \"redis.call('GET', 'a')\" 0", "GET a", "AUTH bob hunter2"] {
        assert!(ann.call(request).is_error());
    }
    assert_eq!(
        summary(&mut admin),
        ["1 auth toplevel AUTH bob", "2 key toplevel a ann", "1 key lua a ann"]
    );
    admin.call("DEBUG CLOCK ADVANCE 61000");
    for request in ["GET a", "MULTI", "PING"] {
        ann.call(request);
    }
    assert_eq!(summary(&mut admin)[..2], ["1 command multi ping ann", "1 key toplevel a ann"]);
    assert_eq!(summary(&mut admin).len(), 3);
    assert_eq!(admin.info("acl_access_denied_key"), "4");
}

#[test]
fn users_are_saved_and_loaded_and_a_flawed_file_changes_nothing() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("users.acl");
    let text = "\u{feff}# People\r\nuser ann\ton  >secret ~* +@all -cluster -@json (+get %R~a)\r\n";
    fs::write(&path, text).unwrap();
    let flags =
        format!("--dir {} --aclfile users.acl --requirepass secret", directory.path().display());
    let server = Embedded::start(&flags);
    server.client().expect("PING", "-NOAUTH Authentication required.");
    let (mut admin, mut ann) = (logged_in(&server, "default"), logged_in(&server, "ann"));
    admin.expect(
        "ACL SETUSER bob on #2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b",
        "+OK",
    );
    let users = admin.call("ACL LIST").to_string();
    admin.expect("ACL SAVE", "+OK");
    admin.expect("ACL SETUSER eve on >secret", "+OK");
    let mut eve = logged_in(&server, "eve");
    admin.expect("ACL LOAD", "+OK");
    admin.expect("ACL LIST", &users);
    assert!(eve.is_closed());
    ann.expect("PING", "+PONG");

    admin.expect("ACL SETUSER odd '(~a) +get)'", "+OK");
    assert!(admin.call("ACL SAVE").text().contains("'odd' would not be read back"));
    admin.call("ACL DELUSER odd");

    fs::write(&path, "user a on\nuser a off\nuser b >two words\nuser c +nothing\nusr d\n").unwrap();
    let complaint = admin.call("ACL LOAD").text();
    for part in [
        ":2: Duplicate user 'a'",
        ":3: Syntax error",
        ":4: Error in applying operation \"+nothing\"",
        ":5: should start",
    ] {
        assert!(complaint.contains(part) && !complaint.contains("words"), "{complaint}");
    }
    admin.expect("ACL LIST", &users);
    assert!(start_failure(&["--aclfile", path.to_str().unwrap()]).contains("users.acl:2: "));
    assert!(start_failure(&["--aclfile", "a", "--user", "b"]).contains("keep one of them"));
}

#[test]
fn config_rewrite_keeps_users() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("cinnabar.conf");
    fs::write(&path, "port auto\nbind 127.0.0.1\nsave \"\"\nuser ann on >secret\nuser bob\n")
        .unwrap();
    let start = || {
        let server = Server::start(config([&path])).unwrap();
        (Client::connect(server.address().unwrap()), server)
    };
    let (mut client, server) = start();
    client.expect(r#"ACL SETUSER ann "~it's\"\xff" (+get &a)"#, "+OK");
    client.expect("ACL DELUSER bob", ":1");
    client.expect("CONFIG REWRITE", "+OK");
    let users = client.call("ACL LIST").to_string();
    drop(server);
    let (mut client, _server) = start();
    client.expect("ACL LIST", &users);
}

#[test]
fn a_renamed_command_answers_to_its_new_name_alone_also_in_scripts() {
    let server = Embedded::start(
        "--rename-command CONFIG setup --rename-command BLPOP take --rename-command FLUSHALL '' \
         --rename-command MODULE '' --user ann on >secret +@all -config|set",
    );
    let mut client = server.client();
    for request in ["CONFIG GET port", "FLUSHALL", "EVAL \"redis.call('FLUSHALL')\" 0"] {
        assert!(client.call(request).text().to_lowercase().contains("unknown"), "{request}");
    }
    client.expect("SETUP SET maxclients 50", "+OK");
    assert!(client.call("SETUP HELP").items().len() > 1);
    assert!(logged_in(&server, "ann").call("SETUP SET maxclients 5").text().starts_with("NOPERM"));
    client.send("TAKE list 0");
    server.client().expect("RPUSH list item", ":1");
    assert_eq!(client.read().items()[1].text(), "item");
    assert!(start_failure(&["--rename-command", "NOTHING", "x"]).contains("No such command"));
    assert!(start_failure(&["--rename-command", "GET", "set"]).contains("already exists"));
}

#[test]
fn the_log_holds_original_names_and_is_replayed_whatever_is_renamed_or_forbidden() {
    let directory = TempDir::new().unwrap();
    let start = |flags| {
        Embedded::start(&format!("--dir {} --appendonly yes {flags}", directory.path().display()))
    };
    let first = start("--rename-command RPUSH put");
    first.client().expect("PUT a 1", ":1");
    drop(first);
    let second = start("--rename-command RPUSH '' --user default on nopass ~* +exists");
    second.client().expect("EXISTS a", ":1");
}

#[test]
fn protected_settings_change_only_where_that_is_allowed() {
    let request = "CONFIG SET dbfilename other.rdb";
    assert!(
        Embedded::start("").client().call(request).text().ends_with("can't set protected config")
    );
    let (first, second) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let server = Embedded::start(&format!(
        "--enable-protected-configs local --dir {}",
        first.path().display()
    ));
    let mut client = server.client();
    assert!(client.call(request).text().contains("while appendonly is on"));
    client.expect("CONFIG SET appendonly no", "+OK");
    client.expect(&format!("{request} dir {}", second.path().display()), "+OK");
    client.expect("SAVE", "+OK");
    assert!(second.path().join("other.rdb").exists());
}

#[test]
fn a_stranger_can_make_the_server_hold_little_input_or_output() {
    let server = Embedded::start("--requirepass secret");
    let word = [b'x'; 16_000];
    for flood in [encode(&[word; 9]), word.repeat(3)] {
        let mut stranger = server.client();
        let _ = stranger.0.get_mut().write_all(&flood);
        assert!(stranger.is_closed());
    }
    let (mut deaf, requests) = (server.client(), b"GET a\r\n".repeat(1000));
    eventually("the server hangs up", || deaf.0.get_mut().write_all(&requests).is_err());

    // A pipeline behind AUTH is not a stranger's, even if a pause keeps it waiting.
    let (mut admin, mut eager) = (logged_in(&server, "default"), server.client());
    admin.expect("CLIENT PAUSE 50", "+OK");
    eager.write(&[encode(&["AUTH", "secret"]), encode(&[b"ECHO", &word.repeat(3)[..]])].concat());
    assert_eq!(eager.read().text(), "OK");
    assert_eq!(eager.read().bytes().len(), 48_000);
}

//! Redis's own programs and config file, used as people use them.

use std::{
    io::{Read, Write},
    process::{Command, Stdio},
};

use cinnabar::Config;

use crate::support::{Embedded, peer_program};

/// Runs one of Redis's programs against the server. It must succeed and print no warning.
pub fn run(program: &str, server: &Embedded, args: &[&str], input: &str) -> String {
    let mut command = Command::new(peer_program("redis", program));
    command.args(["-p", &server.address().port().to_string()]).args(args);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).into()
}

#[test]
fn redis_cli_works_plainly_in_resp3_as_a_pipe_and_as_a_scanner() {
    let server = Embedded::start("");
    let cli = |args: &[&str], input: &str| run("redis-cli", &server, args, input);
    assert_eq!(cli(&["HSET", "h", "a", "1"], ""), "1\n");
    assert_eq!(cli(&["-3", "--no-raw", "HGETALL", "h"], ""), "1# \"a\" => \"1\"\n");
    let commands: String = (0..1000).map(|number| format!("SET key:{number} x\n")).collect();
    assert!(cli(&["--pipe"], &commands).contains("errors: 0, replies: 1000"));
    assert_eq!(cli(&["--scan", "--pattern", "key:*"], "").lines().count(), 1000);
}

#[test]
fn redis_cli_at_a_terminal_shows_hints() {
    let server = Embedded::start("");
    let cli = format!(
        "stty cols 200; exec {} -p {}",
        peer_program("redis", "redis-cli").display(),
        server.address().port()
    );
    let home = tempfile::tempdir().unwrap();
    let mut terminal = Command::new("timeout");
    terminal
        .args(["60", "script", "-qc", &cli, "/dev/null"])
        .env("TERM", "xterm")
        .env("HOME", home.path());
    let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keyboard, mut screen, mut shown) =
        (child.stdin.take().unwrap(), child.stdout.take().unwrap(), String::new());
    let mut type_until = |keys: &str, wanted: &str| {
        keyboard.write_all(keys.as_bytes()).unwrap();
        while !shown.contains(wanted) {
            let mut buffer = [0; 4096];
            let len = screen.read(&mut buffer).unwrap();
            assert!(len > 0, "never showed {wanted}: {shown}");
            shown += &String::from_utf8_lossy(&buffer[..len]);
        }
    };
    type_until("", "> ");
    type_until("expire ", "key seconds [NX|XX|GT|LT]");
    type_until("a 1\r", "(integer) 0");
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn redis_benchmark_runs_its_default_tests() {
    let report = run("redis-benchmark", &Embedded::start(""), &["-n", "300", "--csv"], "");
    assert!(report.contains("\"LRANGE_600") && report.contains("\"XADD\""), "{report}");
}

#[test]
fn the_stock_config_file_loads() {
    let stock = peer_program("redis", "../etc/redis.conf");
    let text = std::fs::read_to_string(stock).unwrap();
    let directory = tempfile::tempdir().unwrap();
    // The package points `dir` into its own prefix.
    let lines: Vec<_> = text.lines().filter(|line| !line.starts_with("dir ")).collect();
    std::fs::write(directory.path().join("redis.conf"), lines.join("\n")).unwrap();
    assert_eq!(
        Config::from_args([directory.path().join("redis.conf")])
            .err()
            .map(|error| error.to_string()),
        None
    );
}

//! Redis's own programs and config file, used as people use them.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Command, Stdio},
};

use cinnabar::Config;

use crate::support::{Embedded, eventually, free_port, peer_program};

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

#[test]
fn redis_cli_finds_big_large_and_hot_keys() {
    let server =
        Embedded::start("--maxmemory-policy allkeys-lfu --lfu-log-factor 0 --lfu-decay-time 0");
    let mut client = server.client();
    for command in
        ["DEBUG POPULATE 100", "SETRANGE wide 99999 x", "RPUSH long a b c", "XADD log * a 1"]
    {
        assert!(!client.call(command).is_error());
    }
    (0..50).for_each(|_| client.expect("STRLEN key:7", ":7"));
    for (mode, finding) in [
        // First, because the other modes read every key.
        ("--hotkeys", "counter: 55\tkeyname: \"key:7\""),
        ("--bigkeys", "Biggest string found \"wide\" has 100000 bytes"),
        ("--bigkeys", "found \"long\" has 3 items"),
        ("--memkeys", "Biggest string found \"wide\""),
        ("--keystats", "\"wide\""),
    ] {
        let report = run("redis-cli", &server, &[mode], "");
        assert!(report.contains(finding), "{mode}: {report}");
    }
}

#[test]
fn redis_cli_watches_statistics_and_latency_and_runs_a_script_file() {
    let server = Embedded::start("");
    server.client().expect("DEBUG POPULATE 42", "+OK");
    let mut stat = Command::new("stdbuf");
    stat.arg("-oL").arg(peer_program("redis", "redis-cli")).args([
        "-p",
        &server.address().port().to_string(),
        "--stat",
    ]);
    let mut stat = stat.stdout(Stdio::piped()).spawn().unwrap();
    let row = BufReader::new(stat.stdout.take().unwrap()).lines().nth(2).unwrap().unwrap();
    stat.kill().unwrap();
    stat.wait().unwrap();
    assert!(row.starts_with("42 "), "{row}");

    assert_eq!(
        run("redis-cli", &server, &["--latency", "-i", "0.1"], "").split_whitespace().count(),
        4
    );
    let script = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&script, "return redis.call('GET', KEYS[1]) .. ARGV[1]").unwrap();
    assert_eq!(
        run(
            "redis-cli",
            &server,
            &["--eval", script.path().to_str().unwrap(), "key:1", ",", "!"],
            ""
        ),
        "value:1!\n"
    );
}

#[test]
fn the_prometheus_exporter_reports_true_values() {
    let server = Embedded::start("--maxmemory 100mb");
    let mut client = server.client();
    client.expect("SETRANGE big 9999999 x", ":10000000");
    (0..3).for_each(|_| client.expect("GET missing", "$nil"));
    let address = format!("127.0.0.1:{}", free_port());
    let mut exporter = Command::new("prometheus-redis-exporter");
    exporter.args(["-redis.addr", &server.address().to_string(), "-web.listen-address", &address]);
    let mut exporter =
        exporter.stderr(Stdio::null()).spawn().expect("tests/install-tools installs the exporter");
    eventually("the exporter listens", || TcpStream::connect(&address).is_ok());
    let (mut http, mut page) = (TcpStream::connect(&address).unwrap(), String::new());
    http.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    http.read_to_string(&mut page).unwrap();
    exporter.kill().unwrap();
    exporter.wait().unwrap();

    let metric = |name: &str| {
        let value = page
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse::<f64>().ok());
        value.unwrap_or_else(|| panic!("no {name} in {page}"))
    };
    assert_eq!(metric("redis_up"), 1.0);
    assert!((1e7..1.1e7).contains(&metric("redis_memory_used_bytes")));
    assert_eq!(metric("redis_memory_max_bytes"), f64::from(100 << 20));
    assert_eq!(metric("redis_connected_clients"), 2.0);
    assert_eq!(metric("redis_commands_total{cmd=\"get\"}"), 3.0);
    assert!(metric("redis_commands_duration_seconds_total{cmd=\"setrange\"}") > 0.0);
    assert_eq!(metric("redis_db_keys{db=\"db0\"}"), 1.0);
}

//! Called `redis-cli`, the program prints what the real one does.

use std::{
    io::{Seek, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::Command,
};

use crate::support::{Process, peer_program, split};

/// Flags, and standard input.
const CASES: &[(&str, &str)] = &[
    ("-p PORT ping", ""),
    ("-p PORT -e ping", ""),
    ("-h 127.0.0.1 -p PORT -a p@ss ping", ""),
    ("-s socket --user ann --pass word acl whoami", ""),
    ("-u redis://ann:word@127.0.0.1:PORT acl whoami", ""),
    ("-u redis://p%40ss@127.0.0.1:PORT/2 set key 'in two'", ""),
    ("-p PORT -a p@ss -n 2 get key", ""),
    ("-p PORT -a p@ss -x echo", "two\nlines\0\n"),
    ("-p PORT -a p@ss lrange absent -2 -1", ""),
    ("-p PORT -a p@ss echo --raw", ""),
    ("-p PORT -a p@ss info cluster", ""),
    ("-p PORT -a p@ss get absent", ""),
    ("-p PORT -a p@ss nonsense", ""),
    ("-p PORT -a p@ss", "set a \"\\xff b\"\r\n\nget a\nincr a\nexists a"),
    ("-p PORT -a p@ss eval \"return {1,{'é',{},{2,false}},3,4,5,6,7,8,9,{10,11}}\" 0", ""),
];

#[test]
fn output_and_status_match() {
    let server = Process::cinnabar("--unixsocket socket --requirepass p@ss");
    let mut client = server.client();
    client.expect("AUTH p@ss", "+OK");
    client.expect("ACL SETUSER ann on >word +@all", "+OK");
    let run = |program: &Path, flags: &str, input: &str| {
        let flags = flags.replace("PORT", &server.address.port().to_string());
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        let output = Command::new(program)
            .arg0("redis-cli")
            .args(split(&flags).into_iter().map(|word| String::from_utf8(word).unwrap()))
            .current_dir(&server.directory)
            .stdin(file)
            .output()
            .unwrap();
        (output.status.code(), output.stdout.escape_ascii().to_string())
    };
    for (flags, input) in CASES {
        for flags in [flags.to_string(), format!("--no-raw {flags}")] {
            assert_eq!(
                run(env!("CARGO_BIN_EXE_cinnabar").as_ref(), &flags, input),
                run(&peer_program("redis", "redis-cli"), &flags, input),
                "{flags}"
            );
        }
    }
}

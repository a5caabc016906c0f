//! The config file and the ACL file.

use std::fs;

use cinnabar::{
    Config, Quoted,
    fuzzing::{lines, rewrite_config, settings},
    split_words,
};

use crate::{Bytes, Target, grammar, server::Server, words};

pub const CONFIG: Target = Target {
    name: "config",
    run: config,
    seeds: || {
        let line = |(name, value): (String, Bytes)| format!("{name} {}\n", Quoted(&value)).into();
        let others = words("'user a on >b' 'rename-command get \"\"' \"save 1 2\\nsave 3 4\"");
        settings(&Config::default()).into_iter().map(line).chain(others).collect()
    },
    dictionary: || {
        let names = settings(&Config::default()).into_iter().map(|(name, _)| name.into());
        names
            .chain(words("yes no kb gb % -1 9223372036854775807 18446744073709551615 nan"))
            .collect()
    },
    mutate: |_, _| None,
};

/// Whatever is accepted, CONFIG REWRITE must write so that it reads back the same.
fn config(text: &[u8]) {
    let mut names = lines(text).filter_map(|(_, line)| split_words(line).ok()?.into_iter().next());
    // These would look outside the folder.
    if names.any(|name| matches!(&name.to_ascii_lowercase()[..], b"include" | b"dir")) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("redis.conf");
    fs::write(&path, text).unwrap();
    let Ok(config) = Config::from_args([&path]) else { return };
    fs::write(&path, "").unwrap();
    rewrite_config(&config, &path).unwrap();
    let again = Config::from_args([&path]).expect("a rewritten file should load");
    for ((name, old), (_, new)) in settings(&config).iter().zip(settings(&again)) {
        assert!(*old == new, "{name}: {} became {}", Quoted(old), Quoted(&new));
    }
}

pub const ACL: Target = Target {
    name: "acl",
    run: acl,
    seeds: || {
        let hash = "0".repeat(64);
        words(&format!(
            "'user a on >b #{hash} ~k* %R~r &c* +@all -@write +config|get +select|1' \
             \"user a nopass (~k +get) (%W~* +set)\\nuser b off resetchannels\""
        ))
    },
    dictionary: || {
        let rules = "user default on off nopass resetpass reset allkeys resetkeys allchannels \
                     allcommands nocommands clearselectors sanitize-payload %RW~ +@ -@ ( ) |";
        [words(rules), grammar::dictionary()].concat()
    },
    mutate: |_, _| None,
};

/// Whatever is saved must load as the same users.
fn acl(text: &[u8]) {
    let Ok(mut server) = Server::start(&[("users", text)], &[("aclfile", "users")]) else { return };
    let requests = "ACL GETUSER a\nACL DRYRUN a SET k v\nACL DRYRUN a PUBLISH c m\n";
    server.send(0, requests.as_bytes());
    let replies = server.send(0, b"ACL LIST\nACL SAVE\nACL LOAD\nACL LIST\n");
    if let [before, saved, loaded, after] = &replies[..]
        && ![before, saved].iter().any(|reply| reply.is_error())
    {
        assert!(!loaded.is_error() || loaded.bytes().starts_with(b"NOPERM"), "{loaded}");
        assert!(before == after, "{before} became {after}");
    }
}

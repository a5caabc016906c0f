//! What a panic in a command costs, tried with commands that have one.

use std::rc::Rc;

use crate::{
    config::Config,
    engine::{Closing, CommandTable, Engine, Host, Peer, Targets, command::*},
    keyspace::{Event, Expiry},
    resp::Inbox,
    scripting::Scripting,
};

const FAULTY: Family = Family {
    group: "test",
    categories: &[],
    commands: &[
        Command::new("read", 1, |_, _, _| panic!("a bug in a read")),
        Command::new("write", 2, |ctx, args, _| {
            let key = args.word()?;
            ctx.open(key).set_string(b"", Expiry::Never, Event::string("set"));
            ctx.log_as(&[&"WROTE", &key]);
            assert!(key != b"cursed", "a bug in a write");
            Ok(())
        })
        .flags(&[Write]),
    ],
};

struct NoHost;

impl Host for NoHost {
    fn serve_while_busy(&mut self, _: &mut Engine) {}

    fn reconfigure(&mut self, _: &mut Config) -> Result<(), (&'static str, String)> {
        Ok(())
    }
}

/// Returns the engine after one client has sent this and been cut off for it.
fn run(requests: &str) -> Engine {
    let mut engine = Engine::new(
        Config::default(),
        CommandTable::new(&[&FAULTY]),
        Rc::new(Scripting::default()),
    );
    engine.effects.set_wanted(Targets::LOG, true);
    let (client, mut inbox) = (engine.clients.add(Peer::Unix, 0), Inbox::default());
    inbox.buffer().extend(requests.as_bytes());
    while engine.clients[client].closing.is_none() {
        engine.serve(&mut NoHost, client, &mut inbox);
    }
    assert!(engine.clients[client].closing == Some(Closing::Now));
    engine
}

#[test]
fn a_panic_in_a_read_costs_only_its_connection() {
    let engine = run("write a\r\nread\r\n");
    assert!(!engine.is_stopping && !engine.is_damaged);
}

#[test]
fn a_panic_in_a_write_stops_the_server_with_only_the_completed_commands_to_log() {
    let engine = run("write a\r\nwrite cursed\r\nwrite b\r\n");
    assert!(engine.is_stopping && engine.is_damaged);
    assert!(engine.effects.since(0, Targets::LOG).ends_with(b"WROTE\r\n$1\r\na\r\n"));
}

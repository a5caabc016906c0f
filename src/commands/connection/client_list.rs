//! CLIENT LIST, INFO and KILL: finding connections, to describe or to close them.

use crate::{
    commands::{
        common::rows::{FOR_ANYONE, FOR_OPERATORS},
        prelude::*,
    },
    engine::{Client, ClientClass, ClientKey, Closing, Engine},
};

pub const FAMILY: Family = Family {
    group: "connection",
    categories: &[Category::Connection],
    commands: &[
        Command::new("client|info", 2, info)
            .flags(FOR_ANYONE)
            .tips(&["nondeterministic_output"])
            .about("6.2.0", "O(1)", "Describes this connection."),
        Command::new("client|list", -2, list)
            .flags(FOR_OPERATORS)
            .tips(&["nondeterministic_output"])
            .syntax("[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>] [ID client-id:int...]")
            .about("2.4.0", "O(N) for N clients", "Describes connections, one to a line."),
        Command::new("client|kill", -3, kill)
            .flags(FOR_OPERATORS)
            .syntax(
                "<ip:port|<[ID client-id:int]|[TYPE <NORMAL|MASTER|SLAVE|REPLICA|PUBSUB>]|[USER username]|\
                 [ADDR ip:port]|[LADDR ip:port]|[SKIPME <YES|NO>]|[MAXAGE maxage:int]>...>",
            )
            .about("2.4.0", "O(N) for N clients", "Closes the connections that pass every filter."),
    ],
};

fn info(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    describe(ctx, args, &[ctx.client], reply);
    Ok(())
}

fn list(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let keys = match args.rest() {
        [] => Filter::default().select(ctx.engine),
        [option, name] if option.is("TYPE") => {
            Filter { class: Some(class(name)?), ..Filter::default() }.select(ctx.engine)
        }
        [option, ids @ ..] if option.is("ID") && !ids.is_empty() => {
            let find = |id: &&[u8]| match id.integer() {
                Ok(id) => ctx.engine.clients.key_of(id as u64).map(Ok),
                Err(_) => Some(Err(Error::new("ERR Invalid client ID"))),
            };
            ids.iter().filter_map(find).collect::<Result<_>>()?
        }
        _ => return Err(Error::SYNTAX),
    };
    describe(ctx, args, &keys, reply);
    Ok(())
}

fn describe(ctx: &Context, args: &Args, keys: &[ClientKey], reply: &mut Reply) {
    let line = |key: &ClientKey| {
        let request = if *key == ctx.client { args.request() } else { &[] };
        ctx.engine.describe_client(*key, request) + "\n"
    };
    reply.verbatim(b"txt", keys.iter().map(line).collect::<String>());
}

fn kill(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let is_by_address = args.len() == 1;
    let filter = match is_by_address {
        true => Filter { address: args.optional(), ..Filter::default() },
        false => Filter::parse(ctx, args)?,
    };
    let keys = filter.select(ctx.engine);
    for key in &keys {
        let closing = if *key == ctx.client { Closing::AfterReply } else { Closing::Now };
        ctx.engine.close_client(*key, closing);
    }
    match (is_by_address, keys.len()) {
        (true, 0) => return Err(Error::new("ERR No such client")),
        (true, _) => reply.ok(),
        (false, count) => reply.integer(count),
    }
    Ok(())
}

fn class(name: &[u8]) -> Result<ClientClass> {
    use ClientClass::*;
    let classes = [
        ("NORMAL", Normal),
        ("MASTER", Primary),
        ("REPLICA", Replica),
        ("SLAVE", Replica),
        ("PUBSUB", Subscriber),
    ];
    name.choice(&classes).ok_or_else(|| Error::joined(&[b"ERR Unknown client type '", name, b"'"]))
}

#[derive(Default)]
struct Filter<'a> {
    id: Option<u64>,
    class: Option<ClientClass>,
    user: Option<&'a [u8]>,
    address: Option<&'a [u8]>,
    local_address: Option<&'a [u8]>,
    age_seconds_min: Option<i64>,
    spared: Option<ClientKey>,
}

impl<'a> Filter<'a> {
    fn parse(ctx: &Context, args: &mut Args<'a>) -> Result<Self> {
        let mut filter = Self { spared: Some(ctx.client), ..Self::default() };
        while !args.is_empty() {
            let [option, value] = args.words()?;
            match &option.to_ascii_uppercase()[..] {
                b"ID" => {
                    let error = Error::new("ERR client-id should be greater than 0");
                    filter.id = Some(value.integer_in(1..=i64::MAX, error)? as u64);
                }
                b"MAXAGE" => filter.age_seconds_min = Some(age(value)?),
                b"TYPE" => filter.class = Some(class(value)?),
                b"ADDR" => filter.address = Some(value),
                b"LADDR" => filter.local_address = Some(value),
                b"USER" if ctx.engine.acl.user(value).is_some() => filter.user = Some(value),
                b"USER" => return Err(Error::joined(&[b"ERR No such user '", value, b"'"])),
                b"SKIPME" if value.is("YES") => filter.spared = Some(ctx.client),
                b"SKIPME" if value.is("NO") => filter.spared = None,
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(filter)
    }

    fn select(&self, engine: &Engine) -> Vec<ClientKey> {
        let passes = |(key, client): &(ClientKey, &Client)| {
            let addresses = || engine.client_addresses(*key);
            self.spared != Some(*key)
                && client.is_connected()
                && self.id.is_none_or(|id| id == client.id)
                && self.class.is_none_or(|class| class == client.class())
                && self.user.is_none_or(|user| user == engine.user_name(*key))
                && self.address.is_none_or(|address| address == addresses().0.as_bytes())
                && self.local_address.is_none_or(|address| address == addresses().1.as_bytes())
                && self
                    .age_seconds_min
                    .is_none_or(|min| engine.seconds_since(client.created_ms) >= min)
        };
        engine.clients.iter().filter(passes).map(|(key, _)| key).collect()
    }
}

fn age(word: &[u8]) -> Result<i64> {
    match word.integer() {
        Ok(seconds @ 1..) => Ok(seconds),
        Ok(_) => Err(Error::new("ERR maxage should be greater than 0")),
        Err(_) => Err(Error::new("ERR maxage is not an integer or out of range")),
    }
}

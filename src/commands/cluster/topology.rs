//! The map of the cluster, from which clients learn where to connect.

use std::os::unix::ffi::OsStrExt;

use sha1::{Digest, Sha1};

use super::require_cluster;
use crate::{
    commands::prelude::*,
    config::{Config, Endpoint, Port},
    engine::{Peer, Slot},
    replication::Replication,
};

const LAST_SLOT: usize = Slot::COUNT - 1;

const fn report(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler).flags(&[Loading, Stale]).tips(&["nondeterministic_output"])
}

const fn about_node(name: &'static str, handler: Handler) -> Command {
    report(name, 3, handler).flags(&[Admin]).syntax("node-id")
}

pub const FAMILY: Family = Family {
    group: "cluster",
    categories: &[],
    commands: &[
        report("cluster|info", 2, info).about("3.0.0", "O(1)", "Reports the cluster's state."),
        report("cluster|slots", 2, slots).about("3.0.0", "O(1)", "Maps slots to addresses."),
        report("cluster|shards", 2, shards).about("7.0.0", "O(1)", "Describes the one shard."),
        report("cluster|nodes", 2, nodes).about("3.0.0", "O(1)", "Describes the node in a line."),
        report("cluster|links", 2, links).about("7.0.0", "O(1)", "Lists links to nodes: none."),
        report("cluster|myid", 2, |ctx, _, reply| show_id("node", ctx, reply)).tips(&[]).about(
            "3.0.0",
            "O(1)",
            "Gives the node's id.",
        ),
        report("cluster|myshardid", 2, |ctx, _, reply| show_id("shard", ctx, reply)).about(
            "7.2.0",
            "O(1)",
            "Gives the shard's id.",
        ),
        about_node("cluster|replicas", replicas).about(
            "5.0.0",
            "O(1)",
            "Lists a node's replicas in the cluster: none.",
        ),
        about_node("cluster|slaves", replicas).about(
            "3.0.0",
            "O(1)",
            "The older name of CLUSTER REPLICAS.",
        ),
        about_node("cluster|count-failure-reports", failure_reports).about(
            "3.0.0",
            "O(1)",
            "Counts the nodes that report a node as failing: none.",
        ),
    ],
};

/// This server, as the caller can reach it. Where no setting says otherwise, that is the address
/// which the caller did reach: the only one known to work, whatever the server is bound to.
struct Node<'a> {
    id: String,
    ip: String,
    hostname: Option<&'a str>,
    preferred: Endpoint,
    /// Zero if there is none.
    plain_port: u16,
    tls_port: u16,
    /// Of those two, the one of the caller's kind.
    port: u16,
}

impl<'a> Node<'a> {
    fn seen_by(ctx: &'a Context) -> Result<Self> {
        require_cluster(ctx)?;
        let config = ctx.config();
        let reached = match ctx.engine.clients[ctx.client].peer {
            Peer::Tcp { local, .. } => local,
            Peer::Unix | Peer::Internal => ([127, 0, 0, 1], config.port.number()).into(),
        };
        let announce = |announced, own: Port| if announced == 0 { own.number() } else { announced };
        let plain_port = announce(config.cluster_announce_port, config.port);
        let tls_port = announce(config.cluster_announce_tls_port, config.tls_port);
        Ok(Self {
            id: id("node", config),
            ip: match config.cluster_announce_ip.as_str() {
                "" => reached.ip().to_canonical().to_string(),
                announced => announced.into(),
            },
            hostname: Some(&*config.cluster_announce_hostname).filter(|name| !name.is_empty()),
            preferred: config.cluster_preferred_endpoint_type,
            plain_port,
            tls_port,
            port: if reached.port() == config.tls_port.number() { tls_port } else { plain_port },
        })
    }

    fn endpoint(&self) -> Option<&str> {
        match self.preferred {
            Endpoint::Ip => Some(&self.ip),
            Endpoint::Hostname => Some(self.hostname.unwrap_or("?")),
            Endpoint::Unknown => None,
        }
    }
}

/// Clients remember nodes by id, so it is made of what a restart keeps.
fn id(kind: &str, config: &Config) -> String {
    let place = Sha1::new_with_prefix(kind).chain_update(config.dir.as_os_str().as_bytes());
    hex::encode(place.chain_update(config.port.number().to_be_bytes()).finalize())
}

fn show_id(kind: &str, ctx: &mut Context, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    reply.bulk(id(kind, ctx.config()));
    Ok(())
}

fn info(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    let figures = [
        ("slots_assigned", Slot::COUNT),
        ("slots_ok", Slot::COUNT),
        ("slots_pfail", 0),
        ("slots_fail", 0),
        ("known_nodes", 1),
        ("size", 1),
        ("current_epoch", 0),
        ("my_epoch", 0),
        ("stats_messages_sent", 0),
        ("stats_messages_received", 0),
    ];
    let lines = figures.map(|(name, figure)| format!("cluster_{name}:{figure}\r\n"));
    reply.verbatim(b"txt", format!("cluster_state:ok\r\n{}", lines.concat()));
    Ok(())
}

fn slots(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let node = Node::seen_by(ctx)?;
    reply.array(1);
    reply.array(3);
    reply.integer(0);
    reply.integer(LAST_SLOT);
    reply.array(4);
    reply.bulk_or_null(node.endpoint());
    reply.integer(node.port);
    reply.bulk(&node.id);
    let other_names = [
        ("ip", Some(&*node.ip).filter(|_| node.preferred != Endpoint::Ip)),
        ("hostname", node.hostname.filter(|_| node.preferred != Endpoint::Hostname)),
    ];
    let other_names = other_names.iter().filter_map(|(kind, name)| Some((kind, (*name)?)));
    reply.map(other_names.clone().count());
    other_names.for_each(|(kind, name)| reply.field(kind).bulk(name));
    Ok(())
}

fn shards(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let node = Node::seen_by(ctx)?;
    reply.array(1);
    reply.map(2);
    reply.field("slots").array(2);
    reply.integer(0);
    reply.integer(LAST_SLOT);
    reply.field("nodes").array(1);
    let ports = [("port", node.plain_port), ("tls-port", node.tls_port)];
    let ports = ports.iter().filter(|(_, port)| *port != 0);
    reply.map(6 + ports.clone().count() + usize::from(node.hostname.is_some()));
    reply.field("id").bulk(&node.id);
    ports.for_each(|(kind, port)| reply.field(kind).integer(*port));
    reply.field("ip").bulk(&node.ip);
    reply.field("endpoint").bulk(node.endpoint().unwrap_or_default());
    node.hostname.inspect(|hostname| reply.field("hostname").bulk(hostname));
    reply.field("role").bulk("master");
    reply.field("replication-offset").integer(Replication::of(ctx.engine).offset());
    reply.field("health").bulk("online");
    Ok(())
}

fn nodes(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let Node { id, ip, port, hostname, .. } = Node::seen_by(ctx)?;
    let hostname = hostname.map(|name| format!(",{name}")).unwrap_or_default();
    // After the `@` stands the port on which nodes talk to each other, and there is none.
    let line =
        format!("{id} {ip}:{port}@0{hostname} myself,master - 0 0 0 connected 0-{LAST_SLOT}\n");
    reply.verbatim(b"txt", line);
    Ok(())
}

fn links(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    reply.array(0);
    Ok(())
}

fn require_own_id(ctx: &Context, args: &mut Args) -> Result {
    require_cluster(ctx)?;
    match args.word()? {
        given if given == id("node", ctx.config()).as_bytes() => Ok(()),
        given => Err(Error::joined(&[b"ERR Unknown node ", given])),
    }
}

fn replicas(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_own_id(ctx, args)?;
    reply.array(0);
    Ok(())
}

fn failure_reports(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_own_id(ctx, args)?;
    reply.integer(0);
    Ok(())
}

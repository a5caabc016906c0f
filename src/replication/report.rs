//! What INFO and ROLE say of replication. Sentinel reads the first.

use std::fmt::Display;

use super::{
    Replication,
    failover::Failover,
    feed::{Replica, Stage},
    handshake::Progress,
    link::State,
};
use crate::{config::Address, engine::Engine, resp::Reply};

type Add<'a> = &'a mut dyn FnMut(&str, &dyn Display);

impl Replica {
    fn acked_offset(&self) -> u64 {
        self.ack.map_or(0, |ack| ack.applied)
    }
}

impl Replication {
    pub fn describe(&self, engine: &Engine, add: Add) {
        self.feed.borrow_mut().take_effects(engine);
        add("role", &if engine.is_replica() { "slave" } else { "master" });
        if let Some(primary) = &engine.config.replicaof {
            self.describe_link(engine, primary, add);
        }
        let feed = self.feed.borrow();
        add("connected_slaves", &feed.listed(engine).count());
        if engine.needs_replicas() {
            add("min_slaves_good_slaves", &engine.standing.good_replica_count);
        }
        for (index, replica) in feed.listed(engine).enumerate() {
            let (Address { host, port }, offset) = (replica.address(), replica.acked_offset());
            let (state, lag) = match replica.stage {
                Stage::Waiting => ("wait_bgsave", 0),
                Stage::Receiving => ("send_bulk", 0),
                Stage::Loading | Stage::Streaming => ("online", replica.acked.elapsed().as_secs()),
            };
            let figures = format!("ip={host},port={port},state={state},offset={offset},lag={lag}");
            add(&format!("slave{index}"), &figures);
        }
        let failover_state = match *self.failover.borrow() {
            None => "no-failover",
            Some(Failover::CatchingUp(_)) => "waiting-for-sync",
            Some(Failover::Trading) => "failover-in-progress",
        };
        add("master_failover_state", &failover_state);
        let (history, former) = (&feed.history, feed.history.former.as_ref());
        add("master_replid", &history.id);
        add("master_replid2", &former.map_or("0".repeat(40), |former| former.id.clone()));
        add("master_repl_offset", &history.offset);
        add("second_repl_offset", &former.map_or(-1, |former| former.offset as i64 + 1));
        add("repl_backlog_active", &u8::from(history.is_recorded()));
        add("repl_backlog_size", &engine.config.repl_backlog_size);
        let first_byte = if history.is_recorded() { history.start() + 1 } else { 0 };
        add("repl_backlog_first_byte_offset", &first_byte);
        add("repl_backlog_histlen", &history.kept_size());
    }

    fn describe_link(&self, engine: &Engine, primary: &Address, add: Add) {
        let (link, config, offset) = (self.link.borrow(), &engine.config, self.offset());
        let session = if let State::Up(session) = &link.state { Some(session) } else { None };
        let is_stopped = matches!(link.state, State::Stopped);
        let seconds_since =
            |time: Option<std::time::Instant>| time.map_or(-1, |it| it.elapsed().as_secs() as i64);
        add("master_host", &primary.host);
        add("master_port", &primary.port);
        add("master_link_status", &if session.is_some() { "up" } else { "down" });
        add("master_last_io_seconds_ago", &seconds_since(session.map(|it| it.heard)));
        add("master_sync_in_progress", &u8::from(session.is_none() && link.is_accepted()));
        add("slave_read_repl_offset", &(offset + session.map_or(0, |it| it.waiting_size() as u64)));
        add("slave_repl_offset", &offset);
        if let Some(Progress::Downloading(size)) = link.progress() {
            add("master_sync_read_bytes", &size);
        }
        match session {
            Some(session) => {
                add("master_link_up_since_seconds", &session.started.elapsed().as_secs())
            }
            None => add("master_link_down_since_seconds", &seconds_since(link.lost)),
        }
        add("master_link_stopped", &u8::from(is_stopped));
        link.failure.iter().for_each(|cause| add("master_link_error", cause));
        // Sentinel must not promote a replica that has given up.
        add("slave_priority", &if is_stopped { 0 } else { config.replica_priority });
        add("slave_read_only", &u8::from(config.replica_read_only));
        add("replica_announced", &u8::from(config.replica_announced));
    }

    pub fn reply_with_role(&self, engine: &Engine, reply: &mut Reply) {
        self.feed.borrow_mut().take_effects(engine);
        let (feed, link) = (self.feed.borrow(), self.link.borrow());
        if let Some(primary) = &engine.config.replicaof {
            reply.array(5);
            reply.bulk("slave");
            reply.bulk(&primary.host);
            reply.integer(primary.port);
            reply.bulk(match link.progress() {
                Some(Progress::Connecting) => "connecting",
                Some(Progress::Greeting) => "handshake",
                Some(Progress::Downloading(_)) => "sync",
                None if engine.standing.is_link_up => "connected",
                None => "connect",
            });
            return reply.integer(if engine.standing.is_link_up {
                feed.history.offset as i64
            } else {
                -1
            });
        }
        let online: Vec<_> = feed.listed(engine).filter(|replica| replica.is_online()).collect();
        reply.array(3);
        reply.bulk("master");
        reply.integer(feed.history.offset);
        reply.array(online.len());
        for replica in online {
            let Address { host, port } = replica.address();
            reply.array(3);
            reply.bulk(host);
            reply.bulk_integer(port);
            reply.bulk_integer(replica.acked_offset());
        }
    }
}

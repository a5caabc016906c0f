use std::{
    fs,
    io::{self, Write},
    net::SocketAddr,
    process::{Child, Command},
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use tempfile::TempDir;

use crate::support::{
    Client, Process, encode, eventually, free_port, peer_program, replication::replica_of,
};

/// Sentinel's own periods are made for machines that are far apart.
const HASTE: &str = "SENTINEL DEBUG info-period 1000 ping-period 200 ask-period 200 publish-period 300 tilt-trigger 20000 tilt-period 500";

struct Sentinel {
    child: Child,
    address: SocketAddr,
    directory: TempDir,
}

impl Sentinel {
    fn start(primary: SocketAddr) -> Self {
        loop {
            let (directory, port) = (TempDir::new().unwrap(), free_port());
            let settings = format!(
                "bind 127.0.0.1\nport {port}\nsentinel monitor main 127.0.0.1 {} 2\n\
                 sentinel down-after-milliseconds main 3000\nsentinel failover-timeout main 4000\n",
                primary.port()
            );
            let path = directory.path().join("sentinel.conf");
            fs::write(&path, settings).unwrap();
            let log = fs::File::create(directory.path().join("output.txt")).unwrap();
            let mut command = Command::new(peer_program("redis", "redis-sentinel"));
            let child = command.arg(path).current_dir(&directory).stdout(log).spawn().unwrap();
            let mut sentinel = Self { child, address: ([127, 0, 0, 1], port).into(), directory };
            // It exits if another test has taken the port.
            let has_exited = |it: &mut Self| it.child.try_wait().unwrap().is_some();
            eventually("Sentinel listens", || {
                has_exited(&mut sentinel) || Client::try_connect(sentinel.address).is_ok()
            });
            if !has_exited(&mut sentinel) {
                Client::connect(sentinel.address).expect(HASTE, "+OK");
                return sentinel;
            }
        }
    }

    fn fact(&self, name: &str) -> u16 {
        let facts = Client::connect(self.address).call("SENTINEL MASTER main");
        facts.field(name).unwrap().text().parse().unwrap()
    }

    fn primary(&self) -> SocketAddr {
        ([127, 0, 0, 1], self.fact("port")).into()
    }
}

impl Drop for Sentinel {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            let log = fs::read_to_string(self.directory.path().join("output.txt"));
            eprintln!("{}", log.unwrap_or_default());
        }
    }
}

/// Adds numbers to a set until something goes wrong, and notes those that both replicas confirm.
fn write_to(
    primary: SocketAddr,
    next: &mut u64,
    confirmed: &Mutex<Vec<u64>>,
    is_over: &AtomicBool,
) -> io::Result<()> {
    let mut client = Client::try_connect(primary)?;
    while !is_over.load(Relaxed) {
        *next += 1;
        let requests =
            [encode(&["SADD", "numbers", &next.to_string()]), encode(&["WAIT", "2", "2000"])];
        client.0.get_mut().write_all(&requests.concat())?;
        if [client.try_read()?, client.try_read()?].map(|reply| reply.to_string()) != [":1", ":2"] {
            break;
        }
        confirmed.lock().unwrap().push(*next);
    }
    Ok(())
}

/// Ends the load even if the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

#[test]
fn sentinels_replace_a_killed_primary_and_no_confirmed_write_is_lost() {
    let mut nodes = vec![Process::cinnabar("")];
    let first = nodes[0].address;
    nodes.extend([(); 2].map(|()| Process::cinnabar(&replica_of(first))));
    nodes[0].client().await_info("connected_slaves:2");
    let sentinels = [(); 3].map(|()| Sentinel::start(first));
    eventually("the Sentinels know everyone", || {
        sentinels.iter().all(|it| it.fact("num-slaves") == 2 && it.fact("num-other-sentinels") == 2)
    });

    let (confirmed, is_over) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let await_confirmations = || {
        let goal = confirmed.lock().unwrap().len() + 30;
        eventually("writes are confirmed", || confirmed.lock().unwrap().len() >= goal);
    };
    thread::scope(|scope| {
        let _ending = Ending(&is_over);
        scope.spawn(|| {
            let mut next = 0;
            while !is_over.load(Relaxed) {
                let _ = write_to(sentinels[0].primary(), &mut next, &confirmed, &is_over);
                thread::sleep(Duration::from_millis(20));
            }
        });
        await_confirmations();
        let old = sentinels[0].primary();
        let victim = nodes.iter_mut().find(|node| node.address == old).unwrap();
        victim.kill();
        eventually("a replica is promoted", || sentinels.iter().all(|it| it.primary() != old));
        victim.restart("");
        // WAIT 2 needs it back as a replica.
        await_confirmations();
    });

    let mut primary = Client::connect(sentinels[0].primary());
    for number in confirmed.into_inner().unwrap() {
        primary.expect(&format!("SISMEMBER numbers {number}"), ":1");
    }
    for replica in nodes.iter().filter(|node| node.address != sentinels[0].primary()) {
        replica.client().expect_copy_of(&mut primary);
    }
}

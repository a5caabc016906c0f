use rand::{SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::{FAMILIES, Family, runner::draw_steps, template::draw};
use crate::support::{Embedded, Process, split};

pub const FAMILY: Family = Family {
    templates: &[
        "!exact ACL SETUSER <user> [reset] {<rule>} {<rule>}",
        "!exact ACL SETUSER <user> <rule> <flawed>",
        "ACL GETUSER <user>",
        "ACL (LIST|USERS|WHOAMI|LOAD|SAVE)",
        "ACL DELUSER (<user>|nobody|default|nobody)",
        "ACL DRYRUN <user> <request>",
        // The second connection keeps these from being run by a script, which cannot log in.
        "!exact ACL SETUSER <user#u> on >secret ; !exact AUTH <user#u> secret ; !exact <request> ; \
         !exact !multi <request> ; !exact AUTH default x ; @2 ACL WHOAMI",
        "!exact ACL SETUSER <user#u> on >secret +eval ; !exact AUTH <user#u> secret ; \
         !exact EVAL \"return redis.pcall(unpack(ARGV))\" 0 <request> ; \
         !exact EVAL \"return redis.acl_check_cmd(unpack(ARGV))\" 0 <request> ; !exact AUTH default x ; @2 ACL WHOAMI",
        "!exact AUTH <user> (p1|p2|secret) ; !exact AUTH default x ; @2 ACL WHOAMI",
        "!exact ~set ACL CAT (transaction|HyperLogLog|nothing)",
        "~shape ACL GENPASS [<-1..5000>]",
        "!exact ACL LOG RESET ; !exact AUTH nobody x ; !exact ~shape ACL LOG",
        "~type ACL HELP",
    ],
    vocabularies: &[
        ("user", &["u<1..3>"]),
        (
            "rule",
            &[
                "(on|ON|off|nopass|resetpass|clearselectors|skip-sanitize-payload|sanitize-payload)",
                "(\">p<1..2>\"|\"\\x3cp1\"|#<hash>|!<hash>)",
                "<permission>",
                "<permission>",
                "<permission>",
                "\"(\" {<permission>} {<permission>} \")\"",
            ],
        ),
        (
            "permission",
            &[
                "(+|+|-)@(all|all|read|write|string|hash|Set|fast|slow|dangerous|pubsub|keyspace|connection|blocking)",
                "(+|-)(get|SET|del|mset|publish|sort|multi|exec|config|\"config|get\"|\"object|encoding\")",
                "(\"+echo|v1\"|\"+get|K1\"|allcommands|nocommands)",
                "resetkeys (allkeys|<keys> <keys> <keys>)",
                "resetchannels [allchannels|&c1|&c* &\"[a-d]1\"]",
                "<keys>",
            ],
        ),
        ("keys", &["(~|%R~|%W~|%rw~)(k<0..5>|\"k[0-3]\"|k?|k1*|*)"]),
        (
            "flawed",
            &[
                "(nothing|+nothing|-@nothing|%X~a|%~a|#abc|!abc|\"~a b\"|\"&a b\"|\"(+get\"|\"(on)\")",
                "(\"+get|\"|\"-get|a\"|\"+config|nothing\"|\"+config|get|a\")",
            ],
        ),
        ("hash", &["f64551fcd6f07823cb87971cfb91446425da18286b3ab1ef935e0cbd7a69f68a"]),
        (
            "request",
            &[
                "(GET|EXISTS|DEL|GETDEL|TYPE) <key>",
                "SET <key> v [GET]",
                "MSET <key> 1 <key> 2",
                "COPY <key> <key>",
                "ECHO v<1..2>",
                "PUBLISH (c1|c2|d1) v",
                "SORT missing (BY k*|BY nosort|GET k*)",
            ],
        ),
    ],
    excused: &[],
};

/// Every family's requests, well formed or not, are put to users with random rules.
#[test]
fn every_kind_of_request_gets_the_same_decision() {
    let (ours, redis) = (Embedded::start(""), Process::redis("--save ''"));
    let (mut clients, mut rng) = ([ours.client(), redis.client()], SmallRng::seed_from_u64(1));
    for _ in 0..150 {
        let template = "ACL SETUSER u reset +@all <keys> {<permission>} [\"(\" +@all <keys> {<permission>} \")\"]";
        let rules = draw(template, FAMILY.vocabularies, &mut rng);
        let [got, wanted] = clients.each_mut().map(|client| client.call(&rules).to_string());
        assert_eq!(got, wanted, "{rules}");
        for step in (0..60).flat_map(|_| draw_steps(FAMILIES.choose(&mut rng).unwrap(), &mut rng)) {
            let words = [split("ACL DRYRUN u"), step.words].concat();
            let [got, wanted] =
                clients.each_mut().map(|client| client.call_words(&words).to_string());
            assert_eq!(got, wanted, "{rules}\n{}", words.join(&b' ').escape_ascii());
        }
    }
}

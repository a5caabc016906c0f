//! Searches where Cinnabar finds more than Redis does.

use crate::support::Embedded;

#[test]
fn places_on_the_edges_of_the_map_are_found() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("GEOADD edges 180 0 east -180 0.1 west 10 85.05112878 north", ":3");
    client.expect("GEOSEARCH edges FROMLONLAT 179.9 0 BYRADIUS 50 km ASC", r#"*["east" "west"]"#);
    client.expect("GEOSEARCH edges FROMLONLAT 10 85 BYBOX 20 20 km", r#"*["north"]"#);
}

#[test]
fn a_circle_reaches_over_the_pole() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("GEOADD arctic 175 85 across 175 80 beyond", ":2");
    client.expect("GEOSEARCH arctic FROMLONLAT -5 85 BYRADIUS 1120 km", r#"*["across"]"#);
}

#[test]
fn every_destination_of_a_search_counts_as_a_key() {
    let server = Embedded::start("");
    let request = "COMMAND GETKEYS GEORADIUS places 1 1 1 km STORE first STORE second";
    server.client().expect(request, r#"*["places" "first" "second"]"#);
}

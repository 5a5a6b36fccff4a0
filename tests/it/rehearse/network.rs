//! `--network`, on an internal network with a web server of the test's own.

use std::process;

use super::{Boots, column, docker, finds};
use crate::support::cli::Cli;

const SERVER: &str = "mkdir /site && cd /site && echo text >a.txt && exec python3 -m http.server 80";

/// A network with no route out, and a server on it that is called files.test.
struct Network(String);

impl Network {
    fn start(image: &str, purpose: &str) -> Self {
        let network = Self(format!("pcs-lifecycle-test-{purpose}-{}", process::id()));
        let name = &network.0;
        docker(&format!("network create --internal {name}")).exits(0);
        // With a name server on its own loopback, the container sends no lookup anywhere.
        let words = format!(
            "run --detach --rm --name {name} --network {name} --network-alias files.test --dns 127.0.0.1 {image} bash -c"
        );
        Cli::program("docker", &words).arg(SERVER).run().exits(0);
        let wait = "curl -fs --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1/a.txt";
        docker(&format!("exec {name} {wait}")).exits(0);
        network
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        docker(&format!("rm --force {}", self.0));
        docker(&format!("network rm {}", self.0));
    }
}

#[test]
fn a_real_download_passes_fails_and_gets_faults() {
    let Some(boots) = Boots::new() else { return };
    let network = Network::start(boots.image, "downloads");
    let flags = format!("--network {}", network.0);
    let boots = boots.script("fetches", "[[ $(curl -fsS --retry 2 http://files.test/a.txt) == text ]]");
    assert_eq!(column(&finds(boots.run(&flags), &[]), "faults"), ["passed"]);

    boots.project.edit("fetches.sh", " --retry 2", "");
    finds(boots.run(&format!("{flags} --scenario faults")), &["transient-failure"]);
    boots.project.edit("fetches.sh", "a.txt", "absent.txt");
    finds(boots.run(&flags), &["boot-fails"]).says("404");
    boots.project.edit("fetches.sh", "files.test", "files.test:81");
    finds(boots.run(&flags), &["not-rehearsed"]).says("which the network does not reach");
}

/// The real curl and wget are the judges of their stand-ins.
#[test]
fn the_stand_ins_answer_as_the_real_commands_do() {
    let calls = r#"set +e
        url=http://files.test/a.txt
        try() {
          cd "$(mktemp -d)"
          "$@" 2>/dev/null
          echo "$* gives $? and leaves: $(grep -r '' .)"
        }
        try curl "$url"
        try curl -fsSLo out "$url"
        try curl --silent --remote-name --output-dir new --create-dirs "$url"
        try curl -s -o absent/out "$url"
        try curl -s -o /dev/null -w '%{http_code}\n' -H 'Accept: */*' --max-time 5 --url "$url"
        try wget -q "$url"
        try wget -nv -T 5 -P folder "$url"
        try wget -qO- --header 'Accept: */*' "$url"
        try wget --output-document=out "$url"
        try wget -O absent/out "$url"
        try wget -q --spider "$url""#;
    let Some(boots) = Boots::new() else { return };
    let network = Network::start(boots.image, "judges");
    let boots = boots.script("calls", calls);
    boots.project.write("own/downloads/files.test/a.txt", "text\n");
    finds(boots.run(&format!("--scenario boot --logs real --network {}", network.0)), &[]);
    finds(boots.run("--scenario boot --logs played --stand-ins own"), &[]);
    let log = |folder| boots.project.read(&format!("{folder}/Compute/boot/NodeBootstrapped/calls.log"));
    assert!(log("real").contains("./folder/a.txt:text"), "{}", log("real"));
    assert_eq!(log("played"), log("real"));
}

//! Bad input and bad scripts get a clear message, and leave no container or volume behind.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::{Boots, docker, finds};
use crate::support::cli::{Cli, PROGRAM};
use crate::support::{images, process};

/// The name of each container that `--verbose` says was started.
fn started(stderr: &str) -> Vec<&str> {
    stderr.split("starting the container ").skip(1).map(|rest| rest.split(' ').next().unwrap()).collect()
}

fn exists(kind: &str, name: &str) -> bool {
    docker(&format!("{kind} inspect {name}")).code == 0
}

#[track_caller]
fn is_stopped(commands: &str, flags: &str, words: &str) {
    let Some(boots) = Boots::new() else { return };
    let run = finds(boots.script("bad", commands).run(&format!("--verbose {flags}")), &["boot-fails"]).says(words);
    assert!(run.stdout.len() < 20_000, "the report has {} bytes", run.stdout.len());
    let [container] = started(&run.stderr)[..] else { panic!("{run}") };
    assert!(!exists("container", container));
}

#[test]
fn a_script_that_hangs() {
    is_stopped("trap '' TERM\nwhile :; do :; done", "--timeout 2", "hangs: it has not ended after 2 seconds");
    is_stopped("until [[ -e /never ]]; do sleep 10m; done", "", "hangs: it still waits after 70 minutes of sleep");
}

#[test]
fn a_script_that_forks_without_end() {
    is_stopped("set +e\nbomb() { bomb | bomb & }\nbomb", "", "the limit of 1024 processes");
}

#[test]
fn a_script_that_prints_gigabytes() {
    is_stopped("head -c 5G /dev/zero", "", "the limit of 64 MiB of output");
}

#[test]
fn a_script_that_takes_all_memory_may_still_fit_a_node() {
    let Some(boots) = Boots::new() else { return };
    let run = boots.script("large", "python3 -c 'b\"x\" * (5 << 30)'").first_boot();
    finds(run, &["not-rehearsed"]).says("more memory than a rehearsal gives");
}

#[test]
fn no_engine_no_image_and_no_bash_are_told_apart() {
    let Some(boots) = Boots::new() else { return };
    let mut boots = boots.script("fine", ":");
    boots.cli("").env("PATH", "/absent").run().exits(2).says("neither `docker` nor `podman` is on the PATH");
    boots.cli("--dry-run").env("PATH", "/absent").run().exits(0).says("./fine.sh");
    let socket = format!("unix://{}", boots.project.path("no-socket").display());
    boots.cli("").env("DOCKER_HOST", socket).run().exits(2).says("`docker` does not answer");
    boots.run("--network absent-network").exits(2).says("has no network `absent-network`");
    boots.run("--stand-ins absent").exits(2).says("absent cannot be read");
    boots.image = "absent-image";
    boots.run("").exits(2).says("has no image `absent-image`");
    boots.image = images::NO_BASH;
    let run = boots.run("--verbose").exits(2).says("has no bash");
    assert!(!exists("container", started(&run.stderr)[0]));
}

#[test]
fn no_signal_leaves_a_container_or_its_volume() {
    for (signal, status) in [("INT", Some(2)), ("TERM", Some(2)), ("KILL", None)] {
        let Some(boots) = Boots::new() else { return };
        let boots = boots.script("waits", "[[ $PCS_NODE_ID == *-1 ]] || { : >/waiting && tail -f /dev/null; }");
        drop(boots.cli(""));
        let mut command = process::isolated(PROGRAM);
        command
            .args(["rehearse", "template.json", "--verbose", "--image", boots.image])
            .current_dir(boots.project.path(""));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut next = || lines.find_map(|line| started(&line).pop().map(String::from)).unwrap();
        let containers = [next(), next()];
        wait_until(|| docker(&format!("exec {} test -e /waiting", containers[1])).code == 0);
        let volume = docker(&format!("inspect {}", containers[0])).json()[0]["Mounts"][0]["Name"].take();

        Cli::program("bash", "-c").arg(format!("kill -{signal} {}", child.id())).run().exits(0);
        assert_eq!(child.wait().unwrap().code(), status);
        let are_gone =
            || !containers.iter().any(|name| exists("container", name)) && !exists("volume", volume.as_str().unwrap());
        // A program that is killed cannot wait for the engine.
        if signal == "KILL" { wait_until(are_gone) } else { assert!(are_gone(), "after {signal}") }
    }
}

fn wait_until(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never came about");
        thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn keep_leaves_the_node_as_the_action_left_it() {
    let Some(boots) = Boots::new() else { return };
    let boots = boots.script("writes", "echo kept >/result");
    let run = boots.run("--keep --scenario boot").exits(0);
    let name = run.stderr.strip_prefix("kept the container ").unwrap().split(':').next().unwrap();
    let copy = docker(&format!("cp {name}:/result {}", boots.project.path("result").display()));
    docker(&format!("rm --volumes {name}")).exits(0);
    copy.exits(0);
    assert_eq!(fs::read_to_string(boots.project.path("result")).unwrap(), "kept\n");
}

#[test]
fn the_lambda_has_none_of_it() {
    let has_stand_ins = |program: &str| memchr::memmem::find(&fs::read(program).unwrap(), b"/.rehearsal").is_some();
    assert!(has_stand_ins(PROGRAM));
    assert!(!has_stand_ins(crate::support::emulator::PROGRAM));
}

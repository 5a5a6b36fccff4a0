//! The count, flags and order of arguments, and secrets among them.

use crate::patterns::{Case, faults};
use crate::support::project::Project;

const TWO: &str = "[{name: id}, {name: mount}]";
const FLAGS: &str = "[{name: path, flag: --path, aliases: [-p]}, {name: mode, flag: --mode, optional: true}, \
    {name: force, flag: --force, switch: true}]";

fn call(contract: &str, arguments: &str) -> Case {
    Case::new(contract, arguments).switches(2)
}

#[test]
fn the_count_is_checked_against_a_stated_contract() {
    for (contract, arguments, expected) in [
        (TWO, "[a, b]", ""),
        (TWO, "[a]", "error argument-count"),
        (TWO, "[a, b, c]", "error argument-count"),
        (TWO, "!Ref AWS::NoValue", "error argument-count, error argument-count"),
        (TWO, "!If [On0, [a], [a, b]]", "error argument-count"),
        (TWO, "[a, !If [On0, b, !Ref AWS::NoValue]]", "error argument-count"),
        ("[{name: id}, {name: mount, optional: true}]", "[a]", ""),
        ("[]", "[a]", "warning unused-argument"),
    ] {
        assert_eq!(call(contract, arguments).faults(), expected, "{arguments} for {contract}");
    }
}

#[test]
fn a_contract_that_requires_less_than_its_script_is_a_warning() {
    const BY_POSITION: &str = "id=${1:?}; mount=${2:?}";
    const BY_FLAG: &str = "while [ $# != 0 ]; do case $1 in -p|--path) path=$2; shift 2;; *) exit 2;; esac; done
: \"${path:?}\"";
    for (script, contract, lacking) in [
        (BY_POSITION, TWO, None),
        (BY_POSITION, "[{name: id}]", Some("its argument 2")),
        (BY_POSITION, "[{name: id}, {name: mount, optional: true}]", Some("its argument 2")),
        (BY_POSITION, "[{name: path, flag: --path}]", None),
        ("id=${1:?}; mount=${2:-/home}", "[{name: id}]", None),
        (BY_FLAG, FLAGS, None),
        (BY_FLAG, "[{name: path, flag: -p}]", None),
        (BY_FLAG, "[{name: flag}, {name: path}]", None),
        (BY_FLAG, "[{name: path, flag: --path, optional: true}]", Some("the flag `--path`")),
        (BY_FLAG, "[]", Some("the flag `--path`")),
    ] {
        let project = Project::empty();
        project.write("a.sh", format!("#!/bin/bash\nset -e\n{script}\n"));
        let entry = format!("{{source: a.sh, key: a.sh, arguments: {contract}}}");
        project.write("publish-manifest.yml", format!("bucket: example-hpc-assets\nentries: [{entry}]"));
        let run = project.run("check --format json").exits(0);
        match lacking {
            Some(words) => assert!(run.finding("incomplete-contract").message.contains(words), "{run}"),
            None => assert_eq!(run.faults(), [""; 0], "{script} with {contract}"),
        }
    }
}

#[test]
fn a_branch_that_the_action_never_takes_is_not_judged() {
    assert_eq!(call(TWO, "!If [On0, [a, b], [a]]").only_if("On0").faults(), "");
    assert_eq!(call(TWO, "[a, !If [On0, b, '']]").only_if("On0").faults(), "");
}

#[test]
fn flags_are_read_as_the_script_would_read_them() {
    for (arguments, expected) in [
        ("[--force, -p, /fsx, --mode, '']", ""),
        ("[--path, '--not a flag']", ""),
        ("[--mode, a]", "error argument-count"),
        ("[--path]", "error argument-count"),
        ("[--path, --force]", "error argument-count"),
        ("[--path, '']", "error empty-argument"),
        ("[--path, /fsx, stray]", "error argument-count"),
        ("[--paht, /fsx]", "error unknown-flag"),
        ("[--path, /fsx, --colour=red]", "error unknown-flag"),
        ("['--path /fsx']", "warning packed-argument"),
        ("[--path=/fsx]", "warning packed-argument"),
        ("[!Sub '--path /${AWS::StackName}']", "warning packed-argument"),
        ("[!If [On0, --force, !Ref AWS::NoValue], --path, /fsx]", ""),
        ("[--path, a, !If [On0, --mode, !Ref AWS::NoValue], !If [On0, b, !Ref AWS::NoValue]]", ""),
        ("[--path, a, --mode, !If [On0, b, !Ref AWS::NoValue]]", "error argument-count"),
        ("[!ImportValue flag, /fsx]", "note unchecked-pattern"),
    ] {
        assert_eq!(call(FLAGS, arguments).faults(), expected, "{arguments}");
    }
    assert_eq!(call(FLAGS, "[--paht, /fsx]").only().help.unwrap(), "did you mean `--path`?");
}

#[test]
fn a_positional_argument_may_look_like_a_flag_where_the_contract_says_so() {
    assert_eq!(call("[{name: options, pattern: '-o .+'}]", "['-o ro']").faults(), "");
    assert_eq!(call("[{name: offset}]", "['-5']").faults(), "");
    assert_eq!(call("[{name: mount}]", "['--path /fsx']").faults(), "warning packed-argument");
}

#[test]
fn an_item_that_can_move_is_reported() {
    let three = "[{name: a}, {name: b, optional: true}, {name: c, optional: true}]";
    let moved = call(three, "[!If [On0, x, !Ref AWS::NoValue], z]").only();
    assert_eq!(moved.message, "`boot` gets this argument as $2 in some deployments and as $1 in others");
    for steady in [
        "[x, !If [On0, z, !Ref AWS::NoValue]]",
        "[x, !If [On0, w, !Ref AWS::NoValue], !If [On0, z, !Ref AWS::NoValue]]",
        "[!If [On0, x, !Ref AWS::NoValue], !If [On0, !Ref AWS::NoValue, w], z]",
    ] {
        assert_eq!(call(three, steady).faults(), "", "{steady}");
    }
}

#[test]
fn a_script_with_no_stated_contract_is_checked_by_what_its_text_makes_certain() {
    let flags = "while [ $# -gt 0 ]; do case \"$1\" in --path) P=\"$2\"; shift 2;; *) exit 2;; esac; done; echo \"$P\"";
    for (script, arguments, expected) in [
        ("echo \"${1:?} ${2:?}\"", "[a]", "error argument-count"),
        ("echo \"${1:?}\"", "['']", "error empty-argument"),
        ("echo \"$1\"", "['']", ""),
        ("echo \"${1:?}\"", "[a, b]", "warning unused-argument"),
        ("echo \"${1:?}\" \"$@\"", "[install, !If [On0, git, !Ref AWS::NoValue], make, --level=3]", ""),
        ("echo \"$@\"", "[!If [On0, git, !Ref AWS::NoValue], make]", "warning shifting-argument"),
        ("echo \"$@\"", "['--path /fsx']", "warning packed-argument"),
        ("echo \"$@\"", "[--options, '--path /fsx']", ""),
        (flags, "[--path, /fsx]", ""),
        (flags, "[--paht, /fsx]", "warning unknown-flag"),
    ] {
        assert_eq!(Case::inferred(script, arguments).switches(1).faults(), expected, "{arguments} for {script}");
    }
}

#[test]
fn a_list_parameter_is_judged_by_the_items_that_it_has() {
    let case = || Case::new(TWO, "!Ref Both").parameter("Both: {Type: CommaDelimitedList, AllowedPattern: '[a-z]+'}");
    assert_eq!(case().faults(), "note unchecked-pattern");
    assert_eq!(case().given("Both=a,b").faults(), "");
    assert_eq!(case().given("Both=a").faults(), "error argument-count");
}

#[test]
fn secrets_are_refused_and_never_shown() {
    for argument in [
        "!Ref Password",
        "!Sub 'user:${Password}'",
        "!Join [':', [user, !Ref Password]]",
        "{'Fn::Base64': !Ref Password}",
        "!If [On0, !Ref Password, a]",
        "'{{resolve:secretsmanager:db:SecretString:password}}'",
        "!Sub '{{resolve:ssm-secure:/${AWS::StackName}/key}}'",
    ] {
        let case = call("[{name: key, pattern: '[a-z]'}]", &format!("[{argument}]"))
            .parameter("Password: {Type: String, NoEcho: true, Default: hunter2, AllowedPattern: '[0-9]+'}")
            .given("Password=hunter3");
        assert_eq!(case.faults(), "error secret-argument", "{argument}");
        assert!(!case.run("text").to_string().split_once("--- stdout").unwrap().1.contains("hunter"), "{argument}");
    }
    let chosen = Case::new("[{name: mode}]", "[!If [HasKey, locked, open]]")
        .parameter("Key: {Type: String, NoEcho: true}")
        .condition("HasKey: !Not [!Equals [!Ref Key, '']]");
    assert_eq!(chosen.faults(), "");
}

#[test]
fn past_256_shapes_only_this_deployment_is_judged() {
    let items: Vec<_> = (0..9).map(|index| format!("!If [On{index}, --force, !Ref AWS::NoValue]")).collect();
    let case = |count: usize| Case::new(FLAGS, &format!("[{}]", items[..count].join(", "))).switches(9);
    assert_eq!(case(8).faults(), "error argument-count");
    assert_eq!(case(9).faults(), "error argument-count, note unchecked-pattern");
}

#[test]
fn native_actions_are_judged_alike() {
    let project = crate::support::project::Project::acceptance();
    project.edit("native.yaml", "[!Ref LustreId, !Ref LustreMountName]", "[!Ref LustreId]");
    project.edit(
        "native.yaml",
        "HomeId: {Type: String, AllowedPattern: '^fs-[0-9a-f]{8,17}$'}",
        "HomeId: {Type: String}",
    );
    let found = faults(&project.run("check native.yaml --format json"));
    assert_eq!(found, "error argument-count, warning empty-argument");
}

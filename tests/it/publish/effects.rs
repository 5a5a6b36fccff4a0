//! What the plan says that a publish does to the users of the folder.

use crate::support::evaluate;
use crate::support::project::Project;
use crate::support::publisher::MANIFEST;
use crate::support::site::script;

const BEFORE: &str = "bucket: assets
entries:
  - {source: a.sh, key: a.sh, on_error: CONTINUE}
  - {source: b.sh, key: b.sh, fetches: [lib.sh]}
  - {source: late.sh, key: late.sh, stage: NodeReady}
  - {source: lib.sh, key: lib.sh}
  - {source: mount.sh, key: mount.sh, arguments: [{name: id, pattern: '[a-z]+'}, {name: path}]}
  - {source: spare.sh, key: spare.sh}
specs:
  node: [a, b, late, {mount: {id: !Ref Id, path: /home}}]
  unused: [a]
  inner: [a]
  outer: [inner]
";
const TEMPLATE: &str = "Transform: PcsLifecycle
Metadata: {PcsLifecycle: {Source: 's3://assets/'}}
Parameters: {Id: {Type: String, AllowedPattern: '[a-z]'}, Other: {Type: String, AllowedPattern: '[a-z]'}}
Resources: {G: {Type: 'AWS::PCS::ComputeNodeGroup', Properties: {NodeLifecycleActions: [node]}}}
";

/// Each row is an edit and what the plan must say. It may speak of a drain only if the expansion of a group changes.
#[test]
fn each_change_is_named_and_drains_only_if_an_expansion_changes() {
    for (file, old, new, words) in [
        ("a.sh", "echo", "echo more", "a: its bytes change"),
        ("lib.sh", "echo", "echo more", "reaches new nodes at once as a helper of `b`"),
        (MANIFEST, "CONTINUE", "TERMINATE", "a: `on_error` goes from CONTINUE to TERMINATE"),
        (MANIFEST, "key: b.sh", "key: b.sh, execution_policy: EVERY_BOOT", "no `ExecutionPolicy` of their own"),
        (MANIFEST, "key: b.sh", "key: b.sh, stage: NodeBootstrapped", "changes no node group"),
        (MANIFEST, ", stage: NodeReady", "", "`stage` goes from NodeReady to unset"),
        (MANIFEST, "key: b.sh", "key: b.sh, needs: [a]", "may break the templates that do not run what it needs"),
        (MANIFEST, "key: a.sh", "key: other.sh, name: a", "it moves from a.sh to other.sh"),
        (MANIFEST, "  - {source: spare.sh, key: spare.sh}\n", "", "spare: the script is removed\n    breaks"),
        (MANIFEST, "'[a-z]+'", "'[a-z]{1,3}'", "give a value that no longer fits `id`"),
        (MANIFEST, "{name: path}", "{name: path}, {name: more, optional: true}", "changes no node group"),
        (MANIFEST, "{name: path}", "{name: path, flag: --path}", "give its arguments by name"),
        (MANIFEST, "[{name: id, pattern: '[a-z]+'}, {name: path}]", "[{name: path}, {name: id}]", "laid out otherwise"),
        (MANIFEST, "[a, b, late,", "[b, a, late,", "node: the spec changes"),
        (MANIFEST, "[a, b, late,", "[late, {Script: a}, b,", "gives the same actions as before"),
        (MANIFEST, "[a, b, late,", "[a, late,", "breaks the templates that name `b` in `Before`"),
        (MANIFEST, "path: /home", "path: !Ref Other", "now needs `Other`"),
        (MANIFEST, "  unused: [a]\n", "", "unused: the spec is removed"),
        (MANIFEST, "outer: [inner]", "outer: [a]", "breaks the templates that name `inner`"),
    ] {
        let project = Project::empty();
        for name in ["a", "b", "late", "lib", "mount", "spare"] {
            project.write(&format!("{name}.sh"), script(name));
        }
        project.write(MANIFEST, BEFORE).write("t.yaml", TEMPLATE).run("publish --to out").exits(0);
        let actions = || evaluate::actions(&project.run("expand t.yaml --format json").exits(0).json(), "G", &|_| true);
        let before = actions();
        let plan = project.edit(file, old, new).run("publish --to out --dry-run").exits(0).says(words);
        assert_eq!(plan.stdout.contains("drain"), actions() != before, "{plan}");
    }
}

#[test]
fn a_spec_that_does_not_expand_by_itself_gets_no_promise() {
    let project = Project::empty();
    project.write("a.sh", script("a"));
    project.write(MANIFEST, "bucket: assets\nentries: [{source: a.sh, key: a.sh}]\nspecs: {inner: [a], node: [a]}\n");
    project.run("publish --to out").exits(0);
    project.edit(MANIFEST, "inner: [a], node: [a]", "inner: [{Script: !Ref Chosen}], node: [inner]");
    let plan = project.run("publish --to out --dry-run").exits(0).stdout;
    assert_eq!(plan.matches("now needs `Chosen`").count(), 2, "{plan}");
    assert_eq!(plan.matches("may drain").count(), 2, "{plan}");
}

#[test]
fn a_name_that_changes_hands_a_changed_template_and_a_deleted_plain_key_are_named() {
    let project = Project::empty();
    let entries = "bucket: assets\nentries:\n  - {source: a.sh, key: a.sh}\n  - {source: a.sh, key: old.sh}\n";
    let template = TEMPLATE.replace("[node]", "[a]");
    project.write("a.sh", script("a")).write("t.yaml", &template);
    project.write(MANIFEST, format!("{entries}  - {{source: t.yaml, key: t.yaml}}\n")).run("publish --to out").exits(0);

    project.write("t.yaml", template.replace("[a]", "[first]"));
    project.edit(MANIFEST, "key: a.sh}\n  - {source: a.sh, key: old.sh}", "key: a.sh, name: first}");
    project.edit(MANIFEST, "entries:", "specs: {a: [first]}\nobsolete_keys: [old.sh]\nentries:");
    let plan = project.run("publish --to out --dry-run").exits(0);
    let plan =
        plan.says("a: it is renamed to first\n    leaves its name to another").says("t.yaml: the template changes");
    plan.says("old.sh: the plain key is deleted\n    breaks at once");
}

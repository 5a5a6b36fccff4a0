//! Resolving, with a source in memory.

use super::Resolved;
use crate::model::{Pin, Stage};
use crate::template::Deployment;
use crate::testing::{group, resolve, rule_ids, scope, scope_in};

/// Each group as `NAME: LABEL LABEL`.
fn outline(resolved: &Resolved) -> Vec<String> {
    let groups = resolved.groups.iter().map(|group| {
        let labels: Vec<_> = group.actions.iter().map(|action| &*action.label).collect();
        format!("{}: {}", group.resource.name, labels.join(" "))
    });
    groups.collect()
}

fn in_loop(collection: &str, actions: &str) -> String {
    format!(
        "Metadata: {{PcsLifecycle: {{Source: 's3://assets/site/'}}}}\nParameters: {{Items: {{Type: CommaDelimitedList}}}}\n\
         Resources: {{'Fn::ForEach::L': [K, {collection}, {{'G&{{K}}': {{Type: 'AWS::PCS::ComputeNodeGroup', \
         Properties: {{NodeLifecycleActions: {actions}}}}}}}]}}"
    )
}

#[test]
fn a_spec_is_spliced_in_and_a_hook_takes_its_hosts_stage() {
    let actions = "[{node: {Id: fs-1}}, {Name: hook, Inline: 'true', Before: tune}]";
    let resolved = resolve(&scope(&group("", actions), &[]));
    assert_eq!(outline(&resolved), ["G: hook tune mount"]);
    let actions = &resolved.groups[0].actions;
    assert_eq!(
        Vec::from_iter(actions.iter().map(|action| action.stage)),
        [Stage::Ready, Stage::Ready, Stage::Bootstrapped]
    );
    assert_eq!(actions[2].arguments.as_ref().unwrap().to_json(), r#"["fs-1"]"#);
    assert!(resolved.findings.is_empty());
}

#[test]
fn a_value_that_was_not_given_is_no_finding_but_one_that_the_macro_cannot_know_is() {
    let sections = "Parameters: {Which: {Type: String}}";
    let open = resolve(&scope(&group(sections, "[{Script: !Ref Which}]"), &[]));
    assert_eq!((rule_ids(&open.findings), rule_ids(&open.not_given)), (vec![], vec!["unresolved-source"]));
    assert!(!open.groups[0].complete);

    let given = resolve(&scope(&group(sections, "[{Script: !Ref Which}]"), &["Which=tune"]));
    assert_eq!(outline(&given), ["G: tune"]);
    assert_eq!(&*given.groups[0].chosen_by[0].name, "Which");

    for never in ["!GetAtt G.Id", "!ImportValue x", "!Sub '{{resolve:ssm:x}}'", "!Ref 'AWS::StackName'"] {
        let resolved = resolve(&scope(&group("", &format!("[{{Script: {never}}}]")), &[]));
        assert_eq!(rule_ids(&resolved.findings), ["unresolved-source"], "{never}");
        assert!(resolved.findings[0].blocking && resolved.not_given.is_empty(), "{never}");
    }
}

#[test]
fn a_source_that_cannot_be_read_is_reported_once() {
    let resolved = resolve(&scope(&group("", "['tune:1.0', 'mount:1.0']"), &[]));
    assert_eq!(rule_ids(&resolved.findings), ["unpublished-source"]);
    assert!(!resolved.groups[0].complete);
}

#[test]
fn a_loop_gives_a_group_for_each_item_and_is_expanded_once() {
    let resolved = resolve(&scope(&in_loop("!Ref Items", "[{tune: , Name: !Sub 'tune-${K}'}]"), &["Items=a-1,b"]));
    assert_eq!(outline(&resolved), ["Ga1: tune-a-1", "Gb: tune-b"]);
    assert_eq!(Vec::from_iter(resolved.written_groups().map(|group| &*group.resource.name)), ["G&{K}"]);
}

#[test]
fn a_loops_item_cannot_choose_a_script_or_get_it_pinned() {
    let named = resolve(&scope(&in_loop("[tune]", "[{Script: !Ref K}]"), &[]));
    assert_eq!(rule_ids(&named.findings), ["unresolved-source"]);

    let located = resolve(&scope(&in_loop("[tune]", "[{Name: a, Script: !Sub 's3://assets/site/${K}.sh'}]"), &[]));
    let action = &located.groups[0].actions[0];
    assert!(action.script.contract.is_some() && located.findings.is_empty());
    assert_eq!((action.pin, action.stage), (Pin::None, Stage::Bootstrapped));
}

#[test]
fn a_stored_value_may_choose_a_source_and_its_name_gets_the_blame() {
    let template = group("Parameters: {Where: {Type: 'AWS::SSM::Parameter::Value<String>'}}", "[tune]")
        .replace("'s3://assets/site/'", "!Ref Where");
    let sent = |value: &str| {
        let parameters = [("Where".into(), value.into())].into();
        resolve(&scope_in(&template, &Deployment { parameters, from_cloudformation: true, ..Deployment::default() }))
    };
    assert_eq!(outline(&sent("s3://assets/site/")), ["G: tune"]);
    let message = &sent("/hpc/source").findings[0].message;
    assert!(message.contains("Parameter Store") && message.contains("its name in place of its value"), "{message}");
}

//! Conditions and values that are not known, on two sides that declare them differently.

use super::{DRAINS, STAYS, UNKNOWN, between, replacing, with_arguments};

/// A template whose argument is `empty` if the parameter `P` is, with this in the declaration of `P`.
fn testing_p(constraint: &str, rest: &str) -> String {
    let head = format!(
        "Parameters: {{P: {{Type: String, {constraint}}}}}\nConditions: {{Empty: !Equals [!Ref P, '']}}\n{rest}"
    );
    with_arguments(&head, "!If [Empty, empty, full]")
}

/// A template with this many parameters that have no value, each with a condition `C0`, `C1` and so on.
fn with_conditions(count: usize, arguments: &str) -> String {
    let parameters: String = (0..count).map(|n| format!("  P{n}: {{Type: String}}\n")).collect();
    let conditions: String = (0..count).map(|n| format!("  C{n}: !Equals [!Ref P{n}, 'y']\n")).collect();
    with_arguments(&format!("Parameters:\n{parameters}Conditions:\n{conditions}"), arguments)
}

fn independent_choices(count: usize) -> String {
    with_conditions(count, &(0..count).map(|n| format!("!If [C{n}, a, b], ")).collect::<String>())
}

#[test]
fn a_branch_that_the_template_rules_out_does_not_count() {
    let rule = "Rules: {R: {Assertions: [{Assert: !Not [!Equals [!Ref P, '']]}]}}";
    for (constraint, rest) in
        [("AllowedPattern: '.+'", ""), ("AllowedValues: [a, b]", ""), ("MinLength: 1", ""), ("", rule)]
    {
        replacing(&testing_p(constraint, rest), "empty, full", "other, full").exits(0).says(STAYS);
        replacing(&testing_p(constraint, rest), "empty, full", "empty, other").exits(1).says(DRAINS);
    }
    replacing(&testing_p("", ""), "empty, full", "other, full").exits(1).says(UNKNOWN).says("for some values of P");
}

#[test]
fn a_value_that_stays_must_suit_both_declarations() {
    let narrow = testing_p("MinLength: 1", "").replace("empty, full", "other, full");
    between(&testing_p("", ""), &narrow, "").exits(0).says("assumed unchanged: P");
    between(&narrow, &testing_p("", ""), "").exits(0).says("assumed unchanged: P");
    between(&testing_p("AllowedValues: ['']", ""), &testing_p("MinLength: 1", ""), "").exits(1).says(DRAINS);
}

#[test]
fn a_pattern_that_cannot_be_followed_rules_nothing_out() {
    let template = testing_p(r"AllowedPattern: '(a*)\1'", "");
    replacing(&template, "empty, full", "one, other").exits(1).says(DRAINS);
}

#[test]
fn identical_blocks_need_no_search() {
    let template = independent_choices(40);
    assert_eq!(between(&template, &template, "").exits(0).stdout, format!("{STAYS}\n"));
    replacing(&template, "C7, a", "C7, c")
        .exits(1)
        .says(UNKNOWN)
        .says("too many conditions are open: give values for P0");
}

#[test]
fn many_conditions_are_decided_if_they_leave_few_cases() {
    replacing(&independent_choices(11), "Name: a", "Name: b").exits(1).says(DRAINS);
    let chain = (0..20).fold("last".to_owned(), |rest, n| format!("!If [C{n}, v{n}, {rest}]"));
    replacing(&with_conditions(20, &chain), "Name: a", "Name: b").exits(1).says(DRAINS);
}

#[test]
fn a_condition_may_choose_among_sets_of_properties() {
    let template = "
Parameters: {Size: {Type: String, Default: big}}
Conditions: {Big: !Equals [!Ref Size, big]}
Resources:
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties: !If
      - Big
      - NodeLifecycleActions: {Stages: {NodeReady: [{Name: a, ScriptSource: {ScriptLocation: 's3://vendor/a.sh'}}]}}
      - Tags: {Team: hpc}
";
    between(template, template, "").exits(0).says(STAYS);
    between(template, template, "--new-parameter Size=small").exits(1).says(DRAINS).says("`a` is removed");
}

#[test]
fn a_computed_value_may_change_with_what_it_names_and_with_nothing_else() {
    let head = "Parameters: {Stack: {Type: String, Default: one}, Home: {Type: String, Default: one}}";
    let template = with_arguments(head, "Fn::ImportValue: !Sub '${Stack}-Home', '{{resolve:ssm:/Home}}'");
    between(&template, &template, "--new-parameter Home=two").exits(0).says("{{resolve:ssm:/Home}}");
    between(&template, &template, "--new-parameter Stack=two").exits(1).says(UNKNOWN);

    let template = with_arguments("Mappings: {M: {k: {v: one}}}", "Fn::ImportValue: !FindInMap [M, k, v]");
    replacing(&template, "v: one", "v: two").exits(1).says(UNKNOWN);
}

#[test]
fn a_parameter_that_comes_to_name_a_stored_value_may_change() {
    let template = with_arguments("Parameters: {P: {Type: String}}", "!Ref P");
    replacing(&template, "Type: String", "Type: 'AWS::SSM::Parameter::Value<String>'").exits(1).says(UNKNOWN);
}

#[test]
fn a_lookup_that_finds_nothing_is_no_pass() {
    let head = "Parameters: {P: {Type: String, Default: other}}\nMappings: {M: {k: {v: one}}}";
    let template = with_arguments(head, "!FindInMap [M, !Ref P, v]");
    between(&template, &template, "").exits(1).says(UNKNOWN).says("finds nothing");
}

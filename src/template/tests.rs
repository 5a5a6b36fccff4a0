//! The evaluator and the solver.

use super::{Answer, Assignment, Condition, Deployment, Pseudo, Scalars, Scope, SymbolicValue, Undecided, Unknown};
use crate::testing::{scope, scope_in};

fn answer(scope: &Scope, condition: &str) -> &'static str {
    match scope.can_hold(&scope.condition(condition)) {
        Answer::Yes => "yes",
        Answer::No => "no",
        Answer::Unknown(_) => "unknown",
    }
}

#[test]
fn constraints_and_rules_say_what_can_hold() {
    let scope = scope(
        "Parameters: {Id: {Type: String, AllowedPattern: 'fs-[0-9]+'}, Size: {Type: String, AllowedValues: [s, m, l]}}
Rules: {NoLarge: {Assertions: [{Assert: !Not [!Equals [!Ref Size, l]]}]}}
Conditions:
  Empty: !Equals [!Ref Id, '']
  Named: !Equals [!Sub 'x${Id}', xfs-1]
  Small: !Equals [!Ref Size, s]
  Large: !Equals [!Ref Size, l]
  Neither: !Not [!Or [!Condition Small, !Equals [!Ref Size, m]]]",
        &[],
    );
    let answers = ["Empty", "Named", "Small", "Large", "Neither"].map(|name| answer(&scope, name));
    assert_eq!(answers, ["no", "yes", "yes", "no", "no"]);
}

#[test]
fn a_stack_cannot_move_to_another_region() {
    let template = "Conditions: {Ireland: !Equals [!Ref 'AWS::Region', eu-west-1]}";
    let in_ohio = Deployment { region: Some("us-east-2".into()), ..Deployment::default() };
    assert_eq!(answer(&scope(template, &[]), "Ireland"), "yes");
    assert_eq!(answer(&scope_in(template, &in_ohio), "Ireland"), "no");
}

#[test]
fn past_its_limit_the_solver_says_that_it_does_not_know() {
    let all_of = |count: usize| {
        let parameters: String = (0..count).map(|n| format!("P{n}: {{Type: String}}, ")).collect();
        let tests: String = (0..count).map(|n| format!("!Equals [!Ref P{n}, x], ")).collect();
        let scope = scope(&format!("Parameters: {{{parameters}}}\nConditions: {{All: !And [{tests}]}}"), &[]);
        scope.can_hold(&scope.condition("All"))
    };
    assert!(matches!(all_of(16), Answer::Yes));
    assert!(matches!(all_of(17), Answer::Unknown(Undecided::Conditions)));
}

#[test]
fn the_solver_agrees_with_trying_every_value() {
    const VALUES: [&str; 3] = ["a", "b", "c"];
    fn formula(random: &mut fastrand::Rng, depth: u8) -> String {
        match if depth == 0 { 0 } else { random.u8(..4) } {
            0 => format!("!Equals [!Ref P{}, {}]", random.u8(..3), ["a", "b", "c", "d"][random.usize(..4)]),
            1 => format!("!Not [{}]", formula(random, depth - 1)),
            2 => format!("!Or [{}, {}]", formula(random, depth - 1), formula(random, depth - 1)),
            _ => format!("!And [{}, {}]", formula(random, depth - 1), formula(random, depth - 1)),
        }
    }
    let parameters: String = (0..3).map(|n| format!("P{n}: {{Type: String, AllowedValues: [a, b, c]}}, ")).collect();
    let (mut random, mut impossible) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..200 {
        let template = format!("Parameters: {{{parameters}}}\nConditions: {{C: {}}}", formula(&mut random, 4));
        let holds_for_some = (0..27).any(|n| {
            let given =
                [(0, n % 3), (1, n / 3 % 3), (2, n / 9)].map(|(name, value)| format!("P{name}={}", VALUES[value]));
            scope(&template, &given.each_ref().map(String::as_str)).condition("C").known().unwrap()
        });
        assert_eq!(answer(&scope(&template, &[]), "C"), if holds_for_some { "yes" } else { "no" }, "{template}");
        impossible += usize::from(!holds_for_some);
    }
    assert!(impossible > 10, "only {impossible} formulas were impossible");
}

#[test]
fn a_tree_has_one_concrete_value_under_each_assignment() {
    let scope = scope(
        "Parameters: {Size: {Type: String, Default: s, AllowedValues: [s, l]}}
Conditions: {Large: !Equals [!Ref Size, l]}
Tree: {Name: !Sub 'node-${Size}', Extra: !If [Large, [1, !GetAtt A.B], !Ref 'AWS::NoValue']}",
        &[],
    );
    let tree = SymbolicValue::of(&scope.template().get("Tree").unwrap(), &scope, Scalars::Strings);
    assert_eq!(tree.under(&Assignment::default()).unwrap().to_json(), r#"{"Name":"node-s"}"#);
    let large = scope.search(&scope.condition("Large"), &[], |assignment| Ok(tree.under(assignment))).unwrap().unwrap();
    assert_eq!(large.get("Name").unwrap().as_str(), Some("node-l"));
    assert_eq!(large.get("Extra").unwrap().as_list().unwrap()[0].as_str(), Some("1"));
}

#[test]
fn past_its_limit_a_joined_text_is_followed_for_this_deployment_alone() {
    let joined = |count: usize| {
        let template = format!(
            "Parameters: {{P: {{Type: String, Default: x}}}}\nConditions: {{C: !Equals [!Ref P, x]}}\n\
             Value: !Join ['-', [{}]]",
            "!If [C, a, b], ".repeat(count)
        );
        let scope = scope(&template, &[]);
        let cases = scope.evaluate(&scope.template().get("Value").unwrap());
        (cases.0.len(), cases.known().unwrap())
    };
    assert_eq!(joined(6), (64, "a-a-a-a-a-a".into()));
    assert_eq!(joined(7), (1, "a-a-a-a-a-a-a".into()));
    // The number of combinations would overflow a machine word.
    assert_eq!(joined(70), (1, ["a"; 70].join("-")));
}

#[test]
fn each_unknown_has_its_kind() {
    let kind = |expression: &str| {
        let scope = scope(
            &format!(
                "Parameters: {{P: {{Type: String}}, S: {{Type: 'AWS::SSM::Parameter::Value<String>'}}}}\n\
                 Mappings: {{'Fn::Transform': {{Name: 'AWS::Include'}}}}\nValue: {expression}"
            ),
            &[],
        );
        let cases = scope.evaluate(&scope.template().get("Value").unwrap());
        cases.texts().next().unwrap().1.as_variable().unwrap().kind.clone()
    };
    assert_eq!(kind("!Ref P"), Unknown::Parameter);
    assert_eq!(kind("!Ref S"), Unknown::StoredParameter);
    assert_eq!(kind("!Ref 'AWS::Region'"), Unknown::Pseudo(Pseudo::Region));
    assert_eq!(kind("!Select [0, !Split [':', !GetAtt A.Arn]]"), Unknown::Attribute("A".into()));
    assert_eq!(kind("!ImportValue x"), Unknown::Import);
    assert_eq!(kind("!FindInMap [M, a, b, DefaultValue: '']"), Unknown::Include);
    assert_eq!(kind("!Base64 x"), Unknown::Computed);
    assert_eq!(kind("!Join ['', ['{{resolve:ssm:/', !Ref P, '}}']]"), Unknown::DynamicReference { is_secret: false });
    assert_eq!(kind("!Join [':', ['{{resolve', 'ssm-secure', 'x}}']]"), Unknown::DynamicReference { is_secret: true });
}

#[test]
fn loops_are_unrolled_in_conditions_resources_outputs_and_properties() {
    let scope = scope(
        "Parameters: {Zones: {Type: CommaDelimitedList, Default: 'a-1,b-2'}, Gpu: {Type: String}}
Conditions: {'Fn::ForEach::C': [K, [Gpu], {'Has${K}': !Equals [Ref: !Ref K, 'yes']}]}
Resources:
  Fn::ForEach::Outer:
    - Zone
    - !Ref Zones
    - Fn::ForEach::Inner:
        - K
        - [Gpu]
        - ${K}&{Zone}:
            Condition: Has${K}
            Properties: {'Fn::ForEach::Tag': [T, [x], {'${T}': !Sub '${Zone}/${T}/${Gpu}'}], Plain: '${K}'}
Outputs: {'Fn::ForEach::O': [Zone, !Ref Zones, {'Id&{Zone}': {Value: !GetAtt ['Gpu&{Zone}', Id]}}]}",
        &["Gpu=yes"],
    );
    let resources: Vec<_> = scope.resources().collect();
    assert_eq!(Vec::from_iter(resources.iter().map(|resource| &*resource.name)), ["Gpua1", "Gpub2"]);
    assert_eq!(resources[1].when().known(), Some(true));
    assert_eq!(resources[1].scope.evaluate(&resources[1].property("x").unwrap()).known().unwrap(), "b-2/x/yes");
    assert_eq!(resources[1].property("Plain").unwrap().as_str(), Some("${K}"));
    assert_eq!(scope.outputs().next().unwrap().at.to_json(), r#"{"Value":{"Fn::GetAtt":["Gpua1","Id"]}}"#);
    assert!(scope.open_loops().is_empty());
}

#[test]
fn nothing_is_certain_about_an_item_of_a_loop_whose_items_are_not_known() {
    let scope = scope(
        "Parameters: {Items: {Type: CommaDelimitedList}}\nMappings: {M: {a: {V: x}, b: {V: ''}}}
Resources: {'Fn::ForEach::L': [K, !Ref Items, {'R${K}': {Properties: {V: !FindInMap [M, !Ref K, V]}}}]}",
        &[],
    );
    assert_eq!(&*scope.open_loops()[0].name, "Fn::ForEach::L");
    let resource = scope.resources().next().unwrap();
    let cases = resource.scope.evaluate(&resource.property("V").unwrap());
    assert!(matches!(scope.can_hold(&cases.0[1].when), Answer::Unknown(_)));
    assert!(matches!(scope.can_hold(&Condition::all([cases.0[0].when.clone(), cases.0[1].when.clone()])), Answer::No));
}

#[test]
fn loops_that_would_fill_memory_stay_open() {
    let items = format!("[{}]", Vec::from_iter((0..100).map(|n| n.to_string())).join(", "));
    let mut body = "{'R${A}${B}${C}${D}': {Type: x}}".to_owned();
    for variable in ["A", "B", "C", "D"] {
        body = format!("{{'Fn::ForEach::{variable}': [{variable}, {items}, {body}]}}");
    }
    let scope = scope(&format!("Resources: {body}"), &[]);
    assert!(scope.resources().count() < 100_000);
    assert_eq!(scope.open_loops()[0].why, "it is too large to unroll");
}

#[test]
fn conditions_that_compare_a_parameter_with_a_lists_items_exclude_one_another() {
    let scope = scope(
        "Parameters: {Sizes: {Type: CommaDelimitedList, Default: 'S,L'}, Size: {Type: String}}
Conditions:
  Fn::ForEach::C: [K, !Ref Sizes, {'Is${K}': !Equals [!Ref Size, !Ref K]}]
  Both: !And [!Condition IsS, !Condition IsL]",
        &[],
    );
    assert_eq!([answer(&scope, "IsS"), answer(&scope, "Both")], ["yes", "no"]);
}

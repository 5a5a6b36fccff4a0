//! Parameters against their own constraints, and proofs about the values that a script can get.

mod case;

pub use case::{Case, faults};

const ID: &str = "[{name: id, pattern: 'fs-[0-9a-f]{8,17}'}]";
const PATH: &str = "[{name: version, path: true}]";
const ANY: &str = "[{name: value}]";
const HAS_P: &str = "HasP: !Not [!Equals [!Ref P, '']]";

/// A script that is given the string parameter `P`, which has these constraints.
fn passing(contract: &str, constraints: &str) -> Case {
    Case::new(contract, "[!Ref P]").parameter(&format!("P: {{Type: String, {constraints}}}"))
}

fn declaring(declaration: &str) -> Case {
    Case::new("[]", "[]").parameter(&format!("P: {{{declaration}}}"))
}

#[test]
fn a_default_is_held_against_each_constraint() {
    let mismatch = "error pattern-mismatch";
    for (declaration, expected) in [
        ("Type: String, AllowedPattern: '[a-z]+', Default: abc!", mismatch),
        ("Type: String, AllowedPattern: '[a-z]+', Default: ''", mismatch),
        ("Type: String, AllowedPattern: 'a|ab', Default: ab", ""),
        ("Type: String, AllowedValues: [a, b], Default: c", mismatch),
        ("Type: String, MinLength: 2, Default: é", mismatch),
        ("Type: Number, MaxValue: 8, Default: 9", mismatch),
        ("Type: Number, AllowedValues: [1.0, 2], Default: 1", ""),
        ("Type: CommaDelimitedList, AllowedPattern: '[a-z]+', Default: 'a, b'", ""),
        ("Type: CommaDelimitedList, AllowedPattern: '[a-z]+', Default: 'a,,b'", mismatch),
        ("Type: 'AWS::SSM::Parameter::Value<List<String>>', AllowedPattern: '/hpc/.+', Default: /x", mismatch),
        ("Type: String, NoEcho: true, AllowedPattern: '[a-z]+', Default: '1'", ""),
        ("Type: String, AllowedPattern: '[a-z'", "error invalid-pattern"),
        (r"Type: String, AllowedPattern: '(a)\1', Default: aa", "note unchecked-pattern"),
    ] {
        assert_eq!(declaring(declaration).faults(), expected, "{declaration}");
    }
}

#[test]
fn a_given_value_is_held_against_them_too_and_does_not_excuse_the_default() {
    let case = |default: &str| declaring(&format!("Type: String, AllowedPattern: '[a-z]+', Default: {default}"));
    let message = case("a").given("P=a1").only().message;
    assert_eq!(message, r#"the value given for `P`, "a1", does not match its AllowedPattern as a whole"#);
    assert_eq!(case("A").given("P=a").faults(), "error pattern-mismatch");
    assert_eq!(case("a").given("P={{IntrinsicFunction:Stack/Fs/Ref}}").faults(), "");
}

#[test]
fn a_wrong_value_is_an_error_and_one_that_is_only_admitted_is_a_warning() {
    for (case, expected) in [
        (Case::new(ID, "[home]"), "error argument-mismatch"),
        (Case::new(ID, "[!If [On0, home, fs-01234567]]").switches(1), "error argument-mismatch"),
        (Case::new("[{name: role, values: [a, b]}]", "[c]"), "error argument-mismatch"),
        (Case::new(PATH, "[a/../b]"), "error argument-mismatch"),
        (Case::new(PATH, "[a..b]"), ""),
        (passing(ID, "AllowedPattern: 'fs-.*'"), "warning loose-pattern"),
        (passing(ID, "AllowedPattern: 'fs-.*'").given("P=fs-01234567"), "warning loose-pattern"),
        (passing(ID, "AllowedPattern: 'fs-.*'").given("P=fs-x"), "error argument-mismatch"),
        (passing(ID, "AllowedPattern: 'fs-[0-9]{17}'"), ""),
        (passing(ANY, "Default: a"), "warning empty-argument"),
        (passing(ANY, "Default: ''"), "error empty-argument"),
        (passing(ANY, "MinLength: 1"), ""),
        (passing("[{name: id, optional: true, pattern: '[a-z]+'}]", "AllowedPattern: '[a-c]*'"), ""),
    ] {
        assert_eq!(case.faults(), expected, "{}", case.template());
    }
}

#[test]
fn a_warning_shows_the_witness_the_declaration_and_the_consequence() {
    passing(ID, "AllowedPattern: 'fs-.*'")
        .run("text")
        .says(r#"`boot` can be given "fs-" as its id"#)
        .says(r#"admits "fs-""#)
        .says("under OnError TERMINATE")
        .says("give `P` AllowedPattern: 'fs-[0-9a-f]{8,17}'");
}

#[test]
fn the_offered_pattern_mends_the_template() {
    for (contract, pattern, default, is_gated) in [
        (ID, ".*", "fs-01234567", false),
        (ID, "|fs-.*", "", true),
        (PATH, "^[A-Za-z0-9._/-]+$", "v1.2", false),
        (PATH, "[a-z./]+", "a/b", false),
        (PATH, ".*", "/fsx/a b", false),
        (PATH, "|[a-z./]+", "a", true),
        (ANY, "[a-z]*", "a", false),
        ("[{name: role, values: [a.b, c]}]", ".+", "c", false),
    ] {
        let case = |pattern: &str| {
            let case = passing(contract, &format!("AllowedPattern: '{pattern}', Default: '{default}'"));
            if is_gated { case.condition(HAS_P).only_if("HasP") } else { case }
        };
        let help = case(pattern).only().help.unwrap();
        let offered = help.strip_prefix("give `P` AllowedPattern: '").unwrap_or_else(|| panic!("{pattern}: {help}"));
        let mended = case(offered.strip_suffix('\'').unwrap());
        assert_eq!(mended.faults(), "", "{help}");
        assert_eq!(mended.given("P=").faults().is_empty(), is_gated, "{help}");
    }
}

#[test]
fn a_parameter_with_no_good_value_is_an_error_and_is_offered_no_pattern() {
    let finding = passing(ID, "AllowedPattern: 'subnet-.+'").only();
    assert_eq!((finding.rule.as_str(), finding.severity.as_str()), ("argument-mismatch", "error"));
    assert_eq!(finding.help.unwrap(), "the id must match fs-[0-9a-f]{8,17}");
}

#[test]
fn conditions_and_rules_narrow_what_a_script_can_get() {
    let optional = || passing(ID, "Default: '', AllowedPattern: '^$|fs-[0-9a-f]{8}'").condition(HAS_P).switches(1);
    assert_eq!(optional().only_if("HasP").faults(), "");
    assert_eq!(optional().only().help.unwrap(), "run the action only `If: HasP`");
    optional().only_if("On0").run("text").says("warning[empty-argument]").says(r#"when this is "on""#);
    let rule = "{RuleCondition: !Equals [!Ref S0, 'on'], Assertions: [{Assert: !Not [!Equals [!Ref P, '']]}]}";
    assert_eq!(optional().only_if("On0").rule(rule).faults(), "");
    assert_eq!(optional().only_if("On0").rule(rule).given("S0=on").faults(), "warning pattern-mismatch");
    let role = passing("[{name: role, values: [a]}]", "AllowedValues: [none, a]");
    assert_eq!(role.condition("Set: !Not [!Equals [!Ref P, none]]").only_if("Set").faults(), "");
}

#[test]
fn a_witness_that_needs_no_other_change_is_preferred() {
    let case = passing(ID, "AllowedValues: [a, bbb]")
        .switches(1)
        .condition("Runs: !Or [!Condition On0, !Equals [!Ref P, bbb]]")
        .only_if("Runs");
    assert_eq!(case.only().message, r#"`boot` can be given "bbb" as its id, and never one that it accepts"#);
}

#[test]
fn a_value_is_followed_through_the_parts_that_build_it() {
    for (contract, argument, expected) in [
        (PATH, "!Sub '/a/${Dot}${Word}'", ""),
        (PATH, "!Sub '/a/${Dot}${Dot}'", "warning path-traversal"),
        (PATH, "!Join ['', ['a/.', !Ref Dot]]", "warning path-traversal"),
        (PATH, "!Sub '/${AWS::StackName}/${AWS::Region}'", ""),
        (PATH, "!Sub ['.${Dot}/${X}', {X: !ImportValue x}]", "warning path-traversal"),
        (ID, "!Sub 'fs-${Word}'", "warning loose-pattern"),
        (ID, "!Sub 'fs_${Word}'", "error argument-mismatch"),
        (PATH, "!Sub '../${Word}'", "error argument-mismatch"),
        (ID, "!ImportValue x", "note unchecked-pattern"),
        (ID, "!Ref Stored", "note unchecked-pattern"),
        (ANY, "!ImportValue x", ""),
        (ANY, "!Ref Stored", ""),
        ("[{name: count, pattern: '[1-9][0-9]?|1[0-2][0-9]'}]", "!Ref Count", ""),
        ("[{name: count, pattern: '[1-9][0-9]?|1[0-1][0-9]'}]", "!Ref Count", "warning loose-pattern"),
    ] {
        let case = Case::new(contract, &format!("[{argument}]"))
            .parameter("Dot: {Type: String, AllowedPattern: '[.a]'}")
            .parameter("Word: {Type: String, AllowedPattern: '[a-z]+'}")
            .parameter("Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /key}")
            .parameter("Count: {Type: Number, MinValue: 1, MaxValue: 120}");
        assert_eq!(case.faults(), expected, "{argument} for {contract}");
    }
}

#[test]
fn a_condition_that_is_not_understood_gives_no_witness() {
    let case = passing(ANY, "").parameter("Q: {Type: String, AllowedValues: ['']}");
    let note = case.condition("Differ: !Not [!Equals [!Ref P, !Ref Q]]").only_if("Differ").only();
    assert_eq!(note.rule, "unchecked-pattern");
}

#[test]
fn only_a_stated_bound_passes_256_characters() {
    assert_eq!(passing(ANY, "MinLength: 1, MaxLength: 256").faults(), "");
    assert_eq!(passing(ANY, "AllowedPattern: '.{1,257}'").faults(), "warning loose-pattern");
    let joined = Case::new(ANY, "[!Sub 's3://b/${P}']").parameter("P: {Type: String, MaxLength: 256}");
    assert_eq!(joined.only().help.unwrap(), "give `P` MaxLength: 249");
}

#[test]
fn what_is_too_hard_is_unchecked() {
    assert_eq!(passing(PATH, "AllowedPattern: '(a|b)*a(a|b){200}'").faults(), "note unchecked-pattern");
    assert_eq!(passing(ID, r"AllowedPattern: '(a)\1'").faults(), "note unchecked-pattern");
    let many = |constraints: &str| {
        let chain = (1..99).map(|n| format!("C{n}: !Or [!Condition C{}, !Condition On{n}]", n - 1));
        let case = passing(ANY, constraints).switches(99).condition("C0: !Condition On0");
        chain.fold(case, |case, condition| case.condition(&condition)).only_if("C98")
    };
    assert_eq!(many("MinLength: 1").faults(), "");
    assert_eq!(many("").faults(), "note unchecked-pattern");
}

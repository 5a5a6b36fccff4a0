//! Groups that come, go, or move to another logical id, where conditions or names are not known.

use super::{between, replacing};

/// Two groups of the same name, of which a parameter with no value chooses one.
const EITHER: &str = "
Parameters: {Stage: {Type: String}, Other: {Type: String}}
Conditions: {IsLive: !Equals [!Ref Stage, live], IsTrial: !Not [!Condition IsLive]}
Resources:
  Live: {Type: 'AWS::PCS::ComputeNodeGroup', Condition: IsLive, Properties: {Name: gpu}}
  Trial: {Type: 'AWS::PCS::ComputeNodeGroup', Condition: IsTrial, Properties: {Name: gpu}}
";

const ONE: &str = "
Parameters: {Stage: {Type: String}}
Conditions: {IsLive: !Equals [!Ref Stage, live]}
Resources:
  Compute: {Type: 'AWS::PCS::ComputeNodeGroup', Properties: {Name: gpu}}
";

#[test]
fn groups_that_trade_places_are_both_replaced() {
    between(EITHER, EITHER, "").exits(0);
    let swapped =
        EITHER.replace("Condition: IsLive", "Condition: Swap").replace("Condition: IsTrial", "Condition: IsLive");
    let run = between(EITHER, &swapped.replace("Swap", "IsTrial"), "").exits(1);
    run.says("Live: is replaced").says("Trial: is replaced");
    replacing(EITHER, "!Ref Stage", "!Ref Other")
        .exits(1)
        .says("Live: cannot tell")
        .says("may take the place of `Trial`");
}

#[test]
fn a_group_that_some_values_delete_is_removed() {
    let run = replacing(ONE, "Properties:", "Condition: IsLive, Properties:").exits(0);
    run.says("Compute: is removed").says("its nodes end, and so do their jobs (for some values of Stage)");
}

#[test]
fn a_name_that_may_be_the_same_under_a_new_logical_id_is_no_pass() {
    let renamed = |name: &str| between(ONE, &ONE.replace("Compute:", "Other:").replace("gpu", name), "");
    for name in ["!If [IsLive, gpu, trial]", "!Ref Stage"] {
        renamed(name).exits(1).says("Other: cannot tell").says("Compute: is removed");
    }
    renamed("!Sub 'cpu-${Stage}'").exits(0).says("Other: is added");
}

//! How a template gets to CloudFormation.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// It is deployed as it is written, so the macro has to expand it.
    Macro,
    /// What is deployed is the plain CloudFormation that `expand` makes of it.
    Expand,
    /// Nothing says which.
    #[default]
    Either,
}

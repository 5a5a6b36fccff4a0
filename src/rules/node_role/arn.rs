//! The names of S3 objects and the wildcards of policies, as far as a template tells them.

use std::collections::HashMap;
use std::rc::Rc;

use crate::template::{Node, Part, PartialText, Pseudo, Resource, Text, Unknown, Variable};

/// Fills in what is known about the ARNs in one template.
pub struct ArnResolver {
    /// What `Ref` and `Arn` give for each bucket in the template, by their variables' ids.
    buckets: HashMap<Rc<str>, PartialText>,
}

impl ArnResolver {
    pub fn new(resources: &[Resource]) -> Self {
        let mut resolver = Self { buckets: HashMap::new() };
        for bucket in resources.iter().filter(|resource| resource.kind() == "AWS::S3::Bucket") {
            let Some((id, name)) = resolver.id_and_name(bucket) else { continue };
            let mut arn = PartialText::from("arn:aws:s3:::");
            arn.append(&name);
            resolver.buckets.extend([(format!("{id}.Arn").into(), arn), (id, name)]);
        }
        resolver
    }

    /// The id of the variable for a `Ref` to a bucket, and the bucket's name.
    fn id_and_name(&self, bucket: &Resource) -> Option<(Rc<str>, PartialText)> {
        let only_text = |at| match &bucket.scope.evaluate(&at).texts().collect::<Vec<_>>()[..] {
            [(case, text)] if case.when.known() == Some(true) => Some(Text::clone(text)),
            _ => None,
        };
        let reference = only_text(bucket.at.holding(Node::call("Ref", Node::text(&*bucket.name))))?;
        let name = match bucket.property("BucketName") {
            Some(stated) => self.resolve(&only_text(stated)?),
            // A name that CloudFormation makes up is no other bucket's, so it is given one that no bucket can have.
            None => PartialText::from(format!("${{{}}}", bucket.name).as_str()),
        };
        Some((reference.as_variable()?.id.clone(), name))
    }

    pub fn resolve(&self, text: &Text) -> PartialText {
        let mut resolved = PartialText::default();
        for part in text.parts() {
            match part {
                Part::Literal(literal) => push_with_policy_variables(&mut resolved, literal),
                Part::Variable(variable) => self.push_variable(&mut resolved, variable),
            }
        }
        resolved
    }

    fn push_variable(&self, resolved: &mut PartialText, variable: &Variable) {
        if let Some(value) = variable.known() {
            resolved.push_known(value);
        } else if let Some(bucket) = self.buckets.get(&variable.id) {
            resolved.append(bucket);
        } else if variable.kind == Unknown::Pseudo(Pseudo::Partition) {
            resolved.push_known("aws");
        } else {
            resolved.push_unknown(&variable.id);
        }
    }
}

/// Appends a literal. IAM fills in `${...}` when it meets a request, so that is unknown here.
fn push_with_policy_variables(resolved: &mut PartialText, mut literal: &str) {
    while let Some((before, rest)) = literal.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        resolved.push_known(before);
        resolved.push_unknown(name);
        literal = after;
    }
    resolved.push_known(literal);
}

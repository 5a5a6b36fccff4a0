//! The names of S3 objects and the wildcards of policies, as far as a template tells them.

use std::collections::HashMap;
use std::rc::Rc;

use crate::template::{Deployment, Node, Part, PartialText, Pseudo, Resource, Text, Unknown, Variable};

/// Fills in what is known about the ARNs in one template.
pub struct ArnResolver {
    /// What `Ref` and `Arn` give for each bucket in the template, by their variables' ids.
    buckets: HashMap<Rc<str>, PartialText>,
    /// The stack's partition, if its Region is known.
    partition: Option<String>,
}

/// Stands for every partition where the stack's is not known.
const ANY_PARTITION: &str = "aws";

impl ArnResolver {
    pub fn new(resources: &[Resource], deployment: &Deployment) -> Self {
        let partition = deployment.pseudo(Pseudo::Partition).map(String::from);
        let mut resolver = Self { buckets: HashMap::new(), partition };
        for bucket in resources.iter().filter(|resource| resource.kind() == "AWS::S3::Bucket") {
            let Some((id, name)) = resolver.id_and_name(bucket) else { continue };
            let arn = resolver.s3_arn(&name);
            resolver.buckets.extend([(format!("{id}.Arn").into(), arn), (id, name)]);
        }
        resolver
    }

    /// The ARN of `BUCKET` or `BUCKET/KEY`.
    pub fn s3_arn(&self, name: &PartialText) -> PartialText {
        let partition = self.partition.as_deref().unwrap_or(ANY_PARTITION);
        let mut arn = PartialText::from(format!("arn:{partition}:s3:::").as_str());
        arn.append(name);
        arn
    }

    /// A policy's ARN, in the form that is compared with [`Self::s3_arn`]. If the stack's Region is not known,
    /// the stack is assumed to be in the partition that the ARN names.
    pub fn comparable(&self, arn: &PartialText) -> PartialText {
        if self.partition.is_none()
            && let Some(rest) = arn.strip_prefix(&"arn:aws".into())
            && let Some((_, after_partition)) = rest.split_once(":")
        {
            let mut comparable = PartialText::from(format!("arn:{ANY_PARTITION}:").as_str());
            comparable.append(&after_partition);
            return comparable;
        }
        arn.clone()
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
            resolved.push_known(ANY_PARTITION);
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

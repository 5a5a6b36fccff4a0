//! `source-not-forwarded` and `default-drift`: a child that goes by other settings than its parent.

use std::collections::HashSet;

use super::{Nesting, values_named};
use crate::model::{Finding, Rule};
use crate::rules::proof::quoted;
use crate::shorthand::Resolved;
use crate::template::{Parameter, Value};

impl Nesting<'_> {
    pub(super) fn not_forwarded(&self, resolved: &Resolved) -> Vec<Finding> {
        let places = self.place_names(resolved);
        let candidates = self.child.parameters().filter(|parameter| places.contains(&*parameter.name));
        candidates.filter_map(|parameter| self.left_at_default(parameter)).collect()
    }

    /// The names that either template builds the location of a template or script from.
    fn place_names(&self, resolved: &Resolved) -> HashSet<String> {
        let urls = self
            .stack
            .scope
            .nested_stacks()
            .chain(self.child.nested_stacks())
            .filter_map(|stack| stack.template_location());
        let scripts = resolved.groups.iter().flat_map(|group| &group.actions).flat_map(|action| {
            let source = action.script.written_source().cloned();
            action.script.written.clone().into_iter().chain(source)
        });
        urls.chain(scripts).flat_map(|at| values_named(&at)).collect()
    }

    fn left_at_default(&self, parameter: &Parameter) -> Option<Finding> {
        let name = &parameter.name;
        let own = self.stack.scope.parameter(name).filter(|own| !own.is_secret() && !parameter.is_secret())?;
        let default = parameter.default()?;
        // A parent that passes it in some branch has thought about it.
        let is_left = self.passed(name).iter().all(|case| matches!(case.value, Value::Absent));
        (is_left && values_named(self.child.template()).contains(&name.to_string())).then(|| {
            let message =
                format!("`{}` does not pass `{name}` on, so {} uses {}", self.stack.name, self.file, quoted(default));
            Finding::new(
                Rule::SourceNotForwarded,
                self.parameters_site(),
                message,
                format!("pass `{name}: !Ref {name}`"),
            )
            .note("whoever deploys from a copy of the bucket would get scripts or templates from the original")
            .related(&own.site, "says where scripts or templates are")
            .related(&parameter.site, "stays at its default")
            .parameter(name)
        })
    }

    pub(super) fn drifts(&self) -> Vec<Finding> {
        self.child.parameters().filter_map(|parameter| self.drift(parameter)).collect()
    }

    fn drift(&self, parameter: &Parameter) -> Option<Finding> {
        let at = self.forms.iter().find_map(|(_, form)| form.get(&parameter.name))?;
        let own = self.stack.scope.parameter(at.as_ref_name()?)?;
        let (here, there) = own.default().zip(parameter.default())?;
        let is_comparable = !own.is_secret() && !parameter.is_secret() && own.is_stored() == parameter.is_stored();
        (is_comparable && parameter.split(here) != parameter.split(there)).then(|| {
            let (here, there) = (quoted(here), quoted(there));
            let message =
                format!("`{}` defaults to {here}, and `{}` in {} to {there}", own.name, parameter.name, self.file);
            Finding::new(Rule::DefaultDrift, &at, message, "make the defaults agree, or remove the child's")
                .related(&own.site, format!("defaults to {here}"))
                .related(&parameter.site, format!("defaults to {there}"))
                .parameter(&own.name)
                .parameter(&parameter.name)
        })
    }
}

//! What the JSON schemas say about a list of actions. The shorthand itself is read from the tree.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

/// It describes only the options that take names. Any other key may be a script's name, and any value an intrinsic.
pub struct ActionList;

impl JsonSchema for ActionList {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "ActionList".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let name = |description: &str| json_schema!({"description": description, "not": {"type": "array"}});
        json_schema!({
            "description": "A list of actions, or one of its items.",
            "items": generator.subschema_for::<Self>(),
            "properties": {
                "Before": name("The action that this one runs just before."),
                "After": name("The action that this one runs just after."),
                "Replaces": name("The action of a spec or of `Defaults` whose place this one takes."),
                "Without": {"description": "The actions of this spec to leave out, by name."},
            },
            "additionalProperties": true,
        })
    }
}

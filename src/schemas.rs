//! Makes the files under schemas/ from the types. `UPDATE_DOCS=1 cargo test --lib schemas` writes them.

use std::path::Path;
use std::{env, fs};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::manifest::Manifest;
use crate::shorthand::StatedSettings;

/// Editors know draft 7 best.
fn text<T: JsonSchema>(title: &str) -> String {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(as_it_is_read));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    format!("{:#}\n", schema.as_value())
}

/// The reader refuses unknown keys but for `x-*`, takes any scalar as a string, and nothing as an empty list.
fn as_it_is_read(schema: &mut Schema) {
    if schema.get("properties").is_some() && schema.get("additionalProperties").is_none() {
        schema.insert("patternProperties".into(), json!({"^x-": true}));
        schema.insert("additionalProperties".into(), false.into());
    }
    let Some(kind) = schema.get("type").filter(|_| schema.get("enum").is_none()) else { return };
    let mut kinds = kind.as_array().cloned().unwrap_or_else(|| vec![kind.clone()]);
    for (stated, also) in [("string", "number"), ("string", "boolean"), ("array", "null")] {
        if kinds.contains(&stated.into()) && !kinds.contains(&also.into()) {
            kinds.push(also.into());
            schema.insert("type".into(), Value::Array(kinds.clone()));
        }
    }
}

#[test]
fn the_files_are_what_the_types_give() {
    let schemas = [
        ("manifest.schema.json", text::<Manifest>("pcs-lifecycle publish manifest")),
        ("settings.schema.json", text::<StatedSettings>("Metadata.PcsLifecycle")),
    ];
    for (name, text) in schemas {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas").join(name);
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        let is_current = fs::read_to_string(&path).is_ok_and(|stored| stored == text);
        assert!(is_current, "{name} is out of date: run UPDATE_DOCS=1 cargo test --lib schemas");
    }
}

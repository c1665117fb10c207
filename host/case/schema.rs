//! A JSON Schema of case files, from which editors complete keys and choices.

use serde_json::{Map, Value, json};

use super::document::qualified;
use super::keys::{STATES, keys_of};
use super::tables::choices;

/// Values are left open, because nearly any of them may be an expression in quotes.
pub fn schema() -> Value {
    let mut root = of_key("");
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    root["title"] = "Eider case".into();
    // A schema cannot read the names of scalars, so with any a state may have further keys.
    let only_own = |table| json!({ "propertyNames": { "enum": keys_of(table) } });
    let has_scalars = |table: &str| json!({ "required": [table], "properties": { table: { "required": ["scalars"] } } });
    root["if"] = json!({ "anyOf": [has_scalars("gas"), has_scalars("mhd")] });
    root["else"] = json!({ "properties": { "initial": only_own("initial"), "boundary": { "items": only_own("boundary") }, "sponge": { "items": only_own("sponge") } } });
    root
}

fn of_key(name: &str) -> Value {
    let Some(keys) = keys_of(name) else {
        // Other letter case is allowed too.
        let listed = choices(name);
        return if listed.is_empty() {
            json!({})
        } else {
            json!({ "anyOf": [{ "enum": listed }, { "type": "string" }] })
        };
    };
    let properties: Map<_, _> = keys
        .iter()
        .map(|&key| (key.to_owned(), of_key(&qualified(name, key))))
        .collect();
    let table = json!({ "properties": properties, "additionalProperties": STATES.contains(&name) });
    if ["boundary", "sponge", "output.slice", "output.line"].contains(&name) {
        json!({ "type": "array", "items": table })
    } else {
        table
    }
}

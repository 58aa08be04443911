//! Which type each command prints with `--json`. Each binary lists its own, and the reference is made from the lists.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The commands that print one type, and that type's schema.
pub type Output = (&'static str, fn(&mut SchemaGenerator) -> Schema);

pub const fn prints<T: JsonSchema>(commands: &'static str) -> Output {
    (commands, SchemaGenerator::subschema_for::<T>)
}

#[derive(Serialize, Deserialize)]
pub struct Outputs {
    pub commands: Vec<(String, Schema)>,
    /// The types that those schemas refer to, by name.
    pub types: Map<String, Value>,
}

impl Outputs {
    pub fn of(outputs: &[Output]) -> Self {
        let mut generator = SchemaSettings::default().for_serialize().into_generator();
        let commands = outputs.iter().map(|&(commands, schema)| (commands.into(), schema(&mut generator))).collect();
        Self { commands, types: generator.take_definitions(false) }
    }
}

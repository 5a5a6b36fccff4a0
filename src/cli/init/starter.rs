//! The text of a first template: one node group that runs the scripts, with a parameter for each required argument.

use indexmap::IndexMap;

use super::scripts::Script;
use crate::limits::pcs::{ACTIONS_IN_STAGE, ARGUMENT_CHARS, ARGUMENTS};
use crate::model::{Argument, Folder, Stage};
use crate::template::{Node, write};

const SKELETON: &str = include_str!("starter.yaml");
/// CloudFormation allows 200, and the skeleton has some.
const MOST_PARAMETERS: usize = 190;
/// What is left of a line for a script's name and its arguments.
const ROOM: usize = 108;

#[derive(Default)]
struct Starter {
    parameters: IndexMap<String, Node>,
    actions: Vec<(Stage, Node)>,
}

/// `notes` gets the scripts that it does not run.
pub fn text(folder: &Folder, scripts: &[Script], notes: &mut Vec<String>) -> String {
    let (mut starter, mut left_out) = (Starter::default(), IndexMap::<_, Vec<_>>::new());
    for script in scripts {
        let is_helper = scripts.iter().any(|other| other.fetches(script));
        if let Err(reason) = if is_helper { Err("another script fetches them") } else { starter.add(script) } {
            left_out.entry(reason).or_default().push(&*script.name);
        }
    }
    notes.extend(left_out.iter().map(|(why, names)| format!("the template leaves out {}: {why}", names.join(", "))));
    let parameters = starter.parameters.iter().map(|(name, it)| format!("  {}\n", write::entry(name, it, 2)));
    let actions = Node::list(starter.actions.into_iter().map(|(_, action)| action));
    let fill = |line: &str| match line.trim() {
        "# PARAMETERS" => parameters.clone().collect(),
        "Default: BUCKET" => format!("    Default:{}\n", write::value(&Node::text(folder.bucket.as_str()), 4)),
        "Default: PREFIX" => format!("    Default:{}\n", write::value(&Node::text(folder.prefix.as_str()), 4)),
        "NodeLifecycleActions: []" => format!("      NodeLifecycleActions:{}\n", write::value(&actions, 6)),
        _ => line.into(),
    };
    SKELETON.split_inclusive('\n').map(fill).collect()
}

impl Starter {
    fn add(&mut self, script: &Script) -> Result<(), &'static str> {
        let arguments = script.contract.iter().flat_map(|contract| &contract.arguments);
        let required: Vec<_> = arguments.filter(|argument| argument.is_required()).collect();
        let words: usize = required.iter().map(|argument| 1 + usize::from(argument.flag.is_some())).sum();
        if self.actions.iter().filter(|(stage, _)| *stage == script.stage()).count() == ACTIONS_IN_STAGE {
            return Err("their stage is full");
        }
        if words > ARGUMENTS || self.parameters.len() + required.len() > MOST_PARAMETERS {
            return Err("they need too many arguments");
        }
        let name = &*script.name;
        let values: Vec<_> = required.iter().map(|it| (it.name.as_str(), self.parameter(script, it))).collect();
        let action = match values.is_empty() {
            true => Node::text(name),
            false => Node::map([(name, write::one_line_within(Node::map(values), ROOM - name.len()))]),
        };
        self.actions.push((script.stage(), action));
        Ok(())
    }

    /// Declares one, and refers to it.
    fn parameter(&mut self, script: &Script, argument: &Argument) -> Node {
        let words = [&*script.name, &argument.name].map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let capital = |word: &str| word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest);
        let mut name: String = words.into_iter().flatten().filter_map(capital).collect::<String>();
        name.truncate(200);
        while self.parameters.contains_key(&name) || SKELETON.contains(&format!("\n  {name}:")) {
            name.push_str(&(self.parameters.len() + 2).to_string());
        }
        let declaration = Node::map([
            ("Type", Node::text("String")),
            ("Description", Node::text(format!("The {} of {}", argument.name, script.name))),
            ("AllowedPattern", Node::text(format!("[^\\s-].{{0,{}}}", ARGUMENT_CHARS - 1))),
        ]);
        self.parameters.insert(name.clone(), declaration);
        Node::call("Ref", Node::text(name))
    }
}

//! Turns a changed tree into the smallest changes of its text, so that the rest stays byte for byte.

mod splice;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::file::File;
use super::node::{Map, Node, NodeKind, Notation};
use super::read::Document;
use super::write;
use splice::{Place, Side, Splicer};

/// The document's text, changed to hold `new`.
///
/// An edit can change more than it means to. It may remove an anchor or change what one stands for, and a line that
/// is added after a block scalar can change how that scalar ends. So each result is parsed again, and the first that
/// holds `new` is taken. The last resort is to write the whole document anew.
pub fn rewrite(document: &Document, new: &Node) -> String {
    if document.root.node == *new {
        return document.file.text.clone();
    }
    let edit = |stale_aliases: &[String], strategy| {
        let mut editor = Editor { out: Splicer::new(document), stale_aliases, strategy };
        editor.node(&document.root, new, Place::Item);
        editor.out
    };
    let of_changed_anchors = edit(&[], Strategy::AddAfter).changed_anchors();
    // Every name starts with the empty string.
    let all = vec![String::new()];
    for stale_aliases in [Vec::new(), of_changed_anchors, all] {
        for strategy in [Strategy::AddAfter, Strategy::AddBefore, Strategy::QuoteLastScalar] {
            let text = edit(&stale_aliases, strategy).apply();
            if Document::parse(File::new("", text.as_str())).is_ok_and(|parsed| parsed.root.node == *new) {
                return text;
            }
        }
    }
    let text = if document.is_json { new.to_pretty_json() + "\n" } else { write::document(new) };
    text.replace('\n', document.file.line_end())
}

/// Ways to add text next to a block scalar, from the most natural to the most intrusive.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// A new key goes after the key that precedes it.
    AddAfter,
    /// A new key goes before that key, so that nothing new follows its value.
    AddBefore,
    /// The scalar that ends the file is written anew on one line, so that a list item can follow it.
    QuoteLastScalar,
}

/// Compares two trees, and asks the splicer for the changes that turn the old one into the new one.
struct Editor<'a, 'b> {
    out: Splicer<'a>,
    /// Aliases whose names start with one of these are replaced by their values, changed or not.
    stale_aliases: &'b [String],
    strategy: Strategy,
}

impl Editor<'_, '_> {
    fn node(&mut self, old: &Node, new: &Node, place: Place) {
        let written = self.out.text_of(old);
        let is_stale = self.stale_aliases.iter().any(|name| written.contains(&format!("*{name}")));
        let has_scalar_to_quote = self.strategy == Strategy::QuoteLastScalar && self.out.ends_the_file(old);
        let must_be_rewritten = has_scalar_to_quote || (is_stale && has_alias(old));
        if old == new && !must_be_rewritten {
            return;
        }
        self.out.touch(old);
        let flow = old.notation == Notation::Flow;
        let is_edited = match (&old.kind, &new.kind, old.notation) {
            (NodeKind::Map(before), NodeKind::Map(after), Notation::Merged { .. }) => {
                !is_stale && self.merging(old, before, after)
            }
            (_, _, Notation::Alias { .. } | Notation::Dotted) => false,
            (_, _, Notation::Tag) => match (old.as_call(), new.as_call()) {
                (Some(("Fn::If", before)), Some(("Fn::If", after))) => self.branches(before, after),
                _ => false,
            },
            // `[key: value]` has no braces that could hold a second key.
            (NodeKind::Map(before), NodeKind::Map(after), _) => {
                (!flow || written.starts_with('{')) && self.mapping(before, after, flow)
            }
            (NodeKind::List(before), NodeKind::List(after), _) => self.list(before, after, flow),
            _ => false,
        };
        if !is_edited {
            self.out.replace(old, new, place);
        }
    }

    fn branches(&mut self, old: &Node, new: &Node) -> bool {
        let (Some(before), Some(after)) = (old.as_list(), new.as_list()) else { return false };
        self.list(before, after, old.notation == Notation::Flow)
    }

    /// Edits the own entries of a mapping with a merge key. False if an inherited one has to go.
    fn merging(&mut self, node: &Node, old: &Map, new: &Map) -> bool {
        let (own, inherited): (Map, Map) =
            old.clone().into_iter().partition(|(_, entry)| (node.span.start..node.span.end).contains(&entry.key.start));
        let stated: Map = new.clone().into_iter().filter(|(key, entry)| inherited.get(key) != Some(entry)).collect();
        let flow = self.out.text_of(node).starts_with('{');
        inherited.keys().all(|key| new.contains_key(key)) && self.mapping(&own, &stated, flow)
    }

    /// False if no key stays.
    fn mapping(&mut self, old: &Map, new: &Map, flow: bool) -> bool {
        let kept: Vec<_> = old.keys().map(|key| new.contains_key(key)).collect();
        let ranges: Vec<_> = old.values().map(|entry| self.out.entry_range(entry)).collect();
        let Some(first) = kept.iter().position(|kept| *kept) else { return false };
        self.out.remove(&ranges, &kept, flow);
        let mut neighbour = (Side::Before, &ranges[first]);
        for (key, after) in new {
            let Some((index, _, before)) = old.get_full(key) else {
                self.out.add(Some(key), &after.value, neighbour, flow);
                continue;
            };
            let place = Place::Value { key_start: before.key.start, key_end: before.key.end, flow };
            self.node(&before.value, &after.value, place);
            let side = if self.strategy == Strategy::AddBefore { Side::Before } else { Side::After };
            neighbour = (side, &ranges[index]);
        }
        true
    }

    /// Edits a list of the same length, or one that only lost or only gained items. False for any other.
    fn list(&mut self, old: &[Node], new: &[Node], flow: bool) -> bool {
        let ranges: Vec<Range<usize>> = old.iter().map(|item| self.out.item_range(item, flow)).collect();
        let place = if flow { Place::Flow } else { Place::Item };
        if old.len() == new.len() {
            old.iter().zip(new).for_each(|(before, after)| self.node(before, after, place));
        } else if let Some(kept) = holds(old, new) {
            self.out.remove(&ranges, &kept, flow);
            old.iter().zip(kept).filter(|(_, kept)| *kept).for_each(|(item, _)| self.node(item, item, place));
        } else if let Some(known) = holds(new, old) {
            let mut passed = 0;
            for (item, is_known) in new.iter().zip(known) {
                match (is_known, passed) {
                    (true, _) => self.node(&old[passed], item, place),
                    (false, 0) => self.out.add(None, item, (Side::Before, &ranges[0]), flow),
                    (false, _) => self.out.add(None, item, (Side::After, &ranges[passed - 1]), flow),
                }
                passed += usize::from(is_known);
            }
        } else {
            return false;
        }
        true
    }
}

/// Which items of `long` make up `short`, if it has all of them in their order, and there is one.
fn holds(long: &[Node], short: &[Node]) -> Option<Vec<bool>> {
    let mut wanted = short.iter().peekable();
    let found = long.iter().map(|item| wanted.next_if_eq(&item).is_some()).collect();
    (wanted.peek().is_none() && !short.is_empty()).then_some(found)
}

fn has_alias(node: &Node) -> bool {
    matches!(node.notation, Notation::Alias { .. } | Notation::Merged { .. })
        || node.as_list().is_some_and(|items| items.iter().any(has_alias))
        || node.as_map().is_some_and(|map| map.values().any(|entry| has_alias(&entry.value)))
}

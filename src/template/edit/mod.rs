//! Turns a changed tree into the smallest changes of its text, so that the rest stays byte for byte.

mod splice;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::file::File;
use super::node::{Map, Node, NodeKind, Notation};
use super::read::Document;
use super::write;
use splice::{Insert, Slot, Splicer};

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
        let mut editor = Editor { splicer: Splicer::new(document), stale_aliases, strategy };
        editor.edit_node(&document.root, new, Slot::BlockItem);
        editor.splicer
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
    splicer: Splicer<'a>,
    /// Aliases whose names start with one of these are replaced by their values, changed or not.
    stale_aliases: &'b [String],
    strategy: Strategy,
}

impl Editor<'_, '_> {
    /// Edits the children of `old` if it can, and otherwise replaces it whole.
    fn edit_node(&mut self, old: &Node, new: &Node, slot: Slot) {
        let written = self.splicer.text_of(old);
        let is_stale = self.stale_aliases.iter().any(|name| written.contains(&format!("*{name}")));
        let has_scalar_to_quote = self.strategy == Strategy::QuoteLastScalar && self.splicer.ends_the_file(old);
        let must_be_rewritten = has_scalar_to_quote || (is_stale && has_alias(old));
        if old == new && !must_be_rewritten {
            return;
        }
        self.splicer.touch(old);
        let flow = old.notation == Notation::Flow;
        let is_edited = match (&old.kind, &new.kind, old.notation) {
            (NodeKind::Map(before), NodeKind::Map(after), Notation::Merged { .. }) => {
                !is_stale && self.edit_merged(old, before, after)
            }
            (_, _, Notation::Alias { .. } | Notation::Dotted) => false,
            (_, _, Notation::Tag) => match (old.as_call(), new.as_call()) {
                (Some(("Fn::If", before)), Some(("Fn::If", after))) => self.edit_branches(before, after),
                _ => false,
            },
            // `[key: value]` has no braces that could hold a second key.
            (NodeKind::Map(before), NodeKind::Map(after), _) => {
                (!flow || written.starts_with('{')) && self.edit_mapping(before, after, flow)
            }
            (NodeKind::List(before), NodeKind::List(after), _) => self.edit_list(before, after, flow),
            _ => false,
        };
        if !is_edited {
            self.splicer.replace(old, new, slot);
        }
    }

    /// Edits the list of an `!If` in place, and says whether it could.
    fn edit_branches(&mut self, old: &Node, new: &Node) -> bool {
        let (Some(before), Some(after)) = (old.as_list(), new.as_list()) else { return false };
        self.edit_list(before, after, old.notation == Notation::Flow)
    }

    /// Edits the own entries of a mapping with a merge key, and says whether it could. It cannot remove an inherited
    /// one.
    fn edit_merged(&mut self, node: &Node, old: &Map, new: &Map) -> bool {
        let (own, inherited): (Map, Map) =
            old.clone().into_iter().partition(|(_, entry)| (node.span.start..node.span.end).contains(&entry.key.start));
        let stated: Map = new.clone().into_iter().filter(|(key, entry)| inherited.get(key) != Some(entry)).collect();
        let flow = self.splicer.text_of(node).starts_with('{');
        inherited.keys().all(|key| new.contains_key(key)) && self.edit_mapping(&own, &stated, flow)
    }

    /// Edits a mapping in place, and says whether it could. It cannot if no key stays, since new keys are placed beside
    /// an old one.
    fn edit_mapping(&mut self, old: &Map, new: &Map, flow: bool) -> bool {
        let kept: Vec<_> = old.keys().map(|key| new.contains_key(key)).collect();
        let ranges: Vec<_> = old.values().map(|entry| self.splicer.entry_range(entry)).collect();
        let Some(first) = kept.iter().position(|kept| *kept) else { return false };
        self.splicer.remove(&ranges, &kept, flow);
        let mut neighbour = (Insert::Before, &ranges[first]);
        for (key, after) in new {
            let Some((index, _, before)) = old.get_full(key) else {
                self.splicer.add(Some(key), &after.value, neighbour, flow);
                continue;
            };
            let slot = Slot::Value { key_start: before.key.start, key_end: before.key.end, flow };
            self.edit_node(&before.value, &after.value, slot);
            let side = if self.strategy == Strategy::AddBefore { Insert::Before } else { Insert::After };
            neighbour = (side, &ranges[index]);
        }
        true
    }

    /// Edits a list in place, and says whether it could. It can if the list keeps its length, only loses items, or only
    /// gains them.
    fn edit_list(&mut self, old: &[Node], new: &[Node], flow: bool) -> bool {
        let ranges: Vec<Range<usize>> = old.iter().map(|item| self.splicer.item_range(item, flow)).collect();
        let slot = if flow { Slot::FlowItem } else { Slot::BlockItem };
        if old.len() == new.len() {
            for (before, after) in old.iter().zip(new) {
                self.edit_node(before, after, slot);
            }
        } else if let Some(kept) = find_subsequence(old, new) {
            self.splicer.remove(&ranges, &kept, flow);
            for (item, is_kept) in old.iter().zip(kept) {
                // An unchanged item may still hold a stale alias.
                if is_kept {
                    self.edit_node(item, item, slot);
                }
            }
        } else if let Some(known) = find_subsequence(new, old) {
            let mut next_old = 0;
            for (item, is_known) in new.iter().zip(known) {
                if is_known {
                    self.edit_node(&old[next_old], item, slot);
                    next_old += 1;
                } else if next_old == 0 {
                    self.splicer.add(None, item, (Insert::Before, &ranges[0]), flow);
                } else {
                    self.splicer.add(None, item, (Insert::After, &ranges[next_old - 1]), flow);
                }
            }
        } else {
            return false;
        }
        true
    }
}

/// For each item of `long`, whether it is one of `short`. `None` if `short` is empty or no subsequence of `long`.
fn find_subsequence(long: &[Node], short: &[Node]) -> Option<Vec<bool>> {
    let mut wanted = short.iter().peekable();
    let found = long.iter().map(|item| wanted.next_if_eq(&item).is_some()).collect();
    if short.is_empty() || wanted.peek().is_some() { None } else { Some(found) }
}

fn has_alias(node: &Node) -> bool {
    matches!(node.notation, Notation::Alias { .. } | Notation::Merged { .. })
        || node.as_list().is_some_and(|items| items.iter().any(has_alias))
        || node.as_map().is_some_and(|map| map.values().any(|entry| has_alias(&entry.value)))
}

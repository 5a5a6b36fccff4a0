//! Turns a changed tree into the smallest changes of its text, so that the rest stays byte for byte.

use std::ops::Range;

use super::file::File;
use super::node::{Kind, Map, Node, Notation};
use super::read::Document;
use super::write;

/// The document's text, changed to hold `new`.
pub fn rewrite(document: &Document, new: &Node) -> String {
    if document.root.node == *new {
        return document.file.text.clone();
    }
    // An edit can remove an anchor or change what it stands for. Reading the result back shows
    // that; then aliases are written out, and as a last resort the whole document is.
    let reads_back =
        |text: &String| Document::parse(File::new("", text.as_str())).is_ok_and(|read| read.root.node == *new);
    let edited = [false, true].into_iter().map(|unshare| {
        let mut editor = Editor { document, text: &document.file.text, unshare, edits: Vec::new() };
        editor.node(&document.root, new, Place::Item);
        editor.apply()
    });
    edited.into_iter().find(reads_back).unwrap_or_else(|| {
        let text = if document.is_json { new.to_pretty_json() + "\n" } else { write::document(new) };
        text.replace('\n', document.file.line_end())
    })
}

/// What stands before a node.
#[derive(Clone, Copy)]
enum Place {
    /// A key of a block mapping, which starts and ends at these offsets.
    Value { key_start: usize, key_end: usize },
    /// The dash of a block list, or nothing.
    Item,
    /// An opening bracket, at any distance.
    Flow,
}

struct Editor<'a> {
    document: &'a Document,
    text: &'a str,
    /// Write out every alias, changed or not.
    unshare: bool,
    edits: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn node(&mut self, old: &Node, new: &Node, place: Place) {
        if !self.unshare && old == new {
            return;
        }
        match (&old.kind, &new.kind, old.notation) {
            (_, _, Notation::Borrowed) => self.replace(old, new, place),
            (_, _, Notation::Tag) => match (old.as_call(), new.as_call()) {
                (Some(("Fn::If", before)), Some(("Fn::If", after))) => self.node(before, after, place),
                _ if old == new && !has_alias(old) => {}
                _ => self.replace(old, new, place),
            },
            (Kind::Map(before), Kind::Map(after), _) if before.keys().any(|key| after.contains_key(key)) => {
                self.mapping(before, after, old.notation == Notation::Flow);
            }
            (Kind::List(before), Kind::List(after), _) if self.list(before, after, old.notation == Notation::Flow) => {}
            _ if old == new => {}
            _ => self.replace(old, new, place),
        }
    }

    fn mapping(&mut self, old: &Map, new: &Map, flow: bool) {
        let ranges: Vec<_> =
            old.values().map(|entry| entry.key.start..entry.value.span.end.max(entry.key.end)).collect();
        let kept: Vec<_> = old.keys().map(|key| new.contains_key(key)).collect();
        self.remove(&ranges, &kept, flow);
        let mut last_kept = 0..0;
        for ((key, entry), range) in old.iter().zip(ranges) {
            let Some(after) = new.get(key) else { continue };
            let place = Place::Value { key_start: entry.key.start, key_end: entry.key.end };
            self.node(&entry.value, &after.value, if flow { Place::Flow } else { place });
            last_kept = range;
        }
        for (key, entry) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
            self.add(key, &entry.value, &last_kept, flow);
        }
    }

    /// Edits a list of the same length, or one that only lost items. False if it is neither.
    fn list(&mut self, old: &[Node], new: &[Node], flow: bool) -> bool {
        if old.len() == new.len() {
            let place = if flow { Place::Flow } else { Place::Item };
            old.iter().zip(new).for_each(|(before, after)| self.node(before, after, place));
            return true;
        }
        let mut wanted = new.iter().peekable();
        let kept: Vec<_> = old.iter().map(|item| wanted.next_if_eq(&item).is_some()).collect();
        let only_lost = wanted.peek().is_none() && !new.is_empty();
        if only_lost {
            let start =
                |item: &Node| if flow { item.span.start } else { self.text[..item.span.start].rfind('-').unwrap_or(0) };
            let ranges: Vec<_> = old.iter().map(|item| start(item)..item.span.end).collect();
            self.remove(&ranges, &kept, flow);
        }
        only_lost
    }

    fn remove(&mut self, ranges: &[Range<usize>], kept: &[bool], flow: bool) {
        let last_kept = kept.iter().rposition(|kept| *kept).unwrap_or(0);
        for (index, range) in ranges.iter().enumerate().filter(|(index, _)| !kept[*index]) {
            let line_start = self.line_start(range.start);
            let whole_lines = !flow && self.text[line_start..range.start].trim().is_empty();
            let removed = match ranges.get(index + 1) {
                _ if whole_lines => {
                    line_start..self.text[range.end..].find('\n').map_or(self.text.len(), |at| range.end + at + 1)
                }
                Some(next) if index < last_kept => range.start..next.start,
                _ => ranges[index.saturating_sub(1)].end..range.end,
            };
            self.edits.push((removed, String::new()));
        }
    }

    fn add(&mut self, key: &str, value: &Node, after: &Range<usize>, flow: bool) {
        let (at, text) = if self.document.is_json {
            let indent = self.indent(after.start);
            (after.end, format!(",\n{indent}{}: {}", Node::text(key).to_json(), self.json(value, after.start)))
        } else if flow {
            (after.end, format!(", {}", write::flow_entry(key, value)))
        } else {
            let column = self.column(after.start);
            let line_end = self.text[after.end..].find(['\r', '\n']).map_or(self.text.len(), |at| after.end + at);
            let gap = if column == 0 { "\n" } else { "" };
            (line_end, format!("\n{gap}{}{}", " ".repeat(column), write::entry(key, value, column)))
        };
        self.edits.push((at..at, text));
    }

    fn replace(&mut self, old: &Node, new: &Node, place: Place) {
        let Range { start, end } = old.span.start..old.span.end;
        self.edits.push(match place {
            _ if self.document.is_json => (start..end, self.json(new, start)),
            Place::Flow => (start..end, write::flow(new)),
            Place::Item => (start..end, write::item(new, self.column(start))),
            Place::Value { key_start, key_end } => {
                let after_colon = self.text[key_end..].find(':').map_or(key_end, |at| key_end + at + 1);
                (after_colon..end.max(after_colon), write::value(new, self.column(key_start)))
            }
        });
    }

    fn json(&self, node: &Node, at: usize) -> String {
        node.to_pretty_json().replace('\n', &format!("\n{}", self.indent(at)))
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    fn column(&self, at: usize) -> usize {
        self.text[self.line_start(at)..at].chars().count()
    }

    fn indent(&self, at: usize) -> &str {
        let line = &self.text[self.line_start(at)..at];
        &line[..line.len() - line.trim_start().len()]
    }

    fn apply(mut self) -> String {
        // The sort is stable, so an insertion into a child stays ahead of one after its parent.
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut copied) = (String::new(), 0);
        let line_end = self.document.file.line_end();
        for (range, replacement) in &self.edits {
            text.push_str(&self.text[copied..range.start.max(copied)]);
            text.push_str(&replacement.replace('\n', line_end));
            copied = copied.max(range.end);
        }
        text + &self.text[copied..]
    }
}

fn has_alias(node: &Node) -> bool {
    // The list that `!GetAtt A.B` stands for has no text of its own either.
    let dotted = node.as_call().is_some_and(|(function, _)| function == "Fn::GetAtt");
    node.notation == Notation::Borrowed
        || node.as_list().is_some_and(|items| items.iter().any(has_alias))
        || (!dotted && node.as_map().is_some_and(|map| map.values().any(|entry| has_alias(&entry.value))))
}

//! Single changes to a document's text, in its own notation, indentation and line ends.

use std::ops::Range;

use crate::template::node::{MapEntry, Node};
use crate::template::read::Document;
use crate::template::write;

/// Where a node stands in its parent, which decides how its replacement is written.
#[derive(Clone, Copy)]
pub enum Slot {
    /// After a key, which starts and ends at these offsets.
    Value { key_start: usize, key_end: usize, flow: bool },
    /// After the dash of a block list, or at the root.
    BlockItem,
    /// After the bracket or a comma of a flow list.
    FlowItem,
}

/// On which side of its neighbour new text goes.
#[derive(Clone, Copy)]
pub enum Insert {
    Before,
    After,
}

/// Collects replacements of ranges in a document's text, and applies them all at the end.
pub struct Splicer<'a> {
    document: &'a Document,
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    /// The word before each node that changes, which may be its anchor.
    touched: Vec<&'a str>,
}

impl<'a> Splicer<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, text: &document.file.text, edits: Vec::new(), touched: Vec::new() }
    }

    pub fn text_of(&self, node: &Node) -> &'a str {
        self.text.get(node.span.start..node.span.end).unwrap_or_default()
    }

    /// Whether only white space follows a node.
    pub fn ends_the_file(&self, node: &Node) -> bool {
        self.text[node.span.end..].trim_start().is_empty()
    }

    /// Whether a value is left out, as in `key:`. Its span is then only near where it would stand.
    fn is_blank(&self, node: &Node) -> bool {
        node.is_null() && !self.text_of(node).starts_with(['~', 'n', 'N', '*'])
    }

    /// The text of an entry, from its key to the end of its value.
    pub fn entry_range(&self, MapEntry { key, value }: &MapEntry) -> Range<usize> {
        let colon = self.text[key.end..].trim_start_matches(' ').strip_prefix(':');
        let after_colon = colon.map_or(key.end, |rest| self.text.len() - rest.len());
        key.start..if self.is_blank(value) { after_colon } else { value.span.end }
    }

    /// The text of an item. In a block list that includes its dash.
    pub fn item_range(&self, item: &Node, flow: bool) -> Range<usize> {
        let dash = if flow { None } else { self.dash(item) };
        dash.unwrap_or(item.span.start)..item.span.end
    }

    /// The offset of the `-` that starts an item of a block list.
    fn dash(&self, item: &Node) -> Option<usize> {
        let is_dash = |at: &usize| {
            let before = &self.text[self.line_start(*at)..*at];
            self.text[at + 1..].chars().next().is_none_or(char::is_whitespace)
                && before.replace("- ", "").trim().is_empty()
        };
        self.text[..item.span.start].rmatch_indices('-').map(|(at, _)| at).find(is_dash)
    }

    /// Records that a node changes, in case it has an anchor.
    pub fn touch(&mut self, node: &Node) {
        self.touched.extend(self.text[..node.span.start].split_whitespace().next_back());
    }

    /// The anchors that the edits remove, or whose values they change.
    pub fn changed_anchors(&self) -> Vec<String> {
        let replaced = self.edits.iter().map(|(range, _)| &self.text[range.clone()]);
        let starts = replaced.chain(self.touched.iter().copied()).flat_map(|text| text.split('&').skip(1));
        let names = starts.filter_map(|rest| rest.split(char::is_whitespace).next());
        names.filter(|name| !name.is_empty()).map(String::from).collect()
    }

    /// Removes the entries or items that are not kept. At least one is.
    pub fn remove(&mut self, ranges: &[Range<usize>], kept: &[bool], flow: bool) {
        let last_kept = kept.iter().rposition(|kept| *kept).unwrap_or(0);
        for (index, range) in ranges.iter().enumerate().filter(|(index, _)| !kept[*index]) {
            let line_start = self.line_start(range.start);
            let whole_lines = !flow && self.text[line_start..range.start].trim().is_empty();
            let removed = match ranges.get(index + 1) {
                _ if whole_lines => self.whole_lines(line_start..range.end),
                Some(next) if index < last_kept => range.start..next.start,
                _ => ranges[index.saturating_sub(1)].end..range.end,
            };
            self.edits.push((removed, String::new()));
        }
    }

    /// Extends a range to the end of its last line. If blank lines stand before and after it, one is included.
    fn whole_lines(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let next_line = |at: usize| self.text[at..].find('\n').map_or(self.text.len(), |length| at + length + 1);
        let (above, end) = (self.text[..start].lines().next_back(), next_line(end));
        let is_set_apart = above.is_none_or(str::is_empty) && self.text[end..].starts_with(['\r', '\n']);
        start..if is_set_apart { next_line(end) } else { end }
    }

    /// Adds an entry, or with no key an item, beside its neighbour.
    pub fn add(&mut self, key: Option<&str>, value: &Node, (side, neighbour): (Insert, &Range<usize>), flow: bool) {
        let (column, indent) = (self.column(neighbour.start), self.indent(neighbour.start));
        let text = match key {
            _ if self.document.is_json => {
                key.map(|key| Node::text(key).to_json() + ": ").unwrap_or_default() + &self.json(value, neighbour.start)
            }
            Some(key) if flow => write::flow_entry(key, value),
            None if flow => write::flow(value),
            Some(key) => write::entry(key, value, column),
            None => format!("- {}", write::item(value, column + 2)),
        };
        let starts_its_line = indent.len() == column;
        let is_new_section = column == 0 && text.contains('\n');
        let separator = if flow && self.document.is_json && starts_its_line {
            format!(",\n{indent}")
        } else if flow {
            ", ".into()
        } else if is_new_section {
            "\n\n".into()
        } else {
            format!("\n{}", " ".repeat(column))
        };
        let rest_of_line = self.text[neighbour.end..].find(['\r', '\n']).unwrap_or(self.text.len() - neighbour.end);
        let (at, text) = match side {
            Insert::Before => (neighbour.start, text + &separator),
            Insert::After => (neighbour.end + if flow { 0 } else { rest_of_line }, separator + &text),
        };
        self.edits.push((at..at, text));
    }

    pub fn replace(&mut self, old: &Node, new: &Node, slot: Slot) {
        let Range { start, end } = old.span.start..old.span.end;
        self.edits.push(match slot {
            _ if self.document.is_json => (start..end, self.json(new, start)),
            Slot::FlowItem => (start..end, write::flow(new)),
            // An anchor, or the header of a block scalar, stands between the dash and the span.
            Slot::BlockItem => match self.dash(old) {
                Some(dash) => (dash + 1..end, format!(" {}", write::item(new, self.column(dash) + 2))),
                None => (start..end, write::item(new, self.column(start))),
            },
            Slot::Value { key_start, key_end, flow } => {
                let after_colon = self.text[key_end..].find(':').map_or(key_end, |at| key_end + at + 1);
                let text =
                    if flow { format!(" {}", write::flow(new)) } else { write::value(new, self.column(key_start)) };
                (after_colon..if self.is_blank(old) { after_colon } else { end }, text)
            }
        });
    }

    /// A node as JSON to be inserted at `at`. It is indented as the file's first indented line is, or is on one line if
    /// the file has none.
    fn json(&self, node: &Node, at: usize) -> String {
        let mut indents = self.text.lines().map(indent_of);
        let Some(step) = indents.find(|indent| !indent.is_empty()) else { return node.to_json() };
        let indented = |line: &str| step.repeat(indent_of(line).len() / 2) + line.trim_start();
        node.to_pretty_json().lines().map(indented).collect::<Vec<_>>().join(&format!("\n{}", self.indent(at)))
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    fn column(&self, at: usize) -> usize {
        self.text[self.line_start(at)..at].chars().count()
    }

    fn indent(&self, at: usize) -> &'a str {
        indent_of(&self.text[self.line_start(at)..at])
    }

    pub fn apply(mut self) -> String {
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

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

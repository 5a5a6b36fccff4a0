//! Reads YAML with CloudFormation's short tags into the tree. Only this file knows the parser.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StructureStyle, Tag};

use super::file::{File, Span};
use super::node::{Map, MapEntry, Node, NodeKind, Notation};
use super::scalar;
use super::unreadable::{Unreadable, insert_unique};
use crate::limits;

/// A finished node, with the size that it has once its aliases are written out.
#[derive(Clone)]
struct MeasuredNode {
    node: Node,
    /// Roughly its size in bytes.
    weight: usize,
    /// How many levels of collections it has.
    height: usize,
}

/// A collection that has not ended yet. A mapping's children are keys and values in turn.
struct OpenCollection {
    is_map: bool,
    notation: Notation,
    start: usize,
    anchor: usize,
    function: Option<ShortTag>,
    children: Vec<MeasuredNode>,
}

/// The intrinsic that a short tag names, and where the tag starts.
struct ShortTag {
    name: String,
    start: usize,
}

/// Builds the tree from the parser's events.
struct TreeBuilder<'a> {
    file: &'a Rc<File>,
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, MeasuredNode>,
    /// The total weight of the aliases so far.
    aliased_weight: usize,
    document: Option<Node>,
}

pub fn parse(file: &Rc<File>) -> Result<Node, Unreadable> {
    let mut builder =
        TreeBuilder { file, open: Vec::new(), anchors: HashMap::new(), aliased_weight: 0, document: None };
    // As in PyYAML, a block scalar at the end of a file gains no line feed that the file does not have.
    let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    for next in Parser::new_from_str_with_options(&file.text, options) {
        let (event, span) = next.map_err(|error| syntax_error(file, &error))?;
        let tag_start = span.tag_start().and_then(|marker| marker.byte_offset());
        builder.event(event, span.byte_range().unwrap_or_default(), tag_start)?;
    }
    Ok(builder.document.unwrap_or(Node { span: Span::new(file, 0..0), ..Node::new(NodeKind::Null) }))
}

impl TreeBuilder<'_> {
    fn event(&mut self, event: Event, range: Range<usize>, tag_start: Option<usize>) -> Result<(), Unreadable> {
        let function = event.tag().and_then(|tag| short_tag(tag, tag_start.unwrap_or(range.start)));
        let is_map = matches!(event, Event::MappingStart { .. });
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = tag.is_none() && matches!(style, ScalarStyle::Plain { .. });
                let notation = if is_plain { Notation::Plain } else { Notation::Block };
                let is_string = tag.is_some_and(|tag| tag.core_suffix().is_none_or(|name| name == "str"));
                let written = self.file.text.get(range.clone()).unwrap_or_default().trim_end();
                let kind = match style {
                    ScalarStyle::Plain { .. } if is_string && written.is_empty() => NodeKind::Text("".into()),
                    ScalarStyle::Plain { .. } if !is_string => scalar::resolve(&value),
                    _ => NodeKind::Text(value.as_ref().into()),
                };
                let span = Span::new(self.file, range.start..range.start + written.len());
                let node = Node { kind, span, notation };
                self.finish(MeasuredNode { node, weight: value.len() + 8, height: 0 }, function, anchor_id)
            }
            Event::MappingStart { style, anchor_id, .. } | Event::SequenceStart { style, anchor_id, .. } => {
                if self.open.len() >= limits::TREE_DEPTH {
                    return Err(Unreadable::too_deep(Span::new(self.file, range)));
                }
                let notation = if style == StructureStyle::Flow { Notation::Flow } else { Notation::Block };
                self.open.push(OpenCollection {
                    is_map,
                    notation,
                    start: range.start,
                    anchor: anchor_id,
                    function,
                    children: Vec::new(),
                });
                Ok(())
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => self.close(range),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, Span::new(self.file, range)),
            _ => Ok(()),
        }
    }

    /// Ends the innermost open collection.
    fn close(&mut self, closer: Range<usize>) -> Result<(), Unreadable> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        // The mapping in `[key: value]` has no braces, and the bracket after it is the list's.
        let own_bracket = if open.is_map { '}' } else { ']' };
        let has_bracket = open.notation == Notation::Flow && self.file.text[closer.start..].starts_with(own_bracket);
        let last = open.children.last().map_or(open.start, |child| child.node.span.end);
        let span = Span::new(self.file, open.start..if has_bracket { closer.start + 1 } else { last });
        let weight = 8 + open.children.iter().map(|child| child.weight).sum::<usize>();
        let height = 1 + open.children.iter().map(|child| child.height).max().unwrap_or(0);
        let children = open.children.into_iter().map(|child| child.node);
        let (kind, notation) = if open.is_map {
            let (map, merge_key) = mapping(children)?;
            let notation = match merge_key {
                Some(key) => Notation::Merged { key_start: key.start as u32 },
                None => open.notation,
            };
            (NodeKind::Map(Rc::new(map)), notation)
        } else {
            (NodeKind::List(Rc::new(children.collect())), open.notation)
        };
        self.finish(MeasuredNode { node: Node { kind, span, notation }, weight, height }, open.function, open.anchor)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Unreadable> {
        let Some(mut measured) = self.anchors.get(&anchor).cloned() else {
            return Err(Unreadable::new(span, "this alias stands inside its own anchor", "write the value out"));
        };
        self.aliased_weight += measured.weight;
        if self.aliased_weight > limits::TEMPLATE_BYTES {
            let message = format!("aliases expand past the limit of {} MiB", limits::TEMPLATE_BYTES >> 20);
            return Err(Unreadable::limit(span, message, "use fewer aliases"));
        }
        measured.node.span = span;
        measured.node.notation = Notation::Alias { of_plain: measured.node.notation == Notation::Plain };
        self.finish(measured, None, 0)
    }

    /// Applies a node's short tag, records its anchor, and adds it to its parent. The anchor 0 means none.
    fn finish(
        &mut self,
        mut measured: MeasuredNode,
        function: Option<ShortTag>,
        anchor: usize,
    ) -> Result<(), Unreadable> {
        if let Some(function) = function {
            let span = Span::new(self.file, function.start..measured.node.span.end);
            measured.node = Node { span, notation: Notation::Tag, ..long_form(&function.name, measured.node) };
            measured.height += 1;
        }
        if self.open.len() + measured.height > limits::TREE_DEPTH {
            return Err(Unreadable::too_deep(measured.node.span));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, measured.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(measured),
            None if measured.node.is_null() => {}
            None if self.document.is_none() => self.document = Some(measured.node),
            None => {
                let message = "a second YAML document starts here";
                return Err(Unreadable::new(measured.node.span, message, "keep one document in each file"));
            }
        }
        Ok(())
    }
}

/// The intrinsic that a tag names, if it is one of CloudFormation's.
fn short_tag(tag: &Tag, start: usize) -> Option<ShortTag> {
    let name = match (tag.handle(), tag.suffix()) {
        ("!", name @ ("Ref" | "Condition")) => name.into(),
        ("!", name) if !name.is_empty() => format!("Fn::{name}"),
        _ => return None,
    };
    Some(ShortTag { name, start })
}

/// The mapping that a short tag stands for. `!GetAtt A.B` becomes `{"Fn::GetAtt": [A, B]}`.
fn long_form(function: &str, argument: Node) -> Node {
    if function == "Fn::GetAtt"
        && let Some((resource, attribute)) = argument.as_str().and_then(|text| text.split_once('.'))
    {
        let parts = Node::list([Node::text(resource), Node::text(attribute)]);
        return Node::call(function, Node { span: argument.span.clone(), notation: Notation::Dotted, ..parts });
    }
    Node::call(function, argument)
}

/// Builds a mapping from keys and values in turn. Also gives the span of its merge key (`<<`), if it has one.
fn mapping(mut children: impl ExactSizeIterator<Item = Node>) -> Result<(Map, Option<Span>), Unreadable> {
    let mut map = Map::with_capacity_and_hasher(children.len() / 2, Default::default());
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let name = if key.is_null() { Some("null") } else { key.spelling() };
        let Some(name) = name else {
            let help = "use a plain key; quote text that starts with `{` or `[`";
            return Err(Unreadable::new(key.span.clone(), format!("a key cannot be {}", key.describe()), help));
        };
        insert_unique(&mut map, name.into(), key.span.clone(), value)?;
    }
    let Some(MapEntry { key, value }) = map.shift_remove("<<") else { return Ok((map, None)) };
    for base in value.as_list().unwrap_or(std::slice::from_ref(&value)) {
        let Some(entries) = base.as_map() else {
            return Err(Unreadable::new(key, "`<<` can only merge mappings", "give it an alias of a mapping"));
        };
        for (name, entry) in entries {
            map.entry(name.clone()).or_insert_with(|| entry.clone());
        }
    }
    Ok((map, Some(key)))
}

fn syntax_error(file: &Rc<File>, error: &ScanError) -> Unreadable {
    let at = file.text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
    let span = Span::new(file, at..at + 1);
    let cause = error.info();
    if cause.contains("recursion limit") {
        return Unreadable::too_deep(span);
    }
    // The parser may stop at the tab, or on the line before it.
    let line_start = file.text[..at].rfind('\n').map_or(0, |end| end + 1);
    let mut offset = line_start;
    for line in file.text[line_start..].split_inclusive('\n').take(2) {
        if line.trim_start_matches(' ').starts_with('\t') && (offset == line_start || cause.contains("tab")) {
            let span = Span::new(file, offset..offset + 1);
            return Unreadable::new(span, "not valid YAML: a tab is used as indentation", "indent with spaces");
        }
        offset += line.len();
    }
    Unreadable::new(span, format!("not valid YAML: {cause}"), "correct the syntax here")
}

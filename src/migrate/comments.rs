//! Carries the comments inside native blocks over to the items that replace their actions.

use std::collections::HashMap;
use std::ops::Range;

use super::Group;
use super::layout::Layout;
use super::native::Block;
use crate::native::PROPERTY;
use crate::template::{Document, File, Node};

/// The comments of each action, by where the action starts.
#[derive(Default)]
pub struct Comments<'a>(HashMap<usize, Vec<&'a str>>);

impl<'a> Comments<'a> {
    pub fn of(document: &'a Document, groups: &[Group]) -> Self {
        let mut comments = Self::default();
        for (group, block) in groups.iter().filter_map(|group| Some((group, group.block()?))) {
            let key = group.resource.at.get("Properties").map(|properties| properties.key_site(PROPERTY).span);
            comments.gather(&document.file.text, key.map_or(block.at.span.start, |key| key.end), block);
        }
        comments
    }

    /// A comment goes with the action on whose lines it stands, or else with the next one.
    fn gather(&mut self, text: &'a str, start: usize, block: &Block) {
        let mut actions: Vec<_> = block.actions.iter().map(|action| &action.at.span).collect();
        actions.sort_by_key(|span| span.start);
        for comment in comments_in(text, start..block.at.span.end, &block.at) {
            let line_start = text[..comment.start].rfind('\n').map_or(0, |end| end + 1);
            if let Some(action) = actions.iter().find(|span| span.end > line_start).or(actions.last()) {
                self.0.entry(action.start).or_default().push(text[comment].trim_end());
            }
        }
    }

    /// Puts them above the items in `text`, which holds the layout's tree.
    pub fn restore(&self, mut text: String, layout: &Layout) -> String {
        let Ok(written) = Document::parse(File::new("", text.as_str())) else { return text };
        let by_item = layout.origins.iter().filter_map(|starts| Some((*starts.first()?, self.merged(starts))));
        let mut places = Vec::new();
        find(&layout.tree, &written.root, &by_item.collect(), &mut places);
        places.sort_by_key(|(at, _)| *at);
        for (at, comments) in places.into_iter().rev() {
            let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let indent = " ".repeat(text[line_start..].bytes().take_while(|byte| *byte == b' ').count());
            let lines = comments.iter().map(|comment| [&indent, *comment, written.file.line_end()].concat());
            text.insert_str(line_start, &lines.collect::<String>());
        }
        text
    }

    /// Those of the first copy of an action, then what the other copies add.
    fn merged(&self, starts: &[usize]) -> Vec<&'a str> {
        starts.iter().filter_map(|start| self.0.get(start)).fold(Vec::new(), |mut all, more| {
            let new: Vec<_> = more.iter().filter(|comment| !all.contains(*comment)).copied().collect();
            all.extend(new);
            all
        })
    }
}

type ByStart<'a> = HashMap<usize, Vec<&'a str>>;

/// Walks the tree beside the one that was read from its text, to learn where the items went.
fn find<'a>(made: &Node, read: &Node, by_item: &ByStart<'a>, places: &mut Vec<(usize, Vec<&'a str>)>) {
    for (made, read) in made.as_list().unwrap_or_default().iter().zip(read.as_list().unwrap_or_default()) {
        match by_item.get(&made.span.start) {
            Some(comments) => places.push((read.span.start, comments.clone())),
            None => find(made, read, by_item, places),
        }
    }
    for (key, entry) in made.as_map().into_iter().flatten() {
        read.get(key).into_iter().for_each(|read| find(&entry.value, read, by_item, places));
    }
}

/// Outside keys and scalars, a `#` after white space starts a comment.
fn comments_in(text: &str, range: Range<usize>, node: &Node) -> Vec<Range<usize>> {
    let mut scalars = Vec::new();
    collect_scalars(node, &mut scalars);
    let mut comments: Vec<Range<usize>> = Vec::new();
    for at in text.get(range.clone()).unwrap_or_default().match_indices('#').map(|(at, _)| range.start + at) {
        let is_taken = scalars.iter().chain(comments.last()).any(|taken| taken.contains(&at));
        if !is_taken && text[..at].ends_with(char::is_whitespace) {
            comments.push(at..text[at..].find('\n').map_or(text.len(), |length| at + length));
        }
    }
    comments
}

fn collect_scalars(node: &Node, found: &mut Vec<Range<usize>>) {
    found.extend(node.spelling().map(|_| node.span.start..node.span.end));
    node.as_list().into_iter().flatten().for_each(|item| collect_scalars(item, found));
    for entry in node.as_map().into_iter().flat_map(|map| map.values()) {
        found.push(entry.key.start..entry.key.end);
        collect_scalars(&entry.value, found);
    }
}

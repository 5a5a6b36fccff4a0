//! The format for people: each finding with the lines that it is about.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::escape::printable;
use super::excerpt::{Excerpt, MaskedTexts};
use super::place::{self, Place};
use super::summary;
use crate::model::{Family, Finding, Report, Severity};
use crate::template::{Site, Step};

/// Wide enough that the renderer does not cut an excerpt again.
const WIDTH: usize = 500;
/// The renderer appends a position that it counts within the excerpt, which is wrong for a piece of a long line.
/// This character, which is escaped in users' text, follows the true position so that the other can be dropped.
const END_OF_PLACE: char = '\u{ffff}';

/// An excerpt, with what is underlined in it.
struct Frame {
    heading: String,
    excerpt: Excerpt,
    marks: Vec<Mark>,
}

struct Mark {
    range: Range<usize>,
    kind: AnnotationKind,
    label: Option<String>,
}

pub fn render(report: &Report, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH);
    let mut texts = MaskedTexts::default();
    let mut output = String::new();
    for finding in &report.findings {
        let rendered = renderer.render(&[group(finding, &mut texts)]);
        let mut pieces = rendered.split(END_OF_PLACE);
        output.extend(pieces.next());
        output.extend(pieces.map(|piece| piece.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit())));
        output.push_str("\n\n");
    }
    output + &summary::line(report)
}

/// The finding's note, after its node group where its place does not show that.
/// A fault in a script is listed once for all the groups that run it, so it names none.
fn notes(finding: &Finding) -> impl Iterator<Item = String> {
    let steps = finding.site.path.steps();
    let group = finding.group.as_ref().filter(|_| finding.rule.family() != Family::Scripts);
    let group = group.filter(|group| !steps.contains(&&Step::Key((*group).clone())));
    group.map(|group| format!("in the node group `{group}`")).into_iter().chain(finding.note.clone())
}

/// The message with its label, for a format that underlines nothing.
pub fn headline(finding: &Finding) -> String {
    finding.label.as_ref().map_or_else(|| finding.message.clone(), |label| format!("{} ({label})", finding.message))
}

/// The notes and the help, as plain lines.
pub fn advice(finding: &Finding) -> impl Iterator<Item = String> {
    notes(finding).map(|note| format!("note: {note}")).chain([format!("help: {}", finding.help)])
}

fn group(finding: &Finding, texts: &mut MaskedTexts) -> Group<'static> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group =
        Group::with_title(level.primary_title(printable(&finding.message)).id(printable(finding.rule.id())));
    let mut frames = Vec::from_iter(frame(&finding.site, AnnotationKind::Primary, finding.label.as_deref(), texts));
    if frames.is_empty() {
        group = group.elements(place::describe(&finding.site).map(Origin::path));
    }
    let mut unshown = Vec::new();
    for (site, label) in &finding.related {
        match frame(site, AnnotationKind::Context, Some(label), texts) {
            Some(frame) => add(&mut frames, frame),
            None => unshown.extend(place::describe(site).map(|at| format!("{at}: {label}"))),
        }
    }
    let notes = unshown.into_iter().chain(notes(finding)).map(|note| Level::NOTE.message(printable(&note)));
    group
        .elements(frames.into_iter().map(snippet))
        .elements(notes)
        .element(Level::HELP.message(printable(&finding.help)))
}

fn frame(site: &Site, kind: AnnotationKind, label: Option<&str>, texts: &mut MaskedTexts) -> Option<Frame> {
    let (place, source) = (Place::of(site)?, texts.get(site.span.file.as_ref()?)?);
    let range = site.span.start..site.span.start + place::marked(&site.span).len();
    source.get(range.clone())?;
    let excerpt = Excerpt::around(source, &range, place.region?.line);
    let marks = vec![Mark { range, kind, label: label.map(printable) }];
    Some(Frame { heading: format!("{place}{END_OF_PLACE}"), excerpt, marks })
}

fn add(frames: &mut Vec<Frame>, new: Frame) {
    match frames.iter_mut().find_map(|frame| frame.excerpt.absorb(&new.excerpt).then_some(frame)) {
        Some(frame) => frame.marks.extend(new.marks),
        None => frames.push(new),
    }
}

fn snippet(Frame { heading, excerpt, marks }: Frame) -> Snippet<'static, Annotation<'static>> {
    let annotations = marks.into_iter().map(|mark| mark.kind.span(excerpt.within(&mark.range)).label(mark.label));
    Snippet::source(excerpt.text()).line_start(excerpt.first_line).path(heading).annotations(annotations)
}

//! Finds YAML's aliases and merge keys, which CloudFormation does not accept.

use super::cursor::{Path, Site, Step};
use super::file::Span;
use super::node::{Node, Notation};

/// The site of each alias and merge key in a document, in the order of its text.
///
/// A merge key counts once, together with the aliases that it merges. The value of an alias is never entered, so the
/// work grows with the text and not with what the aliases expand to.
pub fn aliases(root: &Node) -> Vec<Site> {
    let mut sites = Vec::new();
    collect(root, &mut Vec::new(), &mut sites);
    sites.sort_by_key(|site| site.span.start);
    sites.dedup_by_key(|site| site.span.start);
    sites
}

/// Nearly every template has none, so a `Path` is made from `steps` only for what is found.
fn collect(node: &Node, steps: &mut Vec<Step>, sites: &mut Vec<Site>) {
    if let Notation::Alias { .. } = node.notation {
        sites.push(site(node.span.clone(), steps));
        return;
    }
    if let Notation::Merged { key_start } = node.notation
        && let Some(file) = &node.span.file
    {
        let start = key_start as usize;
        sites.push(site(Span::new(file, start..start + "<<".len()), steps));
    }
    for (index, item) in node.as_list().into_iter().flatten().enumerate() {
        steps.push(Step::Index(index));
        collect(item, steps, sites);
        steps.pop();
    }
    for (key, entry) in node.as_map().into_iter().flatten() {
        let is_inherited = entry.key.file.is_some() && entry.key.start < node.span.start;
        if is_inherited {
            continue;
        }
        steps.push(Step::Key(key.clone()));
        if entry.key.text().starts_with('*') {
            sites.push(site(entry.key.clone(), steps));
        }
        collect(&entry.value, steps, sites);
        steps.pop();
    }
}

fn site(span: Span, steps: &[Step]) -> Site {
    Site { span, path: steps.iter().fold(Path::default(), |path, step| path.join(step.clone())) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::{Document, File};

    fn found(text: &str) -> Vec<String> {
        let document = Document::parse(File::new("", text)).unwrap();
        aliases(&document.root).iter().map(|site| format!("{} at {}", site.span.text(), site.path)).collect()
    }

    #[test]
    fn each_alias_and_merge_key_is_found_once() {
        let text = "a: &s x\nb: &m {c: *s}\nd: [*m, !If [k, *s, y]]\ne:\n  f: *s\n  <<: *m\n*s : z\n";
        assert_eq!(found(text), ["*s at b/c", "*m at d/0", "*s at d/1/Fn::If/1", "*s at e/f", "<< at e", "*s at x"]);
    }

    #[test]
    fn what_only_looks_like_one_is_not() {
        assert_eq!(found("a: &unused !GetAtt B.Arn\n'*b': '*c'\nd: |\n  *e\n"), [""; 0]);
        assert_eq!(found(r#"{"*a": "*b", "<<": {"c": 1}}"#), [""; 0]);
    }

    #[test]
    fn aliases_of_aliases_are_counted_as_written() {
        let mut text = String::from("a0: &a0 [x, x]\n");
        for level in 1..=10 {
            text += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
        }
        assert_eq!(found(&text).len(), 20);
    }
}

//! Finds YAML's aliases and merge keys, which CloudFormation does not accept.

use super::cursor::{Cursor, Site};
use super::file::Span;
use super::node::Notation;

/// The site of each alias and merge key in a document, in the order of its text.
///
/// A merge key counts once, together with the aliases that it merges. The value of an alias is never entered, so the
/// work grows with the text and not with what the aliases expand to.
pub fn aliases(root: &Cursor) -> Vec<Site> {
    let mut sites = Vec::new();
    collect(root, &mut sites);
    sites.sort_by_key(|site| site.span.start);
    sites.dedup_by_key(|site| site.span.start);
    sites
}

fn collect(at: &Cursor, sites: &mut Vec<Site>) {
    if let Notation::Alias { .. } = at.notation {
        sites.push(at.site());
        return;
    }
    if let Notation::Merged { key_start } = at.notation
        && let Some(file) = &at.span.file
    {
        let start = key_start as usize;
        sites.push(Site { span: Span::new(file, start..start + "<<".len()), path: at.path.clone() });
    }
    for item in at.items() {
        collect(&item, sites);
    }
    for (key, value) in at.entries() {
        let key_site = at.key_site(&key);
        let is_inherited = key_site.span.start < at.span.start;
        if is_inherited {
            continue;
        }
        if key_site.span.text().starts_with('*') {
            sites.push(key_site);
        }
        collect(&value, sites);
    }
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

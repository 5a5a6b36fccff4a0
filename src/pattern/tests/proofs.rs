//! Witnesses: which one is given, and when there is none.

use fastrand::Rng;

use super::{language, witness};
use crate::pattern::Language;

const SAFE_PATH: &str = "^[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*$";

fn example(part: &Language, target: &Language) -> Option<String> {
    witness(std::slice::from_ref(part), target).unwrap().map(|parts| parts.concat())
}

#[test]
fn a_loose_path_admits_a_dot_dot_segment_and_a_strict_one_does_not() {
    let dots = Language::dot_dot_segment();
    assert_eq!(example(&language("^[A-Za-z0-9._/-]+$"), &dots).unwrap(), "..");
    assert_eq!(example(&language("main[a-z./]+x"), &dots).unwrap(), "main/../x");
    assert_eq!(example(&language(SAFE_PATH), &dots), None);
    assert_eq!(example(&language(r"(?!.*\.\.)[a-z./]+"), &dots), None);
    assert_eq!(example(&Language::one_of(["a..", "..a/b", "..."]), &dots), None);
}

#[test]
fn a_witness_may_span_parts() {
    let parts = [Language::literal("x/."), language("[a-z]*"), language(r"[a-z.]")];
    assert_eq!(witness(&parts, &Language::dot_dot_segment()).unwrap().unwrap(), ["x/.", "", "."]);
    assert_eq!(witness(&[], &Language::literal("")), Ok(Some(vec![])));
    assert_eq!(witness(&[], &Language::literal("a")), Ok(None));
}

#[test]
fn a_witness_is_short_and_readable() {
    for (text, expected) in [
        (".+", "a"),
        ("-|[^a-z]", "0"),
        (r"\W", "-"),
        (r"\s", " "),
        (r"\n|abc", "abc"),
        (r"\n.", "\na"),
        (r"\P{ASCII}", "é"),
        ("aaa|-", "-"),
    ] {
        assert_eq!(example(&language(text), &Language::any()).unwrap(), expected, "{text}");
    }
}

#[test]
fn inclusion_is_proved_or_refuted() {
    let refused = language("fs-[0-9a-f]{8,17}").complement();
    assert_eq!(example(&language("^fs-[0-9a-f]{17}$"), &refused), None);
    assert_eq!(example(&language("fs-.*"), &refused).unwrap(), "fs-");
    assert_eq!(example(&language("fs-[0-9a-z]{8}"), &refused).unwrap(), "fs-aaaaaaag");
    assert_eq!(example(&language(r"\pL"), &language(r"[\p{Lu}\p{Ll}\p{Lm}\p{Lo}]").complement()).unwrap(), "ǅ");
}

#[test]
fn a_pattern_includes_itself_however_hard_it_is() {
    let hard = "(a|b)*a(a|b){200}";
    assert_eq!(example(&language(&format!("^{hard}$")), &language(hard).complement()), None);
    for (text, shorter) in [(r"\Qa$", r"\Qa"), (r"a\$", "a"), (r"\c$", r"\c$$a")] {
        assert!(example(&language(text), &language(shorter).complement()).is_some(), "{text}");
    }
}

#[test]
fn wide_lengths_do_not_exhaust_a_proof() {
    let long = Language::length(257, None);
    let arn = language("arn:(aws|aws-cn):s:[a-z0-9-]+:[0-9]{12}:secret:[A-Za-z0-9/.]{1,519}");
    assert_eq!(example(&arn, &long).unwrap().len(), 257);
    assert_eq!(example(&arn.and(&Language::length(0, Some(256))), &long), None);
    let path = language(SAFE_PATH).and(&Language::length(3_000, Some(8_192)));
    assert_eq!(example(&path, &Language::dot_dot_segment()), None);
    assert_eq!(example(&path, &Language::any()).unwrap().len(), 3_000);
    let parts = vec![Language::length(1, Some(2_048)); 3];
    assert_eq!(witness(&parts, &Language::length(0, Some(5_000)).complement()).unwrap().unwrap().concat().len(), 5_001);
    assert_eq!(witness(&parts, &Language::length(6_145, None)), Ok(None));
}

type Test = Box<dyn Fn(&str) -> bool>;

/// A random combination, with a plain test for the same strings.
fn combination(rng: &mut Rng, depth: u8) -> (Language, Test) {
    match rng.u8(..if depth == 0 { 3 } else { 6 }) {
        0 => {
            let (min, max) = (rng.usize(..24), rng.usize(..24));
            (Language::length(min, Some(max)), Box::new(move |text| (min..=max).contains(&text.len())))
        }
        1 => {
            let step = rng.usize(1..6);
            (language(&format!("(a{{{step}}})*")), Box::new(move |text| text.len() % step == 0))
        }
        2 => {
            let texts = [(); 2].map(|()| "a".repeat(rng.usize(..24)));
            (Language::one_of(&texts), Box::new(move |text| texts.iter().any(|known| known == text)))
        }
        operator => {
            let [(left, in_left), (right, in_right)] = [(); 2].map(|()| combination(rng, depth - 1));
            match operator {
                3 => (left.and(&right), Box::new(move |text| in_left(text) && in_right(text))),
                4 => (left.or(&right), Box::new(move |text| in_left(text) || in_right(text))),
                _ => (left.complement(), Box::new(move |text| !in_left(text))),
            }
        }
    }
}

#[test]
fn combinations_agree_with_trying_every_length() {
    let (mut rng, run) = (Rng::with_seed(1), "a".repeat(40));
    let runs = language("a{0,20}");
    for _ in 0..500 {
        let [(first, in_first), (second, in_second), (target, in_target)] = [(); 3].map(|()| combination(&mut rng, 2));
        let holds = |a: usize, b: usize| in_first(&run[..a]) && in_second(&run[..b]) && in_target(&run[..a + b]);
        let shortest = (0..=20)
            .flat_map(|a| (0..=20).map(move |b| (a, b)))
            .filter(|&(a, b)| holds(a, b))
            .map(|(a, b)| a + b)
            .min();
        let found = witness(&[first.and(&runs), second.and(&runs)], &target).unwrap();
        assert_eq!(found.as_ref().map(|parts| parts.concat().len()), shortest);
        assert!(found.is_none_or(|parts| holds(parts[0].len(), parts[1].len())));
        let text = &run[..rng.usize(..30)];
        assert_eq!(target.contains(text), Ok(in_target(text)));
    }
}

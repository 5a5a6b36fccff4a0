//! Validity, matches, witnesses and proofs, held against `java.util.regex`.

use fastrand::Rng;

use super::dialect::FACTS;
use super::generate::Generator;
use super::oracle::{Answer, Question, ask};
use super::{pattern, witness};
use crate::pattern::{Language, Pattern, quote};

const DEFAULT_PAIRS: usize = 10_000;

#[derive(Debug, Default)]
struct Tally {
    patterns: usize,
    refused_by_both: usize,
    pairs: usize,
    agreed: usize,
    agreed_matches: usize,
    unchecked: usize,
    witnesses_confirmed: usize,
    proofs_unrefuted: usize,
}

/// Two patterns with the same values, and what we claim about the strings that only the first admits.
struct Trial {
    patterns: [String; 2],
    values: Vec<String>,
    difference: Option<Option<String>>,
    /// A string of the first and one of the second that, joined, match the first again.
    joined: Option<Vec<String>>,
}

impl Trial {
    fn new(generator: &mut Generator) -> Self {
        let patterns = [generator.pattern(), generator.pattern()];
        let languages: Vec<_> = patterns.iter().filter_map(|text| Pattern::parse(text).ok()?.language().ok()).collect();
        let mut values: Vec<_> = (0..5).map(|_| generator.value()).collect();
        for language in &languages {
            let least = Language::length(generator.0.usize(..5), None);
            for example in witness(std::slice::from_ref(language), &least).ok().flatten().into_iter().flatten() {
                values.extend([generator.near(&example), generator.near(&example), example]);
            }
        }
        let (mut difference, mut joined) = (None, None);
        if let [first, second] = &languages[..] {
            difference =
                witness(&languages[..1], &second.complement()).ok().map(|found| found.map(|parts| parts.concat()));
            joined = witness(&languages, first).ok().flatten();
        }
        values.extend(difference.iter().flatten().cloned());
        values.extend(joined.iter().flat_map(|parts| parts.iter().cloned().chain([parts.concat()])));
        Self { patterns, values, difference, joined }
    }

    fn questions(&self) -> [Question; 2] {
        self.patterns.clone().map(|pattern| Question { pattern, values: self.values.clone() })
    }

    fn check_claims(&self, answers: &[Answer], tally: &mut Tally) {
        let java = |which: usize, value: &str| answers[which].as_ref()?[self.values.iter().position(|v| v == value)?];
        let differs = |value: &str| java(0, value) == Some(true) && java(1, value) == Some(false);
        let patterns = &self.patterns;
        match &self.difference {
            Some(Some(example)) => {
                assert!(differs(example), "{patterns:?}: Java denies {example:?}");
                let better = self.values.iter().find(|value| differs(value) && rank(value) < rank(example));
                assert_eq!(better, None, "{patterns:?}: better than {example:?}");
                tally.witnesses_confirmed += 1;
            }
            Some(None) => {
                assert_eq!(self.values.iter().find(|value| differs(value)), None, "{patterns:?}: a wrong proof");
                tally.proofs_unrefuted += 1;
            }
            None => {}
        }
        if let Some(parts) = &self.joined {
            let verdicts = [java(0, &parts[0]), java(1, &parts[1]), java(0, &parts.concat())];
            assert_eq!(verdicts, [Some(true); 3], "{patterns:?}: Java denies {parts:?}");
            tally.witnesses_confirmed += 1;
        }
    }
}

fn rank(value: &str) -> (bool, usize) {
    (value.chars().any(|c| !matches!(c, ' '..='~')), value.chars().count())
}

fn compare(Question { pattern: text, values }: &Question, answer: &Answer, tally: &mut Tally) {
    tally.patterns += 1;
    let pattern = match (Pattern::parse(text), answer) {
        (Ok(pattern), _) => pattern,
        (Err(_), None) => return tally.refused_by_both += 1,
        (Err(invalid), Some(_)) => panic!("Java accepts {text:?}, in which we see {invalid}"),
    };
    for (index, value) in values.iter().enumerate() {
        tally.pairs += 1;
        match pattern.matches(value) {
            Ok(ours) => {
                let java = answer.as_ref().unwrap_or_else(|| panic!("Java refuses {text:?}"));
                assert_eq!(Some(ours), java[index], "{text:?} on {value:?}");
                tally.agreed += 1;
                tally.agreed_matches += usize::from(ours);
            }
            Err(_) => tally.unchecked += 1,
        }
    }
}

/// Compares questions for which no answer may be unchecked.
fn compare_all(questions: &[Question], answers: &[Answer]) {
    let mut tally = Tally::default();
    questions.iter().zip(answers).for_each(|(question, answer)| compare(question, answer, &mut tally));
    assert_eq!((tally.unchecked, tally.refused_by_both), (0, 0));
}

#[test]
fn generated_patterns_agree_with_java() {
    let pairs = std::env::var("PCS_DIFFERENTIAL_PAIRS").map_or(DEFAULT_PAIRS, |pairs| pairs.parse().unwrap());
    let (mut generator, mut tally) = (Generator(Rng::with_seed(1)), Tally::default());
    while tally.agreed < pairs {
        let count = (pairs - tally.agreed).div_ceil(12).min(20_000);
        let trials: Vec<_> = (0..count).map(|_| Trial::new(&mut generator)).collect();
        let questions: Vec<_> = trials.iter().flat_map(Trial::questions).collect();
        let Some(reply) = ask(&questions) else { return };
        questions.iter().zip(&reply.answers).for_each(|(question, answer)| compare(question, answer, &mut tally));
        trials.iter().zip(reply.answers.chunks(2)).for_each(|(trial, answers)| trial.check_claims(answers, &mut tally));
        assert!(tally.unchecked * 4 < tally.pairs, "too little is analysed: {tally:?}");
    }
    println!("{tally:?}");
    assert!(tally.agreed_matches * 20 > pairs && tally.witnesses_confirmed * 100 > pairs, "too little matches");
}

#[test]
fn facts_named_sets_and_quoted_text_agree_with_java() {
    let names = "Lower Upper Alpha Digit Alnum XDigit Punct Graph Print Blank Space Cntrl ASCII L1 all \
        C Cc Cf Cn Co L LC LD Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs";
    let sets = names
        .split(' ')
        .map(|name| format!(r"\p{{{name}}}"))
        .chain([r"\h", r"\v", r"\s", r"\w", "."].map(String::from));
    let settled = ('\0'..='\u{FF}').chain("\u{1C5}\u{301}\u{1680}\u{180E}\u{2003}\u{2028}\u{2029}\u{E000}😀".chars());
    let mut values: Vec<_> = settled.map(String::from).collect();
    let (text, settled) = (values.concat(), values.len());
    // Unicode has moved the first three since Java 17, and added the last.
    values.extend("\u{295}\u{1734}\u{1171E}\u{870}".chars().map(String::from));
    let mut questions: Vec<_> = sets.map(|pattern| Question { pattern, values: values.clone() }).collect();
    questions.push(Question { pattern: quote(&text), values: vec![text.clone()] });
    questions.extend(FACTS.iter().map(|&(pattern, matching, others)| Question {
        pattern: pattern.into(),
        values: matching.iter().chain(others).map(ToString::to_string).collect(),
    }));
    let Some(reply) = ask(&questions) else { return };
    if reply.java_version != 17 {
        questions.iter_mut().for_each(|question| question.values.truncate(settled));
    }
    compare_all(&questions, &reply.answers);
    assert!(pattern(&quote(&text)).matches(&text).unwrap());
}

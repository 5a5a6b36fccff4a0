//! The characters that a search tries, the most readable first.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::set::{DIGITS, FIRST_BEYOND_ASCII, LOWER, UPPER, mask};
use super::term::Terms;
use super::{AnalysisLimit, Language};

const PRINTABLE: u128 = mask(' ', '~');

const PREFERENCE: [u128; 8] =
    [LOWER, DIGITS, UPPER, mask('-', '/') | mask('_', '_'), mask('!', '~'), PRINTABLE, mask('\t', '\r'), u128::MAX];

pub struct Alphabet {
    pub ascii: u128,
    /// One character for each class of non-ASCII characters that the languages treat alike.
    pub beyond: Vec<char>,
}

impl Alphabet {
    pub const PRINTABLE: Self = Self { ascii: PRINTABLE, beyond: Vec::new() };

    /// An alphabet that is enough for a proof: all of ASCII, and one character of each other class.
    pub fn whole<'a>(languages: impl Iterator<Item = &'a Language>, terms: &mut Terms) -> Result<Self, AnalysisLimit> {
        let mut sets = IndexSet::new();
        for language in languages {
            language.each_set(&mut |set| {
                let ranges = set.beyond_ascii().iter().map(|range| (range.start(), range.end()));
                if ranges.len() > 0 {
                    sets.insert(ranges.collect());
                }
            });
        }
        Ok(Self { ascii: u128::MAX, beyond: representatives(&sets, terms)? })
    }
}

pub fn most_readable(ascii: u128) -> Option<char> {
    let best = PREFERENCE.iter().map(|tier| tier & ascii).find(|chars| *chars != 0)?;
    char::from_u32(best.trailing_zeros())
}

/// Picks one readable character from each class of non-ASCII characters that belong to the same sets.
///
/// The characters are cut into stretches at the ends of all ranges. Each set then splits every class into the stretches
/// that it covers and those that it does not.
fn representatives(sets: &IndexSet<Vec<(char, char)>>, terms: &mut Terms) -> Result<Vec<char>, AnalysisLimit> {
    let cuts = sets.iter().flatten().flat_map(|&(first, last)| [Some(first), (last..=char::MAX).nth(1)]);
    let mut starts: Vec<_> = cuts.flatten().chain([FIRST_BEYOND_ASCII, 'é']).collect();
    starts.sort_unstable();
    starts.dedup();
    let (mut classes, mut newest) = (vec![0; starts.len()], 0);
    for set in sets {
        let mut split = HashMap::new();
        for (first, last) in set {
            let covered = starts.partition_point(|start| start < first)..starts.partition_point(|start| start <= last);
            terms.spend(covered.len())?;
            for class in &mut classes[covered] {
                newest += 1;
                *class = *split.entry(*class).or_insert(newest);
            }
        }
    }
    let mut stretches: Vec<_> = classes.into_iter().zip(starts).collect();
    stretches.sort_by_cached_key(|(_, start)| (!start.is_alphanumeric(), start.is_control()));
    let mut chosen = IndexMap::new();
    for (class, start) in stretches {
        chosen.entry(class).or_insert(start);
    }
    Ok(chosen.into_values().collect())
}

//! SELinux MCS labels: sets of categories, numbered by the combinatorial number system.

use davit_sdk::prelude::*;

pub struct Labels {
    prefix: String,
    /// How many categories a label has.
    categories: u64,
}

impl Labels {
    /// Reads `prefix/k[,n]`. As in OpenShift, `n` is checked but limits nothing.
    pub fn parse(text: &str) -> Result<Self> {
        let parts = || {
            let (prefix, counts) = text.split_once('/')?;
            let (k, n) = counts.split_once(',').unwrap_or((counts, "1024"));
            let (k, n): (u64, u64) = (k.parse().ok()?, n.parse().ok()?);
            ((1..=5).contains(&k) && (1..=1024).contains(&n)).then_some((prefix, k))
        };
        let (prefix, categories) = parts()
            .with_context(|| format!("{text:?} is not prefix/k[,n], with k from 1 to 5 and n from 1 to 1024"))?;
        let joint = if prefix.is_empty() || prefix.ends_with([':', ',']) { "" } else { ":" };
        Ok(Self { prefix: [prefix, joint].concat(), categories })
    }

    pub fn nth(&self, mut number: u64) -> String {
        let categories = (1..=self.categories).rev().map(|j| {
            let category = largest_within(number, j);
            number -= binomial(category, j).unwrap_or_default();
            format!("c{category}")
        });
        self.prefix.clone() + &categories.collect::<Vec<_>>().join(",")
    }
}

/// The largest c with C(c, j) <= `limit`.
fn largest_within(limit: u64, j: u64) -> u64 {
    let (mut fits, mut too_large) = (j - 1, limit + j);
    while too_large - fits > 1 {
        let middle = fits.midpoint(too_large);
        if binomial(middle, j).is_some_and(|count| count <= limit) { fits = middle } else { too_large = middle }
    }
    fits
}

/// `None` if it overflows.
fn binomial(n: u64, k: u64) -> Option<u64> {
    (0..k).try_fold(1, |product: u64, i| {
        (u128::from(product) * u128::from(n.saturating_sub(i)) / u128::from(i + 1)).try_into().ok()
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn labels_are_printed_with_their_largest_category_first() {
        for (range, number, label) in [
            ("s0:/2", 0, "s0:c1,c0"),
            ("s0:/2", 5, "s0:c3,c2"),
            ("s0:/2", 10, "s0:c5,c0"),
            ("s0:/2", 523_775, "s0:c1023,c1022"),
            ("s0/1,16", 7, "s0:c7"),
            ("s0:c9,/3", 1, "s0:c9,c3,c1,c0"),
            ("/5", 0, "c4,c3,c2,c1,c0"),
        ] {
            assert_eq!(Labels::parse(range).unwrap().nth(number), label);
        }
        for range in ["s0", "s0:/0", "s0:/6", "s0:/2,0", "s0:/2,1025", "s0:/2/2"] {
            assert!(Labels::parse(range).is_err(), "{range}");
        }
    }

    #[test]
    fn no_two_numbers_share_a_set_of_categories() {
        for (k, start) in (1..=5).flat_map(|k| [(k, 0), (k, 1 << 54)]) {
            let labels = Labels::parse(&format!("/{k}")).unwrap();
            let set = |number| labels.nth(number).split(',').map(String::from).collect::<BTreeSet<_>>();
            let sets: BTreeSet<_> = (start..start + 500).map(set).collect();
            assert!(sets.len() == 500 && sets.iter().all(|set| set.len() == k));
        }
    }
}

//! The most workspaces that can land without any two of them conflicting.

/// Past this many branchings the search turns greedy. No fleet of a few dozen comes near it.
const PATIENCE: u32 = 20_000;

/// A largest subset of `candidates` in which no two `clash`, in ascending order. Earlier ones win ties.
pub(super) fn most_without_clash(
    candidates: Vec<usize>,
    clash: &impl Fn(usize, usize) -> bool,
) -> Vec<usize> {
    let mut chosen = search(candidates, clash, &mut { PATIENCE });
    chosen.sort_unstable();
    chosen
}

fn search(mut left: Vec<usize>, clash: &impl Fn(usize, usize) -> bool, patience: &mut u32) -> Vec<usize> {
    let mut chosen = Vec::new();
    loop {
        let rivals_of =
            |one: usize| left.iter().copied().filter(move |other| *other != one && clash(one, *other));
        let Some(calmest) = left.iter().copied().min_by_key(|one| rivals_of(*one).count()) else {
            return chosen;
        };
        let rivals: Vec<_> = rivals_of(calmest).collect();
        let beside =
            |one: usize| left.iter().copied().filter(|other| *other != one && !clash(one, *other)).collect();
        // At most one of rivals that all clash with each other can land, so none is a better choice.
        let is_safe = rivals.iter().all(|a| rivals.iter().all(|b| a == b || clash(*a, *b)));
        if is_safe || *patience == 0 {
            chosen.push(calmest);
            left = beside(calmest);
            continue;
        }
        *patience -= 1;
        // A largest set holds this one or one of its rivals.
        let options = std::iter::once(calmest).chain(rivals);
        let sets = options.map(|one| [vec![one], search(beside(one), clash, patience)].concat());
        chosen.extend(sets.min_by_key(|set| std::cmp::Reverse(set.len())).unwrap_or_default());
        return chosen;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SIZE: usize = 10;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..ProptestConfig::default() })]

        #[test]
        fn no_subset_is_larger(edges in prop::collection::hash_set((0..SIZE, 0..SIZE), 0..40)) {
            let clash = |a, b| a != b && (edges.contains(&(a, b)) || edges.contains(&(b, a)));
            let is_calm = |set: &Vec<usize>| set.iter().all(|a| set.iter().all(|b| !clash(*a, *b)));
            let subsets = (0..1 << SIZE).map(|bits| (0..SIZE).filter(|one| bits >> one & 1 == 1).collect());
            let chosen = most_without_clash((0..SIZE).collect(), &clash);
            prop_assert!(is_calm(&chosen));
            prop_assert_eq!(Some(chosen.len()), subsets.filter(is_calm).map(|set| set.len()).max());
        }
    }
}

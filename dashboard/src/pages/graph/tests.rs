use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::layout::{Layout, NODE_HEIGHT, Spot};
use super::selection::without_implied;

type Sources = Vec<Vec<usize>>;

/// Each node has up to `most` earlier ones that point to it.
fn graphs(most: usize) -> impl Strategy<Value = Sources> {
    prop::collection::vec(prop::collection::vec(any::<prop::sample::Index>(), 0..=most), 0..30).prop_map(|nodes| {
        let sources = |(node, picks): (usize, Vec<prop::sample::Index>)| {
            let picks = picks.iter().filter(|_| node > 0).map(|pick| pick.index(node));
            picks.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        nodes.into_iter().enumerate().map(sources).collect()
    })
}

fn segments(layout: &Layout, sources: &Sources) -> HashSet<(Spot, Spot)> {
    let arrows = sources.iter().enumerate().flat_map(|(to, own)| own.iter().map(move |&from| (from, to)));
    arrows.flat_map(|(from, to)| layout.route(from, to).zip(layout.route(from, to).skip(1))).collect()
}

fn crossings(sources: &Sources) -> usize {
    let all = segments(&Layout::of(sources), sources);
    let pairs = all.iter().flat_map(|one| all.iter().map(move |other| (one, other)));
    pairs.filter(|(one, other)| one.0.column == other.0.column && one.0.y < other.0.y && one.1.y > other.1.y).count()
}

/// The nodes with a chain to `node`, of nodes that all `count`.
fn before(sources: &Sources, node: usize, counts: &dyn Fn(usize) -> bool) -> HashSet<usize> {
    let (mut found, mut next) = (HashSet::new(), vec![node]);
    while let Some(node) = next.pop() {
        next.extend(sources[node].iter().filter(|&&source| counts(source) && found.insert(source)));
    }
    found
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_arrow_points_right_and_nothing_lies_on_a_box(sources in graphs(3)) {
        let layout = Layout::of(&sources);
        prop_assert_eq!(&layout, &Layout::of(&sources));
        let mut passages = Vec::new();
        for (to, own) in sources.iter().enumerate() {
            for &from in own {
                let route: Vec<_> = layout.route(from, to).collect();
                prop_assert!(route.windows(2).all(|pair| pair[0].column + 1 == pair[1].column));
                passages.extend(route[1..route.len() - 1].iter().map(|spot| (to, *spot)));
            }
        }
        let is_near = |a: &Spot, b: &Spot, room| a.column == b.column && (a.y - b.y).abs() <= room;
        for (node, spot) in layout.nodes.iter().enumerate() {
            prop_assert!(spot.column < layout.columns && (NODE_HEIGHT / 2..=layout.height - NODE_HEIGHT / 2).contains(&spot.y));
            prop_assert!(!layout.nodes[..node].iter().any(|other| is_near(spot, other, NODE_HEIGHT)));
            prop_assert!(!passages.iter().any(|(_, other)| is_near(spot, other, NODE_HEIGHT / 2)));
        }
        // Arrows to different nodes that ran together could not be told apart.
        for (to, spot) in &passages {
            prop_assert!(!passages.iter().any(|(other_to, other)| to != other_to && is_near(spot, other, 2)));
        }
    }

    #[test]
    fn a_forest_has_no_crossing(sources in graphs(1)) {
        prop_assert_eq!(crossings(&sources), 0);
    }

    #[test]
    fn dropping_implied_arrows_changes_neither_the_order_nor_what_holds_a_task(
        sources in graphs(5),
        is_finished in prop::collection::vec(any::<bool>(), 30),
    ) {
        let (kept, is_open) = (without_implied(sources.clone(), &is_finished), |node: usize| !is_finished[node]);
        for node in 0..sources.len() {
            prop_assert_eq!(before(&kept, node, &|_| true), before(&sources, node, &|_| true));
            prop_assert_eq!(before(&kept, node, &is_open), before(&sources, node, &is_open));
        }
        let fewest = without_implied(sources, &[false; 30]);
        for own in &fewest {
            prop_assert!(own.iter().all(|&source| before(&fewest, source, &|_| true).iter().all(|it| !own.contains(it))));
        }
    }
}

#[test]
fn a_shuffled_ladder_is_untangled() {
    // Two columns of twenty, joined in a zigzag, which can be drawn with no crossing.
    let left = |rung: usize| rung * 7 % 20;
    let rungs = (0..19).map(|place| place * 8 % 19).map(|rung| vec![left(rung), left(rung + 1)]);
    assert_eq!(crossings(&vec![Vec::new(); 20].into_iter().chain(rungs).collect()), 0);
}

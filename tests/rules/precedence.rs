//! The critical path, against every chain that the rule for holds allows.

use fairway_model::config::Config;
use fairway_model::tasks::{Definition, TaskRecord};
use fairway_model::{Caller, Event, Fact, Origin, Status, TaskId, Time};
use fairway_rules::tasks::{Order, Precedence, new_definition};
use fairway_state::{View, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TASKS: usize = 9;

/// A task's parent and its dependencies, and whether it is finished. They may form loops.
type Shape = (Option<usize>, Vec<usize>, bool);

fn backlogs() -> impl Strategy<Value = Vec<Shape>> {
    let dependencies = prop_oneof![Just(Vec::new()), prop::collection::vec(0..TASKS, 1..3)];
    prop::collection::vec((prop::option::weighted(0.3, 0..TASKS), dependencies, prop::bool::weighted(0.3)), TASKS)
}

fn records(shapes: &[Shape], config: &Config) -> Vec<TaskRecord> {
    let id = |number: usize| format!("T-{number}").parse::<TaskId>().unwrap();
    let record = |(number, (parent, dependencies, is_finished)): (usize, &Shape)| {
        let definition = Definition {
            parent_id: parent.filter(|&parent| parent < number).map(id),
            dependencies: dependencies.iter().filter(|&&other| other != number).map(|&other| id(other)).collect(),
            ..new_definition(id(number), "Work".into(), "backend".parse().unwrap(), config)
        };
        let (actor, subject, event) =
            (Caller::default().actor(), (&id(number)).into(), Event::Defined(definition.into()));
        let world = World::replay([Fact { seq: 1, at: Time::default(), origin: Origin::bare(actor), subject, event }]);
        let status = if *is_finished { "done" } else { Status::TODO }.parse().unwrap();
        TaskRecord { status, ..world.tasks[&id(number)].record.clone() }
    };
    shapes.iter().enumerate().map(record).collect()
}

fn holders<'a>(view: View<'a>, id: &TaskId) -> Vec<&'a TaskId> {
    view.holds(view.world.definition_of(id).unwrap()).all().collect()
}

fn longest_chain(view: View<'_>, id: &TaskId) -> usize {
    1 + holders(view, id).into_iter().map(|holder| longest_chain(view, holder)).max().unwrap_or(0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_critical_path_is_a_chain_of_holds_and_none_is_longer(shapes in backlogs()) {
        let config = Config::parse("", "config.toml".as_ref()).unwrap();
        let (records, mut world) = (records(&shapes, &config), World::default());
        records.iter().for_each(|record| world.note_record(record));
        let (view, precedence) = (View::new(&world, &config, Time::default()), Precedence::of(&Vec::from_iter(&records), &[], &config));
        prop_assert_eq!(precedence.tasks.len(), TASKS);
        prop_assert!(precedence.waits_for.iter().enumerate().all(|(place, own)| own.iter().all(|&other| other < place)));

        let path: Vec<_> = precedence.critical_path().into_iter().map(|place| &precedence.tasks[place].id).collect();
        prop_assert!(path.windows(2).all(|pair| holders(view, pair[1]).contains(&pair[0])));
        let open = || records.iter().filter(|task| task.status.is(Status::TODO));
        let is_deadlocked = Order::of(open().map(|task| &*task.definition)).deadlock(open().map(|task| &task.id)).is_some();
        prop_assert_eq!(!precedence.loops.is_empty(), is_deadlocked);
        if !is_deadlocked {
            prop_assert_eq!(path.len(), open().map(|task| longest_chain(view, &task.id)).max().unwrap_or(0));
        }
    }
}

use fairway_tests::{Sandbox, column, repository};
use serde_json::Value;

use crate::client::{Dashboard, in_review, project};

fn busy() -> Sandbox {
    let sandbox = project("");
    ["T-1", "T-2", "T-3", "t-0"].iter().for_each(|id| in_review(&sandbox, id));
    sandbox.all(
        "record review T-2 --reviewer ops --verdict approve
         set-status T-2 done
         record review T-3 --reviewer ops --verdict changes --reason tests
         add T-4 --title Four --role ops --review-domains legal,security --dependencies T-1
         set-status T-4 review
         memory update --track auth --current-objective Ship --task T-1
         wait add --task T-1 --track auth --on reviews-complete",
    );
    sandbox
}

/// Without the times of asking.
fn timeless(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(|item| *item = timeless(item.take())),
        Value::Object(fields) => {
            fields.retain(|name, _| name != "last_checked_at" && name != "generated_at");
            fields.values_mut().for_each(|field| *field = timeless(field.take()));
        }
        _ => {}
    }
    value
}

#[test]
fn every_route_gives_the_json_of_the_cli() {
    let sandbox = busy();
    let dashboard = Dashboard::start(&sandbox, "");
    for (route, command) in [
        ("review-waits", "review-waits list"),
        ("review-waits?all=true", "review-waits list --all"),
        ("review-waits?task=T-2", "review-waits list --task T-2"),
        ("review-waits?blocking=true", "review-waits list --blocking"),
        ("waits", "wait list"),
        ("waits?all=true", "wait list --all"),
        ("waits?stale=true", "wait list --stale"),
        ("waits?track=auth", "wait list --track auth"),
        ("waits?task=T-2&all=true", "wait list --task T-2 --all"),
        ("tasks", "list"),
        ("tasks?status=done", "list --status done"),
        ("tasks?role=ops", "list --role ops"),
        ("tasks/T-1", "task-detail T-1"),
        ("tasks/T-2", "task-detail T-2"),
        ("plan", "coordinator plan"),
    ] {
        let expected = timeless(sandbox.json(command));
        assert_ne!(expected, Value::Array(Vec::new()), "{command}");
        assert_eq!(timeless(dashboard.json(&format!("/api/v1/{route}"))), expected, "{route}");
    }
}

#[test]
fn following_the_link_header_gives_every_row_once() {
    let sandbox = busy();
    let dashboard = Dashboard::start(&sandbox, "");
    for (list, key) in [
        ("review-waits?", "wait_id"),
        ("review-waits?all=true&", "wait_id"),
        ("waits?", "wait_id"),
        ("waits?all=true&", "wait_id"),
        ("tasks?", "id"),
        ("tasks?role=backend&", "id"),
    ] {
        let mut whole = column(&dashboard.json(&format!("/api/v1/{list}")), key);
        let (mut next, mut paged) = (Some(format!("{list}limit=1")), Vec::new());
        while let Some(link) = next {
            let page = dashboard.page(&format!("/api/v1/{link}"));
            assert_eq!(page.json().as_array().unwrap().len(), 1, "{link}");
            paged.extend(column(&page.json(), key));
            next = page.header("link").strip_suffix(">; rel=\"next\"").map(|link| link[1..].into());
        }
        whole.sort();
        paged.sort();
        assert!(whole.len() > 3, "{list}");
        assert_eq!(paged, whole, "{list}");
    }
}

#[test]
fn a_wait_that_ends_between_two_pages_makes_the_next_skip_none() {
    let sandbox = Sandbox::new();
    let ask = |text| sandbox.json(&format!("wait add --on answer --reason {text} --as backend"))["wait_id"].clone();
    let [first, second] = ["one", "two"].map(ask);
    let dashboard = Dashboard::start(&sandbox, "");
    let page = dashboard.page("/api/v1/waits?limit=1");
    sandbox.ok(&format!("wait cancel {} --reason over", first.as_str().unwrap()));
    let next = page.header("link").strip_suffix(">; rel=\"next\"").unwrap()[1..].to_owned();
    assert_eq!(dashboard.json(&format!("/api/v1/{next}"))[0]["wait_id"], second);
}

#[test]
fn bad_input_is_a_400_that_names_it() {
    let sandbox = busy();
    let dashboard = Dashboard::start(&sandbox, "");
    for (path, words) in [
        ("/api/v1/waits?state=stael", "did you mean stale"),
        ("/api/v1/waits?stat=stale", "did you mean state"),
        ("/api/v1/waits?cursor=-1", "cursor"),
        ("/api/v1/waits?kind=review&kind=monitor", "given twice"),
        ("/api/v1/review-waits?cursor=nonsense", "follow the Link header"),
        ("/api/v1/review-waits?limit=0", "from 1 to 5000"),
        ("/api/v1/tasks?limit=99999999999999999999999", "from 1 to 5000"),
        ("/api/v1/tasks?cursor=%00", "not a valid task id"),
        ("/api/v1/tasks?status=finnished", "status"),
        ("/events?refresh=perhaps", "refresh"),
    ] {
        assert_eq!(dashboard.get(path).is(400).says(words).json()["error"]["code"], "usage");
    }
    for path in [
        "/waits?sort=colour",
        "/board?page=0",
        "/board?format=xml",
        "/?only=mine",
        "/reports?since=soon",
        "/reports?since=9y",
    ] {
        dashboard.get(path).is(400).says("This address has a mistake");
    }
    dashboard.get("/api/v1/tasks/T-11").is(404).says("did you mean T-1");
    for path in ["/api/v1/tasks/%FF", "/api/v1/review-waits?task=NOPE", "/api/v2"] {
        assert_eq!(dashboard.get(path).is(404).json()["error"]["code"], "not_found");
    }
}

fn references<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    found.extend(value["$ref"].as_str());
    let children =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    children.for_each(|child| references(child, found));
}

#[test]
fn the_description_is_whole_and_fits_the_answers() {
    let sandbox = busy();
    let dashboard = Dashboard::start(&sandbox, "");
    let description = dashboard.json("/api/v1/openapi.json");
    let resolve =
        |reference: &str| description.pointer(&reference[1..]).unwrap_or_else(|| panic!("{reference} leads nowhere"));
    let mut found = Vec::new();
    references(&description, &mut found);
    found.into_iter().for_each(|reference| assert!(resolve(reference).is_object()));

    let routes: Vec<_> =
        description["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/api")).collect();
    assert_eq!(routes.len(), 5);
    for (path, item) in routes {
        let (schema, answer) = (
            &item["get"]["responses"]["200"]["content"]["application/json"]["schema"],
            dashboard.json(&path.replace("{id}", "T-1")),
        );
        let (schema, row) = if answer.is_array() { (&schema["items"], &answer[0]) } else { (schema, &answer) };
        let keys =
            |object: &Value| object.as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>();
        let mut described = keys(&resolve(schema["$ref"].as_str().unwrap())["properties"]);
        // Only a task whose id was made up has the one, and only a muted project the other.
        described.retain(|key| !["numbered", "muted_until"].contains(&key.as_str()));
        assert_eq!(described, keys(row), "{path}");
    }
}

#[test]
fn metrics_count_waits_and_wakes_and_hold_all_that_the_alerts_use() {
    let sandbox = project(
        "[[provider_targets]]\ndomain = \"coordinator\"\ntype = \"notifier\"\ntarget = \"log\"\n[[external_notifiers]]\nname = \"log\"\ntype = \"log\"\nmode = \"send\"",
    );
    let dashboard = Dashboard::start(&sandbox, "");
    in_review(&sandbox, "T-1");
    sandbox.all("add T-2 --title Two --role ops --review-domains legal\nset-status T-2 review\nreview-waits wake --task T-2 --send");
    let sheet = dashboard
        .page("/metrics")
        .says("fairway_waits{state=\"pending\"} 1\n")
        .says("fairway_waits{state=\"notification_failed\"} 1\n");
    assert!(dashboard.metric("oldest_wait_seconds") > 0.0);
    let outcomes = ["sent", "notification_delivered"]
        .map(|outcome| dashboard.metric(&format!("wakes_total{{outcome=\"{outcome}\"}}")));
    assert!(outcomes.iter().sum::<f64>() >= 1.0, "{}", sheet.body);

    let rules = std::fs::read_to_string(repository().join("contrib/prometheus-alerts.yml")).unwrap();
    let used: Vec<_> = rules
        .split(|c: char| !c.is_ascii_lowercase() && c != '_')
        .filter(|word| word.starts_with("fairway_"))
        .collect();
    assert!(used.len() > 5);
    used.iter().for_each(|name| assert!(sheet.body.contains(&format!("# TYPE {name} ")), "{name}"));
}

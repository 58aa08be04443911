//! What a hook says to wake its agent.

use fairway_model::{Interface, NextStep};
use fairway_rules::wakes::News;

const LINES_IN_A_WAKE: usize = 10;

/// Made of ids, states and commands, so nothing that anyone wrote enters the prompt.
pub(super) fn wake_prompt(interface: Interface, news: &[News], is_last: bool) -> String {
    let mut prompt = String::from("Fairway has news. This is a wake, not an error.\n");
    let news = News::one_per_row(news);
    for News { kind, wait, .. } in news.iter().take(LINES_IN_A_WAKE) {
        let command =
            wait.prompt_command.as_ref().map(|step| format!(": {}", interface.sentence(step))).unwrap_or_default();
        prompt += &format!("- {} ({kind}); {}{command}\n", wait.wait_id, wait.action);
    }
    if news.len() > LINES_IN_A_WAKE {
        prompt += &format!("- and {} more: {}\n", news.len() - LINES_IN_A_WAKE, interface.name(&NextStep::ALL_WAITS));
    }
    let check = interface.name(&news[0].wait.task_id.clone().map_or(NextStep::ALL_WAITS, NextStep::Why));
    prompt += &format!("Check again before you act, with: {check}\n");
    if is_last {
        prompt += "This hook will not wake you again until you record something, or call `wait`.\n";
    }
    prompt
}

use fairway_commands::follow_ups::apply_finding;
use fairway_model::failures::FindingId;
use fairway_model::{TaskId, text};
use fairway_rules::failures::{FailureRouting, Finding, failure_routing};
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::input::At;
use crate::output::Screen;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Sort open failures into classes, and recommend a scoped task for each
    #[command(
        alias = "ci-learning",
        after_help = "It creates nothing without --apply.\n\nExample:\n  fairway audit failure-routing --apply T-1/provider_api"
    )]
    FailureRouting(RoutingArgs),
}

#[derive(clap::Args)]
struct RoutingArgs {
    /// Only this task's
    #[arg(long, alias = "task-id", value_name = "ID")]
    task: Option<TaskId>,
    /// Finished tasks too, and print what is settled
    #[arg(long)]
    all: bool,
    /// Print each recommended task in full
    #[arg(long)]
    template: bool,
    /// Create the task that this finding recommends
    #[arg(long, value_name = "FINDING", conflicts_with_all = ["all", "at"])]
    apply: Option<FindingId>,
    /// The id to give that task [default: the recommended one]
    #[arg(long, requires = "apply")]
    id: Option<TaskId>,
    #[command(flatten)]
    at: At,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::FailureRouting(args) = self.command;
        if let Some(finding) = &args.apply {
            let task = apply_finding(&mut context.writer()?, finding, args.id)?;
            return context.print(&task, |screen| screen.line(format_args!("added {}: {}", task.id, task.title)));
        }
        let mut reader = context.reader()?;
        let snapshot = reader.snapshot(Scope::of_listing(args.task.as_ref(), args.all), args.at.resolve(&reader))?;
        let view = snapshot.view();
        let routing = match &args.task {
            Some(id) => failure_routing(view, [view.task(id)?]),
            None => failure_routing(view, view.tasks().filter(|task| args.all || !view.is_finished(task))),
        };
        context.print(&routing, |screen| args.draw(screen, &routing))
    }
}

impl RoutingArgs {
    fn draw(&self, screen: &mut Screen, routing: &FailureRouting) {
        if routing.ok {
            screen.line("no open failures");
        }
        routing.findings.iter().for_each(|finding| self.draw_finding(screen, finding));
        if self.all || self.task.is_some() {
            routing.settled.iter().for_each(|finding| self.draw_finding(screen, finding));
        }
    }

    fn draw_finding(&self, screen: &mut Screen, finding: &Finding) {
        let state = finding.settled_by.map_or("open", |settled| settled.as_str());
        let detail = format!("{}: {}", text::counted(finding.occurrences, "failure"), finding.reason);
        screen.state(&finding.finding_id, state, detail);
        screen.optional("  command", finding.command_text.as_ref().map(|command| text::excerpt(command, 200)));
        if let Some(task) = &finding.recommended_follow_up {
            screen.field("  route", task.route);
            if self.template {
                screen.optional("  id", task.task_id.as_ref());
                screen.field("  title", &task.title);
                screen.field("  task", format_args!("{} for {}", task.kind, task.role));
                screen.optional("  reviews", Some(text::listed(&task.review_domains)));
                screen.field("  may edit", task.allowed_changes);
                screen.field("  done when", task.acceptance_check);
                screen.field("  forbidden", task.forbidden_actions);
            }
        }
        screen.step(finding.suggested_command.as_ref());
    }
}

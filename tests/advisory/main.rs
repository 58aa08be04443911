//! Advice: the guard, the providers, the jobs, and that none of them decides anything.

mod agent_clis;
mod escalation;
mod files;
mod jobs;
mod mock;
mod never_decides;
mod project;
mod prose;
mod recorded;
mod rejections;
mod secrets;
mod servers;

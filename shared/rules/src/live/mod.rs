//! Live operations: whose turn it is in a window, whether execution is authorised, and how many retries are left.
//!
//! Nothing here executes an operation.

mod authorization;
mod budget;
mod duties;
mod filter;
mod packet;
mod window;

pub use authorization::{AuthorizationState, authorization_of, phase_deadline};
pub(crate) use authorization::{authorization_holds, execution_holds, gate_holds};
pub use budget::{BudgetStatus, retry_budget, retry_budgets};
pub use filter::LiveFilter;
pub use packet::{PacketKind, PacketRequest, RetryPacket, retry_packet};
pub use window::{DeadlineState, LiveWindow, PhaseStep, live_window, live_windows};

//! Advice from models: facts go into a packet, an answer comes back, the guard judges it, and it may be recorded.
//!
//! Nothing here applies advice. The only fact that it writes is [`Advice`], which no gate, wait or wake reads.

mod assurance;
mod case;
mod citation;
mod claims;
mod guard;
mod lookup;
mod packet;
mod reading;
mod recorded;
mod redact;
mod rules;
mod schema;
mod verdict;

pub use assurance::Assurance;
pub use case::{Case, OTHERS_SHOWN};
pub use citation::{Citation, FactKind, Target};
pub use guard::Submission;
pub use packet::{Brief, Choices, CitableFact, PACKET_BYTES, Packet, inert_json};
pub use reading::Draft;
pub use recorded::{AdviceRow, adopted_advice, advice_on};
pub use redact::Redactor;
pub use verdict::Verdict;

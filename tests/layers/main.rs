//! The architecture page's claims that the compiler cannot make by itself.

mod cycles;
mod links;

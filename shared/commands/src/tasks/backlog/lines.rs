//! Line numbers, for messages.

/// Finds the lines of places in a text, which are asked for in order.
pub(super) struct Lines<'s> {
    source: &'s str,
    offset: usize,
    line: usize,
}

impl<'s> Lines<'s> {
    pub fn of(source: &'s str) -> Self {
        Self { source, offset: 0, line: 1 }
    }

    pub fn place(&mut self, offset: usize) -> String {
        let passed = self.source.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.offset = self.offset.max(offset);
        format!("line {}", self.line)
    }
}

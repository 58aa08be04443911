//! Where a project's pages are, on a dashboard that serves several.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mount {
    /// `/p/NAME`.
    pub path: String,
    /// That dashboard's own public address.
    pub under: Option<String>,
}

impl Mount {
    /// `configured` is the project's own `public_url`, which stands in for the dashboard's.
    pub fn public_url(&self, configured: Option<&str>) -> Option<String> {
        let base = self.under.as_deref().or(configured)?.trim_end_matches('/');
        Some(format!("{}{}", base.strip_suffix(&self.path).unwrap_or(base), self.path))
    }
}

//! `sqlx` adds `sslrootcert` to its built-in authorities, where libpq trusts that file alone, and it has no setting to
//! leave them out. With none built in, it trusts exactly what `fairway-database` hands it.

pub const TLS_SERVER_ROOTS: &[rustls_pki_types::TrustAnchor<'static>] = &[];

//! Certificates that libpq takes and rustls does not. No authority mends them, and they are no reason to go without TLS.

/// How rustls words each flaw, for most of which it has no type, and what to do about it.
const FLAWS: &[(&str, &str)] = &[
    (
        "CaUsedAsEndEntity",
        "Fairway cannot verify a server whose own certificate is an authority's: reissue it with \
         basicConstraints=CA:false, or encrypt without verifying, with sslmode=require and no root certificate",
    ),
    (
        "UnsupportedCertVersion",
        "Fairway cannot use an X.509 version 1 certificate under any sslmode: reissue the server's, or the one in \
         sslcert, as version 3, by giving it a subjectAltName",
    ),
    (
        "not valid for any names",
        "Fairway does not match a host against a common name: reissue the server's certificate with a subjectAltName, \
         or check only its authority, with sslmode=verify-ca&sslrootcert=FILE",
    ),
];

/// The hint, if such a certificate is why there is no connection.
pub(crate) fn certificate_remedy(error: &sqlx::Error) -> Option<&'static str> {
    let cause = matches!(error, sqlx::Error::Tls(_) | sqlx::Error::Io(_)).then(|| error.to_string())?;
    FLAWS.iter().find(|(flaw, _)| cause.contains(flaw)).map(|&(_, remedy)| remedy)
}

//! A Postgres URL means what it means to `psql`, and those that hosted services print are accepted.

use std::path::Path;

use fairway_store::Location;
use fairway_tests::{Run, Sandbox};

use crate::rig::{Server, on_postgres};

/// The server's certificate is for 127.0.0.1, and not for `localhost`. Each user is let in one way only.
const CERTIFICATES: &str = r#"
    request="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for name in ca other; do $request -subj "/CN=$name" -keyout $name.key -out $name.crt; done
    signed="$request -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false"
    $signed -subj /CN=server -keyout "$DATA/server.key" -out "$DATA/server.crt" -addext subjectAltName=IP:127.0.0.1
    $signed -subj /CN=certified -keyout client.key -out client.crt
    cp client.key open.key; chmod 644 open.key
    openssl pkey -in client.key -aes128 -passout pass:word -out locked.key; chmod 600 locked.key
    cat other.crt ca.crt > both.crt; cp other.crt c++.crt
    for home in right wrong client; do mkdir -p $home/.postgresql; done
    cp ca.crt right/.postgresql/root.crt; cp other.crt wrong/.postgresql/root.crt
    for part in crt key; do cp -p client.$part client/.postgresql/postgresql.$part; done
    psql -qc 'CREATE USER plain SUPERUSER' -c 'CREATE USER certified SUPERUSER' "$FAIRWAY_DB"
    cp ca.crt "$DATA"; chown --reference="$DATA" "$DATA"/server.*
    printf "ssl = on\nssl_ca_file = 'ca.crt'\nunix_socket_directories = '%s'\n" "$DATA" >> "$DATA/postgresql.conf"
    printf '%s\n' 'hostssl all fairway 127.0.0.1/32 scram-sha-256' 'hostnossl all plain 127.0.0.1/32 trust' \
        'hostssl all certified 127.0.0.1/32 cert' 'local all plain trust' > "$DATA/pg_hba.conf""#;

/// Variables and parameters, and the cause if there is no connection. `SSL_CERT_FILE` sets the system's authorities.
const AS_PSQL: &str = "
    ?                                                                   |
    ?user=plain                                                         |
    ?sslmode=disable                                                    | no encryption
    ?sslmode=allow                                                      |
    ?sslmode=allow&sslrootcert=other.crt                                | no encryption
    ?sslmode=prefer&sslrootcert=other.crt                               | UnknownIssuer
    ?sslmode=prefer&sslrootcert=other.crt&user=plain                    |
    ?sslmode=require                                                    |
    ?sslmode=require&user=plain                                         | SSL encryption
    ?ssl=true&user=plain                                                | SSL encryption
    ?sslmode=require&sslrootcert=absent.crt                             |
    ?sslmode=require&sslrootcert=ca.crt&host=localhost                  |
    ?sslmode=require&sslrootcert=other.crt                              | UnknownIssuer
    ?sslmode=require&sslrootcert=c++.crt                                | UnknownIssuer
    ?sslmode=verify-ca&sslrootcert=both.crt&host=localhost              |
    ?sslmode=verify-full&sslrootcert=ca.crt                             |
    ?sslmode=verify-full&sslrootcert=ca.crt&host=localhost              | not valid for name
    ?sslmode=verify-full&host=DATA&user=plain                           |
    ?sslmode=verify                                                     | value of sslmode
    SSL_CERT_FILE=ca.crt ?sslmode=verify-ca                             | root.crt does not exist
    SSL_CERT_FILE=ca.crt ?sslmode=verify-ca&sslrootcert=other.crt       | UnknownIssuer
    SSL_CERT_FILE=ca.crt ?sslmode=verify-full&sslrootcert=other.crt     | UnknownIssuer
    SSL_CERT_FILE=ca.crt ?sslmode=verify-full&sslrootcert=absent.crt    | absent.crt does not exist
    HOME=right ?sslmode=verify-full                                     |
    HOME=wrong ?sslmode=require                                         | UnknownIssuer
    PGSSLMODE=require PGSSLROOTCERT=other.crt ?                         | UnknownIssuer
    PGSSLMODE=disable PGSSLROOTCERT=other.crt ?sslmode=require&sslrootcert=ca.crt |
    PGSSLMODE=verify ?                                                  | value of PGSSLMODE
    ?user=certified&sslmode=require                                     | client certificate
    ?user=certified&sslcert=client.crt&sslkey=client.key                |
    ?user=certified&sslmode=require&sslcert=client.crt&sslkey=open.key  | other users can read
    ?user=certified&sslmode=require&sslcert=client.crt                  | name the key with sslkey
    PGSSLCERT=client.crt PGSSLKEY=client.key ?user=certified            |
    HOME=client ?user=certified                                         |
    ?sslmode=require&sslcert=absent.crt                                 |
    SSL_CERT_FILE=ca.crt ?sslmode=require&channel_binding=require       |
    PGCHANNELBINDING=require ?sslmode=disable&user=plain                | needs TLS
    ?gssencmode=require                                                 | value of gssencmode";

/// What `psql` 15 lacks, and where Fairway asks for more. 0.0.0.0 leads to the same server, and is no loopback address.
const OUR_OWN: &str = "
    SSL_CERT_FILE=ca.crt ?sslrootcert=system                            |
    SSL_CERT_FILE=ca.crt ?sslrootcert=system&host=localhost             | not valid for name
    SSL_CERT_FILE=ca.crt ?sslrootcert=system&sslmode=require            | use sslmode=verify-full
    SSL_CERT_FILE=other.crt HOME=right ?sslrootcert=system              | UnknownIssuer
    SSL_CERT_FILE=ca.crt ?sslmode=verify-full                           |
    ?sslmode=require&channel_binding=require                            | UnknownIssuer
    ?sslmode=require&sslaccept=strict                                   | UnknownIssuer
    ?host=0.0.0.0                                                       | sslrootcert=FILE
    ?hostaddr=0.0.0.0                                                   | UnknownIssuer
    ?host=0.0.0.0&sslmode=prefer                                        |
    ?sslmode=require&sslrootcert=ca.crt&sslcrl=ca.crt                   | revoked
    ?ssl_min_protocol_version=TLSv1.3                                   | TLSv1.2
    ?sslcert=client.crt&sslkey=locked.key&sslpassword=word              | passphrase
    ?pgbouncer=true&connection_limit=1&schema=public&connect_timeout=15 |
    PGSSLCERT=absent.crt ?sslmode=require                               | unset both variables
    PGSSLCERT=absent.crt PGSSLKEY=absent.key ?sslmode=require           | unset both variables
    PGSERVICE=other ?                                                   | cannot honour PGSERVICE
    ?schema=other                                                       | holds no Fairway store";

fn run(sandbox: &Sandbox, command: &[&str], url: &str, row: &str) -> Run {
    let (variables, parameters) = row.split_once('?').unwrap();
    let mut program = sandbox.program(command[0]);
    for (name, value) in variables.split_whitespace().filter_map(|variable| variable.split_once('=')) {
        program.env(name, if name == "HOME" { sandbox.root.join(value) } else { value.into() });
    }
    Run::new(row, &program.args(&command[1..]).arg(format!("{url}?{}", parameters.trim())).output().unwrap())
}

#[test]
fn tls_parameters_mean_what_they_mean_to_psql_and_never_less() {
    if on_postgres(&["openssl"]).is_none() {
        return;
    }
    let server = Server::start(&[]);
    let (mut sandbox, data) = (server.project(), server.folder.join("data"));
    sandbox.set("DATA", &data).shell(CERTIFICATES).ok();
    server.control("restart");
    let mut wrong = Vec::new();
    for (table, has_oracle) in [(AS_PSQL, true), (OUR_OWN, false)] {
        for (row, cause) in table.lines().filter_map(|line| line.split_once('|')) {
            let (row, cause) = (row.replace("DATA", data.to_str().unwrap()), cause.trim());
            let psql = ["psql", "--no-psqlrc", "--no-password", "--command", "SELECT"];
            let oracle = has_oracle.then(|| run(&sandbox, &psql, &server.url, &row));
            let ours = run(&sandbox, &["fairway", "list", "--db"], &server.url, &row);
            let agrees = |run: &Run| (run.code == 0) == cause.is_empty();
            if !agrees(&ours) || !ours.stderr.contains(cause) || !oracle.as_ref().is_none_or(agrees) {
                wrong.push(format!("{row}\nfairway: {}psql: {:?}", ours.stderr, oracle.map(|psql| psql.stderr)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// How the server's certificate is made, the parameters that it fails under, the hint, and parameters that then work.
const FLAWED: [(&str, &[&str], &str, &str); 3] = [
    (
        "$request -x509 -addext basicConstraints=CA:true -addext subjectAltName=DNS:localhost -out own.crt",
        &["sslmode=verify-full&sslrootcert=own.crt", "sslmode=prefer&sslrootcert=own.crt"],
        "basicConstraints=CA:false",
        "sslmode=require",
    ),
    (
        "$request -out own.csr; openssl x509 -req -in own.csr -key own.key -out own.crt",
        &["sslmode=prefer", "sslmode=require"],
        "as version 3",
        "sslmode=disable",
    ),
    (
        "$request -x509 -addext basicConstraints=CA:false -out own.crt",
        &["sslmode=verify-full&sslrootcert=own.crt"],
        "common name",
        "sslmode=verify-ca&sslrootcert=own.crt",
    ),
];

#[test]
fn a_certificate_that_only_psql_takes_is_refused_with_its_remedy_and_never_passed_over_for_plain_text() {
    if on_postgres(&["openssl"]).is_none() {
        return;
    }
    let server = Server::start(&[]);
    let mut sandbox = server.project();
    sandbox.set("DATA", server.folder.join("data"));
    sandbox.write("bare.cnf", "[req]\ndistinguished_name = name\n[name]\n");
    for (make, failing, remedy, working) in FLAWED {
        let script = format!(
            r#"request="openssl req -config bare.cnf -newkey rsa:2048 -nodes -subj /CN=localhost -keyout own.key"
            {make}
            cp own.crt "$DATA/server.crt"; cp -p own.key "$DATA/server.key"; chown --reference="$DATA" "$DATA"/server.*
            echo 'ssl = on' >> "$DATA/postgresql.conf"; openssl x509 -in own.crt -noout -text"#
        );
        // From 3.2 on, OpenSSL makes version 3 unasked.
        if sandbox.shell(&script).ok().stdout.contains("Version: 1") != remedy.contains("version") {
            continue;
        }
        server.control("restart");
        let with = |command: &[&str], given| run(&sandbox, command, &server.url, &format!("?host=localhost&{given}"));
        for parameters in failing {
            with(&["psql", "-XAtc", "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"], *parameters)
                .ok()
                .says("t");
            with(&["fairway", "list", "--db"], parameters).exits(1).says(remedy);
        }
        with(&["fairway", "list", "--db"], working).ok();
    }
}

#[test]
fn the_urls_that_hosted_services_print_are_accepted() {
    let printed = [
        ("ep-1.neon.example/db?sslmode=require&channel_binding=require", "ep-1.neon.example:5432"),
        ("ep-1.neon.example/db?sslmode=require&options=endpoint%3Dep-1", "ep-1.neon.example:5432"),
        ("pooler.supabase.example:6543/db?pgbouncer=true&connection_limit=1", "pooler.supabase.example:6543"),
        ("pooler.supabase.example:6543/db?sslmode=require&supa=base-pooler.x", "pooler.supabase.example:6543"),
        ("heroku-or-render.example/db", "heroku-or-render.example:5432"),
        ("digitalocean.example:25060/db?sslmode=require", "digitalocean.example:25060"),
        ("azure.example/db?ssl=true", "azure.example:5432"),
        ("rds.example/db?sslmode=no-verify&target_session_attrs=read-write", "rds.example:5432"),
        (
            "planetscale.example/db?sslmode=verify-full&sslrootcert=system&sslnegotiation=direct",
            "planetscale.example:5432",
        ),
        ("/db?host=/cloudsql/project:region:instance", "/cloudsql/project:region:instance:5432"),
        ("prisma.example/db?schema=public&pool_timeout=20&socket_timeout=5&sslaccept=strict", "prisma.example:5432"),
    ];
    for (rest, address) in printed {
        let location = Location::parse(&format!("postgresql://kim.a1:p%40ss@{rest}"), Path::new("/")).unwrap();
        assert_eq!(location.to_string(), format!("postgres://kim.a1@{address}/db"));
        assert_eq!(location.server().unwrap().get_options(), rest.contains("options").then_some("endpoint=ep-1"));
    }
}

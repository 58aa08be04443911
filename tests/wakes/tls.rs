//! HTTPS and mail over TLS, on loopback, with a certificate from an authority that each test makes.

use std::sync::Arc;

use fairway_tests::{Background, Sandbox, eventually, require, reserved_address};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};

use crate::receiver::{Receiver, Reply, SECRET_PATH};
use crate::{Work, assert_has, through};

const TRUSTING: &str = "SSL_CERT_FILE=authority.pem";
const WARY: &str = "SSL_CERT_FILE=stranger.pem";

/// A project with `server.pem` and `server.key`, for 127.0.0.1 alone, which `authority.pem` has signed.
fn certified(config: &str) -> Option<Sandbox> {
    require("openssl")?;
    let sandbox = Sandbox::with_config(config);
    let script = "new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
            -subj /CN=$name -keyout $name.key -out $name.pem \"$@\"; }
        new authority; new stranger
        new server -CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE \
            -addext subjectAltName=IP:127.0.0.1";
    sandbox.shell(script).ok();
    fairway_watcher::install_tls();
    Some(sandbox)
}

/// Serves `receiver` over TLS for as long as the runtime lives, at the URL given.
fn behind_tls(sandbox: &Sandbox, receiver: &Receiver) -> (String, tokio::runtime::Runtime) {
    let chain = vec![CertificateDer::from_pem_file(sandbox.root.join("server.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(sandbox.root.join("server.key")).unwrap();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap().clone();
    let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(chain, key).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}/{SECRET_PATH}", listener.local_addr().unwrap());
    let plain = receiver.url.split('/').nth(2).unwrap().to_owned();
    runtime.spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (handshake, plain) = (acceptor.accept(client), plain.clone());
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(plain).await?).await
            });
        }
    });
    (url, runtime)
}

#[test]
fn a_webhook_goes_over_https_only_to_a_server_that_proves_its_name() {
    let Some(mut sandbox) = certified(&through("webhook", "")) else { return };
    let receiver = Receiver::start(&[]);
    let (url, _server) = behind_tls(&sandbox, &receiver);
    // Nothing listens there, and what is for this machine must not ask it.
    sandbox.set("HTTPS_PROXY", format!("http://{}", reserved_address())).set("HOOK", &url).approved("T-1");
    let misnamed = format!("{TRUSTING} HOOK={}", url.replace("127.0.0.1", "localhost"));
    for variables in [WARY, &misnamed] {
        sandbox.run(&format!("{variables} wait wake --send")).exits(1).says("certificate").never_says(SECRET_PATH);
    }
    assert!(receiver.requests().is_empty());
    sandbox.ok(&format!("{TRUSTING} wait wake --send")).says("notification_delivered");
    assert_eq!(receiver.requests()[0].json()["data"]["task_id"], "T-1");
}

#[test]
fn a_model_is_asked_over_https_and_an_unproven_one_is_not_given_the_key() {
    let config = "[[advisory_provider_adapters]]
        name = 'hosted'\ntype = 'openai-compatible'\nmodel = 'large'\nendpoint_env = 'MODEL'\ntoken_env = 'KEY'";
    let Some(mut sandbox) = certified(config) else { return };
    let advice = json!({"action": "inspect_task", "task_id": "T-1", "target_role": "backend", "confidence": 0.9,
        "requires_human": false, "rationale": "Look.", "risk_flags": [], "cited_fairway_facts": ["task:T-1"]});
    let reply = json!({"choices": [{"message": {"content": advice.to_string()}, "finish_reason": "stop"}]});
    let receiver = Receiver::start(&[Reply::Body(reply.to_string())]);
    let (url, _server) = behind_tls(&sandbox, &receiver);
    sandbox.set("MODEL", url).set("KEY", "open-sesame").ok("add T-1 --title Work --role backend");
    sandbox.run(&format!("{WARY} advisory ask T-1 --provider hosted")).exits(5).says("certificate");
    assert!(receiver.requests().is_empty());
    sandbox.ok(&format!("{TRUSTING} advisory ask T-1 --provider hosted")).says("valid advice");
    assert_eq!(receiver.requests()[0].headers["authorization"], "Bearer open-sesame");
}

#[test]
fn mail_goes_over_tls_or_starttls_with_a_login_and_never_in_the_clear_instead() {
    let Some(mailpit) = require("mailpit") else { return };
    let certificate = "--smtp-tls-cert server.pem --smtp-tls-key server.key";
    for (flags, scheme, query, arrives) in [
        (format!("{certificate} --smtp-require-tls"), "smtps", "", true),
        (format!("{certificate} --smtp-require-starttls"), "smtp", "?tls=required", true),
        ("--smtp-auth-allow-insecure".into(), "smtp", "?tls=required", false),
    ] {
        let Some(mut sandbox) = certified(&through("email", "to = ['ada@example.com']")) else { return };
        let [smtp, http] = [(); 2].map(|()| reserved_address());
        sandbox.write("accounts", "ada:p@ss/word\n");
        let flags = format!(
            "--smtp {smtp} --listen {http} --database mail.db --disable-version-check --smtp-disable-rdns \
             --smtp-auth-file accounts {flags}"
        );
        let _server = Background::start(sandbox.program(&mailpit).args(flags.split_whitespace()));
        let connect = std::net::TcpStream::connect;
        eventually("the mail server", || connect(http).and(connect(smtp)).ok());
        let url = |password| format!("{scheme}://ada:{password}@{smtp}{query}");
        sandbox.set("HOOK", url("p%40ss%2Fword")).approved("T-1");

        let wary = sandbox.run(&format!("{WARY} wait wake --send")).exits(1).never_says("word@");
        assert_has(wary, if arrives { "certificate" } else { "STARTTLS" });
        if arrives {
            sandbox.run(&format!("{TRUSTING} HOOK={} wait wake --send", url("wrong"))).exits(1).says("SMTP 535");
            sandbox.ok(&format!("{TRUSTING} wait wake --send"));
        }
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let messages: Value = client.get(format!("http://{http}/api/v1/messages")).send().unwrap().json().unwrap();
        assert_eq!(messages["total"], u8::from(arrives));
    }
}

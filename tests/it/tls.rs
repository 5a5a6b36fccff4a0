//! Reads over TLS, from OpenSSL's server: whom the programs trust, and how the function agrees on a key.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::{fs, thread};

use rustls::{CipherSuite, NamedGroup};

use crate::store::group;
use crate::support::cli::Cli;
use crate::support::emulator::Emulator;
use crate::support::process::{self, LOOPBACK, Server};
use crate::support::project::Project;
use crate::support::publisher::sha256;
use crate::support::{repository, tools};

/// Starts an HTTPS proxy that connects every client to `server`, and gives its URL.
///
/// PCS refuses the host `localhost`, and with a proxy a longer name is never looked up.
fn proxy_to(server: SocketAddr) -> String {
    let listener = TcpListener::bind((LOOPBACK, 0)).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            // The CONNECT request ends with an empty line.
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let upstream = TcpStream::connect(server).unwrap();
            for (from, to) in [(&client, &upstream), (&upstream, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || {
                    let _ = io::copy(&mut from, &mut to);
                    let _ = to.shutdown(Shutdown::Write);
                });
            }
        }
    });
    url
}

/// A folder with `key.pem` and `cert.pem`, for `web.localhost` and for loopback.
fn certified_site() -> Option<Project> {
    let (openssl, site) = (tools::find("openssl")?, Project::empty());
    let certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem \
                   -subj /CN=web.localhost -addext subjectAltName=DNS:web.localhost,IP:127.0.0.1 \
                   -addext basicConstraints=CA:FALSE";
    Cli::program(&openssl, certify).folder(site.path("")).run().exits(0);
    Some(site)
}

/// Starts `openssl s_server` in a folder from [`certified_site`].
fn tls_server(site: &Project, options: &str) -> Option<(Server, SocketAddr)> {
    let (openssl, [address]) = (tools::find("openssl")?, process::free_addresses(LOOPBACK));
    let server = Server::start(|command| {
        let serve = format!("s_server -quiet {options} -cert cert.pem -key key.pem -accept {address}");
        command.arg(openssl).args(serve.split(' ')).current_dir(site.path(""));
    });
    server.wait_until(|| TcpStream::connect(address).is_ok());
    Some((server, address))
}

#[test]
fn a_script_on_the_web_is_read_over_https_within_limits() {
    let Some(site) = certified_site() else { return };
    let Some((_server, address)) = tls_server(&site, "-HTTP") else { return };
    let script = "#!/bin/sh\n";
    let answer =
        |status: &str, body: &str| format!("HTTP/1.0 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    for (name, answer) in [
        ("good", answer("200 OK", script)),
        ("other", answer("200 OK", "other")),
        ("gone", answer("404 Not Found", "")),
        ("moved", answer("302 Found\r\nLocation: /good.sh", "")),
        ("plain", answer(&format!("302 Found\r\nLocation: http://{address}/good.sh"), "")),
        ("huge", "HTTP/1.0 200 OK\r\nContent-Length: 9999999\r\n\r\n".into()),
    ] {
        site.write(&format!("{name}.sh"), answer)
            .write(&format!("{name}.sh.sha256"), "HTTP/1.0 404 No\r\nContent-Length: 0\r\n\r\n");
    }
    let proxy = proxy_to(address);
    let check = |name: &str| {
        let action =
            format!("{{Script: 'https://web.localhost:{}/{name}.sh', Checksum: {}}}", address.port(), sha256(script));
        site.cli("check - --online --format json").env("HTTPS_PROXY", &proxy).stdin(group(&action))
    };
    let trusting = |name: &str| check(name).env("SSL_CERT_FILE", site.path("cert.pem")).run();
    trusting("good").exits(0);
    trusting("moved").exits(0);
    trusting("other").exits(1).finding("wrong-pin");
    trusting("gone").exits(1).finding("missing-object");
    trusting("huge").exits(1).finding("script-size");
    trusting("plain").says("scheme");
    check("good").run().says("certificate");
}

/// The server answers every request with a page of its own, so a damaged manifest shows that it was trusted.
#[test]
fn a_ca_bundle_is_trusted_through_a_proxy_too() {
    let Some(site) = certified_site() else { return };
    let Some((_server, address)) = tls_server(&site, "-www") else { return };
    let endpoint = format!("https://web.localhost:{}", address.port());
    let verify = || {
        let verify = site.cli("verify s3://assets/site/").endpoint(&endpoint);
        verify.env("HTTPS_PROXY", proxy_to(address)).env("AWS_MAX_ATTEMPTS", "1")
    };
    site.write("config", "[default]\nca_bundle = cert.pem\n");
    site.write("broken.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    verify().run().exits(2).says("certificate");
    verify().env("AWS_CA_BUNDLE", "cert.pem").run().exits(1).says("manifest.json is damaged");
    verify().env("AWS_CONFIG_FILE", site.path("config")).run().exits(1).says("manifest.json is damaged");
    for unfit in ["absent.pem", "key.pem", "broken.pem"] {
        let run =
            verify().env("AWS_CA_BUNDLE", unfit).run().exits(2).says(&format!("the CA bundle {unfit} cannot be used"));
        assert!(!run.stderr.contains("panicked"), "{run}");
    }
}

/// The function's reply to a transform for which it asks this server, trusting `cert.pem` in this folder.
fn transform(server: SocketAddr, trusted: &Project) -> Option<String> {
    let (endpoint, roots) = (format!("https://{server}"), trusted.path("cert.pem").display().to_string());
    let function = Emulator::start(&[("AWS_ENDPOINT_URL", &endpoint), ("SSL_CERT_FILE", &roots)])?;
    Some(function.invoke_text(&fs::read_to_string(repository("events/success.json")).unwrap()))
}

#[test]
fn the_function_reads_only_from_a_server_that_it_trusts() {
    let (Some(site), Some(stranger)) = (certified_site(), certified_site()) else { return };
    let Some((_server, address)) = tls_server(&site, "-www") else { return };
    let (Some(trusting), Some(wary)) = (transform(address, &site), transform(address, &stranger)) else { return };
    assert!(trusting.contains("manifest.json is damaged"), "{trusting}");
    assert!(wary.contains("certificate") && !wary.contains("damaged"), "{wary}");
}

#[test]
fn the_function_reads_from_a_server_that_has_only_one_curve() {
    let Some(site) = certified_site() else { return };
    for version in ["-tls1_2", "-tls1_3"] {
        for curve in ["X25519", "P-256", "P-384"] {
            let Some((_server, address)) = tls_server(&site, &format!("-www {version} -groups {curve}")) else {
                return;
            };
            let Some(reply) = transform(address, &site) else { return };
            assert!(reply.contains("manifest.json is damaged"), "{version} {curve}: {reply}");
        }
    }
}

/// The key exchanges and the ciphers in the hello of a client, which `connect` runs against an address.
fn offer(connect: impl FnOnce(SocketAddr) -> Option<String>) -> Option<(Vec<NamedGroup>, Vec<CipherSuite>)> {
    let listener = TcpListener::bind((LOOPBACK, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    let offered = thread::spawn(move || {
        let (mut client, mut acceptor) = (listener.accept().unwrap().0, rustls::server::Acceptor::default());
        while acceptor.read_tls(&mut client).unwrap() > 0 {
            if let Some(accepted) = acceptor.accept().unwrap() {
                let hello = accepted.client_hello();
                return (hello.named_groups().unwrap().to_vec(), hello.cipher_suites().to_vec());
            }
        }
        panic!("the client sent no hello");
    });
    connect(address)?;
    Some(offered.join().unwrap())
}

/// The command keeps the SDK's own settings, so it shows what those are.
#[test]
fn the_function_offers_what_the_sdk_does_but_with_x25519_second() {
    let Some(site) = certified_site() else { return };
    let Some((groups, ciphers)) = offer(|address| transform(address, &site)) else { return };
    let verify = |address| site.cli("verify s3://assets/site/").endpoint(&format!("https://{address}"));
    let (sdk_groups, sdk_ciphers) =
        offer(|address| Some(verify(address).env("AWS_MAX_ATTEMPTS", "1").run().stderr)).unwrap();

    assert_eq!(
        groups[..2],
        [NamedGroup::X25519MLKEM768, NamedGroup::X25519],
        "is RUSTFLAGS set? It hides .cargo/config.toml's flag"
    );
    assert_eq!(ciphers, sdk_ciphers);
    assert!(
        groups.len() == sdk_groups.len() && sdk_groups.iter().all(|group| groups.contains(group)),
        "{sdk_groups:?}"
    );
}

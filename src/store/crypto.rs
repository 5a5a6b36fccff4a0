//! The cryptography under the function's TLS. The benchmark's floor includes this file too.

use aws_smithy_http_client::Connector;
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use rustls::crypto::aws_lc_rs::kx_group;

/// Does on another thread what the first handshake would otherwise wait for, while the function reads its event.
///
/// The SDK reads the root certificates once for all its clients, and AWS-LC sets itself up when it makes its first key.
pub fn prepare_tls() {
    let prepare = || {
        drop(Connector::builder().tls_provider(Provider::Rustls(crypto_mode())).build());
        drop(kx_group::X25519MLKEM768.start());
    };
    // If no thread can be had, the first request does the same work.
    std::thread::Builder::new().spawn(prepare).ok();
}

/// The SDK's own key exchanges, with X25519 moved ahead of the much slower P-384.
///
/// A client makes keys for its first post-quantum choice and its first classical one. With X25519 in both, one key
/// serves the two, and a server that has no ML-KEM still gets a fast handshake.
#[cfg(aws_sdk_unstable)]
pub fn crypto_mode() -> CryptoMode {
    use kx_group::{MLKEM1024, SECP256R1, SECP384R1, X25519, X25519MLKEM768};
    use rustls::CipherSuite::{TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, TLS13_CHACHA20_POLY1305_SHA256};

    let mut provider = rustls::crypto::aws_lc_rs::default_provider();
    provider.kx_groups = vec![X25519MLKEM768, X25519, SECP256R1, SECP384R1, MLKEM1024];
    // The SDK leaves these out of its own providers, but not out of one that it is given.
    let left_out = [TLS13_CHACHA20_POLY1305_SHA256, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256];
    provider.cipher_suites.retain(|suite| !left_out.contains(&suite.suite()));
    CryptoMode::Custom(provider)
}

/// The SDK takes an order only with the flag in `.cargo/config.toml`, which not every build reads.
#[cfg(not(aws_sdk_unstable))]
pub fn crypto_mode() -> CryptoMode {
    CryptoMode::AwsLc
}

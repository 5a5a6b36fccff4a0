//! How reads that run side by side are started. The benchmark's floor includes this file too.

use futures::{Stream, StreamExt, stream};
use tokio::task::yield_now;

/// Gives the items with a pause before each, in which the requests that have started can use their sockets.
///
/// Everything runs on one thread. Without the pauses, nothing would be sent until the last request had been signed.
pub fn paced<T>(items: impl IntoIterator<Item = T>) -> impl Stream<Item = T> {
    stream::iter(items).then(async |item| {
        // A new connection takes one turn of the runtime to be noticed, and one more to begin its handshake.
        yield_now().await;
        yield_now().await;
        item
    })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    /// The SDK writes to a socket from a task of its own, as these stand-ins for requests do.
    #[tokio::test]
    async fn a_request_is_sent_before_the_next_one_starts() {
        let (log, events) = mpsc::channel();
        let request = |number| {
            log.send(format!("start {number}")).unwrap();
            let log = log.clone();
            tokio::spawn(async move { log.send(format!("send {number}")).unwrap() })
        };
        paced([1, 2]).map(request).buffer_unordered(2).count().await;
        assert_eq!(Vec::from_iter(events.try_iter()), ["start 1", "send 1", "start 2", "send 2"]);
    }
}

//! Runs requests concurrently, with a progress bar where standard error is a terminal.

use futures::{StreamExt, TryStreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const AT_ONCE: usize = 32;

/// Runs the tasks, and gives their results in order. After the first error no further task is started.
pub async fn try_all<T, E>(
    label: &'static str,
    tasks: impl IntoIterator<Item = impl Future<Output = Result<T, E>>>,
) -> Result<Vec<T>, E> {
    let tasks: Vec<_> = tasks.into_iter().collect();
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}");
    let bar = ProgressBar::new(tasks.len() as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(label)
        .with_finish(ProgressFinish::AndClear);
    stream::iter(tasks).buffered(AT_ONCE).inspect(|_| bar.inc(1)).try_collect().await
}

/// Runs tasks that cannot fail, and gives their results in order.
pub async fn all<T>(label: &'static str, tasks: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let tasks = tasks.into_iter().map(async |task| Ok::<_, std::convert::Infallible>(task.await));
    let Ok(results) = try_all(label, tasks).await;
    results
}

//! Progress, for someone who is watching.

use cwsr::review::Watcher;
use cwsr::style::printable;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for each array that is being run, if standard error is a terminal. It fills once for each run.
pub struct Bars<'a> {
    title: &'a str,
    all: MultiProgress,
}

impl Bars<'_> {
    pub fn new(title: &str) -> Bars<'_> {
        Bars {
            title,
            all: MultiProgress::new(),
        }
    }
}

impl Watcher for Bars<'_> {
    fn watch(&self, array: &str) -> Box<dyn Fn(u64, u64) + Sync> {
        if self.all.is_hidden() {
            return Box::new(|_, _| {});
        }
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is well formed"))
            .with_message(printable(format!("{} {array}", self.title).trim_start()))
            .with_finish(ProgressFinish::AndClear);
        let bar = self.all.add(bar);
        Box::new(move |done, total| {
            bar.set_length(total);
            if bar.position() >= total {
                bar.set_position(0);
            }
            bar.inc(done);
        })
    }
}

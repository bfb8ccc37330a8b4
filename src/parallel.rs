//! Work on all cores, with results in input order and a bound on the bytes in flight.

use std::{collections::VecDeque, mem, sync::mpsc};

/// Hands over an item with its size in bytes. It fails when `consume` has failed.
pub type Feed<'a, Item, Error> = &'a mut dyn FnMut(Item, usize) -> Result<(), Error>;

/// Runs `work` on every item that `produce` feeds, and gives the results to `consume` in the same order.
///
/// `produce` and `consume` take turns on the calling thread, so neither needs to be `Send`.
pub fn pipeline<Item: Send, Output: Send, Error>(
    produce: impl FnOnce(Feed<'_, Item, Error>) -> Result<(), Error>,
    work: impl Fn(Item) -> Output + Sync,
    mut consume: impl FnMut(Output) -> Result<(), Error>,
) -> Result<(), Error> {
    rayon::in_place_scope_fifo(|scope| {
        let work = &work;
        let mut jobs = VecDeque::new();
        let mut in_flight = 0;
        // Starts a job, then consumes only enough to get under `allowed`. A slow consumer so leaves the cores a
        // full window of work.
        let mut submit = |items: Vec<Item>, bytes: usize, allowed: usize| {
            let (sender, receiver) = mpsc::sync_channel(1);
            // Sending fails only when the pipeline has stopped on an error, and then nobody wants the result.
            scope.spawn_fifo(move |_| drop(sender.send(items.into_iter().map(work).collect::<Vec<_>>())));
            jobs.push_back((receiver, bytes));
            in_flight += bytes;
            while let Some((receiver, bytes)) = jobs.pop_front_if(|_| in_flight >= allowed) {
                let outputs = receiver.recv().expect("a job ends without a result only by panicking");
                in_flight -= bytes;
                outputs.into_iter().try_for_each(&mut consume)?;
            }
            Ok(())
        };

        let (mut batch, mut batch_bytes, window) = (Vec::new(), 0, window_bytes());
        produce(&mut |item, bytes| {
            batch.push(item);
            batch_bytes += bytes + ITEM_OVERHEAD;
            match batch_bytes < JOB_BYTES {
                true => Ok(()),
                false => submit(mem::take(&mut batch), mem::take(&mut batch_bytes), window),
            }
        })?;
        submit(batch, batch_bytes, 0)
    })
}

/// Two of a pack's shards for each core, up to a bound that keeps memory the same on a large machine.
fn window_bytes() -> usize {
    (rayon::current_num_threads() * (8 << 20)).min(32 << 20)
}

/// What even an empty item costs in results and bookkeeping.
const ITEM_OVERHEAD: usize = 1024;
const JOB_BYTES: usize = 256 << 10;

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn results_keep_their_order_and_the_producer_stays_within_the_window() {
        let (consumed, mut furthest_ahead) = (Cell::new(0), 0);
        let outcome: Result<(), ()> = pipeline(
            |feed| {
                (0..500).try_for_each(|item| {
                    furthest_ahead = furthest_ahead.max(item - consumed.get());
                    feed(item, 1 << 20)
                })
            },
            |item| item * 2,
            |output| {
                assert_eq!(output, consumed.replace(consumed.get() + 1) * 2);
                Ok(())
            },
        );
        assert_eq!((outcome, consumed.get()), (Ok(()), 500));
        assert!(furthest_ahead <= 32, "{furthest_ahead}");
    }

    #[test]
    fn a_consumer_error_stops_an_endless_producer() {
        let consume = |item| if item == 7 { Err("seven") } else { Ok(()) };
        assert_eq!(pipeline(|feed| (0u64..).try_for_each(|item| feed(item, 1)), |item| item, consume), Err("seven"));
    }
}

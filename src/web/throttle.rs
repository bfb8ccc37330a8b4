//! Limits on how often one client, or one account, may try something. They are counted in this process's memory.

use std::{
    collections::HashMap,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use super::reply::Rejection;
use crate::digest::Digest;

pub struct Limits {
    pub verifications: Throttle,
    pub running_verifications: Seats,
    pub pack_tests: Throttle,
    /// Testing a pack, loading a sheet and erasing, each of which works through a whole file.
    pub running_file_work: Seats,
    pub sign_ins_by_client: Throttle,
    pub sign_ins_by_email: Throttle,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            verifications: Throttle::new(20, Duration::from_secs(60)),
            running_verifications: Seats(AtomicUsize::new(4)),
            pack_tests: Throttle::new(30, Duration::from_secs(10 * 60)),
            running_file_work: Seats(AtomicUsize::new(2)),
            sign_ins_by_client: Throttle::new(30, Duration::from_secs(5 * 60)),
            sign_ins_by_email: Throttle::new(8, Duration::from_secs(15 * 60)),
        }
    }
}

/// Allows `most` attempts for each key in a window that opens with the first.
pub struct Throttle {
    most: u32,
    window: Duration,
    /// Keys are hashed, since a stranger chooses how long they are.
    windows: Mutex<HashMap<Digest, (Instant, u32)>>,
}

impl Throttle {
    fn new(most: u32, window: Duration) -> Self {
        Self { most, window, windows: Mutex::default() }
    }

    /// Counts an attempt before it is made, so that many at once cannot slip through.
    pub fn admit(&self, key: &str) -> Result<(), Rejection> {
        self.admit_at(key, Instant::now())
    }

    /// Takes back an attempt that turned out well.
    pub fn forgive(&self, key: &str) {
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        windows.entry(Digest::of(key)).and_modify(|(_, count)| *count = count.saturating_sub(1));
    }

    fn admit_at(&self, key: &str, now: Instant) -> Result<(), Rejection> {
        let (key, mut windows) = (Digest::of(key), self.windows.lock().unwrap_or_else(PoisonError::into_inner));
        if windows.len() >= MOST_KEYS {
            windows.retain(|_, (closes, _)| now < *closes);
        }
        // Forgetting live keys would let a flood of others reset the limit on one.
        if windows.len() >= MOST_KEYS && !windows.contains_key(&key) {
            return Err(Rejection::too_many(self.window.as_secs()));
        }
        let (closes, count) = windows.entry(key).or_insert((now, 0));
        if *closes <= now {
            (*closes, *count) = (now + self.window, 0);
        }
        if *count >= self.most {
            return Err(Rejection::too_many((*closes - now).as_secs() + 1));
        }
        *count += 1;
        Ok(())
    }
}

/// Bounds how many run at once, so that strangers at many addresses cannot take every thread.
pub struct Seats(AtomicUsize);

/// It is free again when dropped.
pub struct Seat<'a>(&'a Seats);

impl Seats {
    pub fn take(&self) -> Result<Seat<'_>, Rejection> {
        let taken = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(1));
        taken.map(|_| Seat(self)).map_err(|_| Rejection::too_many(5))
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_add(1, Ordering::Relaxed);
    }
}

const MOST_KEYS: usize = 100_000;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seat_is_refused_until_one_is_given_up() {
        let seats = Seats(AtomicUsize::new(1));
        let seat = seats.take().unwrap();
        assert!(seats.take().is_err());
        drop(seat);
        assert!(seats.take().is_ok());
    }

    #[test]
    fn a_key_is_refused_until_its_window_closes_and_others_are_not() {
        let (throttle, start) = (Throttle::new(2, Duration::from_secs(60)), Instant::now());
        let attempt = |key, second| {
            throttle.admit_at(key, start + Duration::from_secs(second)).map_err(|refusal| refusal.retry_after)
        };
        assert_eq!(
            [attempt("a", 0), attempt("a", 1), attempt("a", 20), attempt("b", 20)],
            [Ok(()), Ok(()), Err(Some(41)), Ok(())]
        );
        throttle.forgive("a");
        assert_eq!([attempt("a", 30), attempt("a", 59), attempt("a", 60)], [Ok(()), Err(Some(2)), Ok(())]);
    }
}

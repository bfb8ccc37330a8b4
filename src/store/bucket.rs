//! A folder in an S3-compatible bucket. Each call blocks, and an object appears only when it is whole.

use std::{
    io::{Read, Write},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use object_store::{
    Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion,
    aws::{AmazonS3, AmazonS3Builder},
    path::Path,
};

use super::database::RUNTIME;

pub struct Bucket {
    store: AmazonS3,
    /// With no slash at the end.
    pub url: String,
    prefix: String,
}

impl Bucket {
    /// The endpoint, region and credentials come from the `AWS_` variables.
    pub fn open(url: &str) -> Result<Self> {
        let url = url.trim_end_matches('/');
        let path = url.strip_prefix("s3://").context("write s3://BUCKET or s3://BUCKET/FOLDER")?;
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        // It fails only if it was done before.
        #[allow(deprecated, reason = "it has no post-quantum key exchange, but is what our other TLS clients use")]
        rustls::crypto::ring::default_provider().install_default().ok();
        // A writer may be holding the workspace's lock meanwhile.
        let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..Default::default() };
        let store = AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retry).build()?;
        let bucket = Self { store, url: url.into(), prefix: prefix.into() };
        // Otherwise a mistyped bucket would look like an empty one, which has no head to hold the database to.
        bucket.names("heads")?;
        Ok(bucket)
    }

    pub fn names(&self, folder: &str) -> Result<Vec<String>> {
        let listed = RUNTIME.block_on(self.store.list_with_delimiter(Some(&self.path(folder))))?;
        Ok(listed.objects.iter().filter_map(|object| object.location.filename().map(String::from)).collect())
    }

    pub fn size(&self, name: &str) -> Result<Option<u64>> {
        Ok(found(RUNTIME.block_on(self.store.head(&self.path(name))))?.map(|object| object.size))
    }

    /// Returns whether it exists. It comes in parts, since each request has a time limit.
    pub fn download(&self, name: &str, to: &mut impl Write) -> Result<bool> {
        let Some(size) = self.size(name)? else { return Ok(false) };
        for start in (0..size).step_by(PART_BYTES as usize) {
            to.write_all(
                &RUNTIME.block_on(self.store.get_range(&self.path(name), start..size.min(start + PART_BYTES)))?,
            )?;
        }
        Ok(true)
    }

    pub fn upload(&self, name: &str, mut from: impl Read) -> Result<()> {
        let mut next_part = || {
            let mut part = Vec::new();
            from.by_ref().take(PART_BYTES).read_to_end(&mut part).map(|_| part)
        };
        let (path, mut part) = (self.path(name), next_part()?);
        RUNTIME.block_on(async {
            if (part.len() as u64) < PART_BYTES {
                return Ok(self.store.put(&path, part.into()).await.map(drop)?);
            }
            let mut upload = self.store.put_multipart(&path).await?;
            let sent = async {
                while !part.is_empty() {
                    upload.put_part(std::mem::replace(&mut part, next_part()?).into()).await?;
                }
                anyhow::Ok(upload.complete().await.map(drop)?)
            };
            let sent = sent.await;
            if sent.is_err() {
                // The first error is the one to report.
                upload.abort().await.ok();
            }
            sent
        })
    }

    /// For a small object that may be replaced.
    pub fn read(&self, name: &str) -> Result<Option<(Vec<u8>, UpdateVersion)>> {
        RUNTIME.block_on(async {
            let Some(object) = found(self.store.get(&self.path(name)).await)? else { return Ok(None) };
            let version = UpdateVersion { e_tag: object.meta.e_tag.clone(), version: object.meta.version.clone() };
            Ok(Some((object.bytes().await?.into(), version)))
        })
    }

    /// Writes a small object if there is none, or if `may_replace` accepts the one that is there as it is written.
    pub fn replace(&self, name: &str, bytes: &[u8], may_replace: impl Fn(&[u8]) -> Result<bool>) -> Result<()> {
        for _ in 0..100 {
            let mode = match self.read(name)? {
                None => PutMode::Create,
                Some((known, version)) if may_replace(&known)? => PutMode::Update(version),
                Some(_) => return Ok(()),
            };
            match RUNTIME.block_on(self.store.put_opts(&self.path(name), bytes.to_vec().into(), mode.into())) {
                Err(Error::Precondition { .. } | Error::AlreadyExists { .. }) => {}
                outcome => return Ok(outcome.map(drop)?),
            }
        }
        bail!("the bucket keeps refusing a conditional write")
    }

    fn path(&self, name: &str) -> Path {
        format!("{}/{name}", self.prefix).into()
    }
}

fn found<T>(outcome: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match outcome {
        Err(Error::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// S3 allows 10,000 parts, so a pack may be 78 GiB.
const PART_BYTES: u64 = 8 << 20;

//! An Ethereum node's JSON-RPC. Providers put the API key in the URL, so no error repeats it.

use anyhow::{Context, Result, bail, ensure};
use reqwest::{Url, blocking::Client, header::CONTENT_TYPE};
use serde_json::{Value, json};

use crate::{remote::http, text::shortened};

/// Mainnet, as it was at one block.
pub struct Node {
    url: Url,
    client: Client,
    pub block: u64,
}

pub enum Call {
    Returned(Vec<u8>),
    Reverted(Vec<u8>),
}

impl Node {
    pub fn at_latest_block(endpoint: &str) -> Result<Self> {
        let url = http::secure_url(endpoint)?;
        let node = Self { client: http::client(&url, http::PATIENT)?, url, block: 0 };
        let chain = node.number("eth_chainId")?;
        ensure!(chain == 1, "the endpoint serves chain {chain}, and ENS is on Ethereum's mainnet, chain 1");
        Ok(Self { block: node.number("eth_blockNumber")?, ..node })
    }

    pub fn call(&self, to: &[u8; 20], data: &[u8]) -> Result<Call> {
        let call = json!({"to": const_hex::encode_prefixed(to), "data": const_hex::encode_prefixed(data)});
        let hex = |value: &Value| const_hex::decode(value.as_str()?).ok();
        match self.ask("eth_call", json!([call, format!("{:#x}", self.block)]))? {
            Ok(result) => Ok(Call::Returned(hex(&result).context("eth_call: the result is not hex")?)),
            // Nodes give a revert without data a general code, and say only in words what it is.
            Err(error)
                if error["code"] == 3 || error["message"].as_str().is_some_and(|text| text.contains("revert")) =>
            {
                Ok(Call::Reverted(hex(&error["data"]).unwrap_or_default()))
            }
            Err(error) => bail!("eth_call: {}", self.quote(&error)),
        }
    }

    fn number(&self, method: &str) -> Result<u64> {
        let result = match self.ask(method, json!([]))? {
            Ok(result) => result,
            Err(error) => bail!("{method}: {}", self.quote(&error)),
        };
        // Canonical JSON would round a number past 2^53.
        let number = result.as_str().and_then(|text| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok());
        number.filter(|number| *number < 1 << 53).with_context(|| format!("{method}: the result is not a number"))
    }

    /// The result, or the node's error.
    fn ask(&self, method: &str, params: Value) -> Result<Result<Value, Value>> {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let request = || self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(body.clone());
        let answer = http::send(request, 1 << 20, |status, body| {
            ensure!(status.is_success(), "the server answered {status}");
            let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
            Ok(match (&answer["result"], &answer["error"]) {
                (Value::Null, Value::Null) => None,
                (result, Value::Null) => Some(Ok(result.clone())),
                (_, error) => Some(Err(error.clone())),
            })
        });
        answer.with_context(|| method.to_owned())
    }

    /// The node's own words, without any long part of the URL that they repeat.
    fn quote(&self, error: &Value) -> String {
        let secrets = self.url.as_str().split(['/', '?', '&', '=', ':', '@']).filter(|part| part.len() >= 12);
        let message = error["message"].as_str().unwrap_or("no message").to_owned();
        format!("the node said {:?}", shortened(&secrets.fold(message, |text, part| text.replace(part, "…")), 200))
    }
}

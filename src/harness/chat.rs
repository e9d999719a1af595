//! A model behind an Anthropic or OpenAI-compatible endpoint.

use std::fmt;
use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatResponse, StopReason};
use genai::embed::EmbedRequest;
use genai::resolver::AuthData;
use genai::{Client, ModelIden, ServiceTarget};
use reqwest::StatusCode;
use serde_json::Value;

use super::failure;
use super::trial::{Abort, Usage};
use crate::error::{Error, ErrorCode, Result};
use crate::home::variable;
use crate::text::shorten;

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);
const REFUSAL: &str = "refusal: the model declined to answer";
/// How OpenAI, Anthropic, llama.cpp and vLLM say that a conversation has outgrown the model.
const TOO_LONG: [&str; 4] = [
    "context_length_exceeded",
    "prompt is too long",
    "exceed_context_size",
    "maximum context length",
];

struct Provider {
    name: &'static str,
    adapter: AdapterKind,
    url: &'static str,
    key_variable: &'static str,
}

static PROVIDERS: [Provider; 3] = [
    Provider {
        name: "anthropic",
        adapter: AdapterKind::Anthropic,
        url: "https://api.anthropic.com/v1/",
        key_variable: "ANTHROPIC_API_KEY",
    },
    Provider {
        name: "openai",
        adapter: AdapterKind::OpenAI,
        url: "https://api.openai.com/v1/",
        key_variable: "OPENAI_API_KEY",
    },
    Provider {
        name: "openai-responses",
        adapter: AdapterKind::OpenAIResp,
        url: "https://api.openai.com/v1/",
        key_variable: "OPENAI_API_KEY",
    },
];

pub struct Endpoint {
    provider: &'static Provider,
    model: String,
    base_url: Option<String>,
}

impl Endpoint {
    /// `name` is `anthropic:MODEL`, `openai:MODEL` or `openai-responses:MODEL`.
    pub fn new(name: &str, base_url: Option<&str>) -> Result<Self> {
        let (provider, model) = name.split_once(':').unwrap_or_default();
        let provider = PROVIDERS.iter().find(|known| known.name == provider && !model.is_empty());
        let provider = provider.ok_or_else(|| {
            Error::usage(format!("cannot tell how to reach the model {name}")).with_hint(
                "write anthropic:MODEL, or openai:MODEL for any OpenAI-compatible server",
            )
        })?;
        let is_web =
            |url: &str| reqwest::Url::parse(url).is_ok_and(|url| url.scheme().starts_with("http"));
        if !base_url.is_none_or(is_web) {
            return Err(Error::usage("the base URL is not an HTTP address")
                .with_hint("write it as http://127.0.0.1:8080/v1"));
        }
        // Without the slash, joining a path would replace the last component.
        let base_url = base_url.map(|url| format!("{}/", url.trim_end_matches('/')));
        Ok(Self { provider, model: model.to_owned(), base_url })
    }
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub reply_tokens: u32,
    /// Input and output, summed over a trial's turns.
    pub trial_tokens: u64,
    pub retries: u32,
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens a reply, {} a trial", self.reply_tokens, self.trial_tokens)
    }
}

/// What came of a request that the server took.
pub(super) enum Turn {
    Said(Box<ChatResponse>),
    /// The arguments of a tool call were not JSON.
    Garbled,
    /// The model's own doing, and so the trial's failure.
    Failed(Abort),
}

pub(super) struct Chat {
    pub budget: Budget,
    client: Client,
    target: ServiceTarget,
    provider: &'static Provider,
    key: Option<String>,
}

impl Chat {
    pub fn new(endpoint: &Endpoint, budget: Budget) -> Result<Self> {
        let Endpoint { provider, model, base_url } = endpoint;
        let key =
            variable(provider.key_variable).map(|key| key.to_string_lossy().trim().to_owned());
        if key.is_none() && base_url.is_none() {
            return Err(Error::usage(format!("{} is not set", provider.key_variable))
                .with_hint("set it, or name a server that needs no key with --base-url"));
        }
        let client = Client::builder().with_reqwest(web_client()?).build().map_err(no_client)?;
        // OpenAI's newer models take tools only through its Responses API.
        let adapter = match (provider.adapter, AdapterKind::from_model(model)) {
            (AdapterKind::OpenAI, Ok(AdapterKind::OpenAIResp)) if base_url.is_none() => {
                AdapterKind::OpenAIResp
            }
            (adapter, _) => adapter,
        };
        let target = ServiceTarget {
            endpoint: genai::resolver::Endpoint::from_owned(
                base_url.as_deref().unwrap_or(provider.url),
            ),
            auth: AuthData::from_single(key.as_deref().unwrap_or("none")),
            model: ModelIden::new(adapter, model.clone()),
        };
        Ok(Self { budget, client, target, provider, key })
    }

    pub fn name(&self) -> String {
        format!("{}:{}", self.provider.name, self.target.model.model_name)
    }

    /// Anthropic caches a prompt only up to a mark; the others find what repeats by themselves.
    pub fn cache_mark(&self) -> Option<CacheControl> {
        (self.provider.adapter == AdapterKind::Anthropic).then_some(CacheControl::Ephemeral)
    }

    /// An error stops the run: what the server does wrong says nothing about the arm.
    pub async fn ask(&self, request: &ChatRequest, usage: &mut Usage) -> Result<Turn> {
        let mut options = ChatOptions::default()
            .with_max_tokens(self.budget.reply_tokens)
            .with_capture_raw_body(true);
        if self.target.model.adapter_kind == AdapterKind::OpenAIResp {
            options = options.with_prompt_cache_key("ctxd-bench");
        }
        let send = || self.client.exec_chat(self.target.clone(), request.clone(), Some(&options));
        let response = match self.persist(send, &mut usage.retries).await {
            Ok(response) => response,
            Err(genai::Error::ChatResponseGeneration { response_body, .. })
                if has(&response_body, &|_, key| key == "arguments") =>
            {
                return Ok(Turn::Garbled);
            }
            Err(genai::Error::WebModelCall { webc_error, .. })
                if webc_error.status() == Some(StatusCode::BAD_REQUEST)
                    && TOO_LONG.iter().any(|words| webc_error.to_string().contains(words)) =>
            {
                return Ok(Turn::Failed("limit: the model's context is full".into()));
            }
            Err(cause) => return Err(self.stop(&cause)),
        };
        let cached = response.usage.prompt_tokens_details.as_ref().and_then(|it| it.cached_tokens);
        add(&mut usage.input_tokens, response.usage.prompt_tokens);
        add(&mut usage.output_tokens, response.usage.completion_tokens);
        add(&mut usage.cached_tokens, cached);
        let declines = |value: &Value, key: &str| {
            key == "refusal" && value.as_str().is_some_and(|it| !it.is_empty())
        };
        let refused = response.captured_raw_body.as_ref().is_some_and(|body| has(body, &declines));
        Ok(match response.stop_reason {
            _ if refused => Turn::Failed(REFUSAL.into()),
            Some(StopReason::ContentFilter(_)) => Turn::Failed(REFUSAL.into()),
            Some(StopReason::MaxTokens(_)) => Turn::Failed(format!(
                "limit: a reply was cut at {} tokens",
                self.budget.reply_tokens
            )),
            _ => Turn::Said(response.into()),
        })
    }

    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let request = EmbedRequest::new_batch(texts.to_vec());
        let send = || self.client.exec_embed(self.target.clone(), request.clone(), None);
        let mut found =
            self.persist(send, &mut 0).await.map_err(|cause| self.stop(&cause))?.embeddings;
        if found.len() != texts.len() {
            let reason = format!("{} vectors came back for {} texts", found.len(), texts.len());
            return Err(
                failure(self.describe(&reason)).with_hint("check that it is an embedding model")
            );
        }
        found.sort_by_key(|embedding| embedding.index);
        Ok(found.into_iter().map(|embedding| embedding.vector).collect())
    }

    /// Repeats a request while its failure may pass, unless the server asks for a long wait.
    async fn persist<T, F: Future<Output = genai::Result<T>>>(
        &self,
        send: impl Fn() -> F,
        retries: &mut u32,
    ) -> genai::Result<T> {
        let passes =
            |status: StatusCode| status.is_server_error() || matches!(status.as_u16(), 408 | 429);
        let mut backoff = FIRST_WAIT;
        for _ in 0..self.budget.retries {
            let sent = send().await;
            let Err(genai::Error::WebModelCall { webc_error: cause, .. }) = &sent else {
                return sent;
            };
            let asked = cause
                .headers()
                .and_then(|headers| headers.get("retry-after")?.to_str().ok()?.parse().ok());
            let wait = asked.map_or(backoff, Duration::from_secs);
            if wait > LONGEST_WAIT || !cause.status().is_none_or(passes) {
                return sent;
            }
            *retries += 1;
            tokio::time::sleep(wait).await;
            backoff = (backoff * 2).min(LONGEST_WAIT);
        }
        send().await
    }

    fn stop(&self, cause: &genai::Error) -> Error {
        let (message, status) = match cause {
            genai::Error::WebModelCall { webc_error, .. } => {
                (self.describe(webc_error), webc_error.status())
            }
            // Its own text starts with the whole request.
            genai::Error::ChatResponseGeneration { cause, .. } => (self.describe(cause), None),
            other => (self.describe(other), None),
        };
        let step = match status.map(|status| status.as_u16()) {
            Some(401 | 403) => format!("check {}", self.provider.key_variable),
            Some(404) => "check the model's name and the base URL".into(),
            Some(402 | 429) => "wait, or check the account's credit".into(),
            Some(400..500) => "check the account's credit and --max-reply-tokens".into(),
            _ => "check that the server is up".into(),
        };
        Error::new(ErrorCode::Connect, message).with_hint(format!("{step}, then resume the run"))
    }

    /// Servers quote the key that they refuse.
    fn describe(&self, cause: &dyn fmt::Display) -> String {
        let mut text = cause.to_string();
        if let Some(key) = self.key.as_deref().filter(|key| !key.is_empty()) {
            text = text.replace(key, "<key>");
        }
        format!("the request to {} failed: {}", self.name(), shorten(&text, 600))
    }
}

pub(super) fn web_client() -> Result<reqwest::Client> {
    // It fails only if a provider is installed already.
    #[allow(deprecated, reason = "the provider that database connections use")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().timeout(REQUEST_TIMEOUT).build().map_err(no_client)
}

fn no_client(cause: impl fmt::Display) -> Error {
    failure(format!("cannot make an HTTP client: {cause}"))
}

/// Whether any value, at any depth, fits with its key. The three wire formats nest differently.
fn has(json: &Value, fits: &impl Fn(&Value, &str) -> bool) -> bool {
    match json {
        Value::Object(map) => map.iter().any(|(key, value)| fits(value, key) || has(value, fits)),
        Value::Array(items) => items.iter().any(|item| has(item, fits)),
        _ => false,
    }
}

fn add(total: &mut Option<u64>, tokens: Option<i32>) {
    if let Some(tokens) = tokens.and_then(|tokens| u64::try_from(tokens).ok()) {
        *total.get_or_insert(0) += tokens;
    }
}

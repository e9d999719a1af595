//! Text → a vector of length 1, from a model in this process or behind an endpoint.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rten::{Model, ModelOptions, Value};
use rten_text::tokenizer::{EncodeOptions, Tokenizer};

use crate::error::{Error, ErrorCode, IoContext, Result};
use crate::harness::chat::{Budget, Chat, Endpoint, web_client};
use crate::harness::{digest, failure};
use crate::home::variable;

const HUB: &str = "https://huggingface.co";
const FILES: [&str; 2] = ["tokenizer.json", "onnx/model.onnx"];
const MAX_FILE_BYTES: usize = 2 << 30;
/// Where sentence-transformers cuts the default model's input.
const MAX_TOKENS: usize = 256;

pub enum EmbeddingModel {
    /// A folder, or a name on the Hugging Face Hub.
    Onnx(String),
    Served(Endpoint),
}

impl EmbeddingModel {
    pub const DEFAULT: &str = "sentence-transformers/all-MiniLM-L6-v2";

    pub fn new(name: &str, base_url: Option<&str>) -> Result<Self> {
        if name.starts_with("openai:") {
            return Endpoint::new(name, base_url).map(Self::Served);
        }
        let is_word = |part: &str| {
            !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let on_hub =
            name.split_once('/').is_some_and(|(owner, model)| is_word(owner) && is_word(model));
        if base_url.is_none() && (on_hub || Path::new(name).is_dir()) {
            return Ok(Self::Onnx(name.to_owned()));
        }
        Err(Error::usage(format!("cannot tell how to reach the embedding model {name}"))
            .with_hint("write OWNER/NAME, a folder, or openai:MODEL, which alone takes a base URL"))
    }
}

pub enum Embedder {
    Onnx { name: String, model: Box<Model>, tokenizer: Box<Tokenizer> },
    Served(Box<Chat>),
}

impl Embedder {
    pub async fn open(model: &EmbeddingModel, budget: Budget, cache: &Path) -> Result<Self> {
        let name = match model {
            EmbeddingModel::Served(endpoint) => {
                return Ok(Self::Served(Chat::new(endpoint, budget)?.into()));
            }
            EmbeddingModel::Onnx(name) => name,
        };
        let folder =
            if Path::new(name).is_dir() { name.into() } else { download(name, cache).await? };
        let [tokenizer, weights] = FILES.map(|file| folder.join(file));
        let unusable = |path: &Path, cause: &dyn Display| {
            failure(format!("cannot load {}: {cause}", path.display())).with_hint(
                "name a sentence-transformers model that has tokenizer.json and onnx/model.onnx",
            )
        };
        let bytes = fs::read(&weights).map_err(|cause| unusable(&weights, &cause))?;
        let name = format!("{name}, {}", digest(&bytes));
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(bytes);
        Ok(Self::Onnx {
            name,
            model: model.map_err(|cause| unusable(&weights, &cause))?.into(),
            tokenizer: Tokenizer::from_file(&tokenizer)
                .map_err(|cause| unusable(&tokenizer, &cause))?
                .into(),
        })
    }

    pub fn name(&self) -> String {
        match self {
            Self::Onnx { name, .. } => name.clone(),
            Self::Served(chat) => chat.name(),
        }
    }

    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        match self {
            Self::Served(chat) => vectors = chat.embed(texts).await?,
            Self::Onnx { model, tokenizer, .. } => {
                for text in texts {
                    let vector = pooled(model, tokenizer, text);
                    vectors.push(
                        vector.map_err(|cause| failure(format!("cannot embed a text: {cause}")))?,
                    );
                    // Lets a signal in, and other trials' calls.
                    tokio::task::yield_now().await;
                }
            }
        }
        for vector in &mut vectors {
            let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|x| *x /= length);
        }
        Ok(vectors)
    }
}

/// The sum of the tokens' vectors, which points where their mean does.
fn pooled(model: &Model, tokenizer: &Tokenizer, text: &str) -> anyhow::Result<Vec<f32>> {
    let encode = |text: &str| {
        let options = EncodeOptions { max_chunk_len: Some(MAX_TOKENS), overlap: 0 };
        tokenizer.encode(text, Some(options)).map(|encoded| encoded.into_token_ids())
    };
    // rten-text 0.27 counts each piece's `##` into its offset, and panics where that passes the end
    // of the text. WordPiece makes no token of a space, so spaces give it room.
    let room = if encode(" ")? == encode("")? { 2 * text.len() } else { 0 };
    let ids = encode(&format!("{text}{}", " ".repeat(room)))?;
    let ids = Vec::from_iter(ids.into_iter().map(u32::cast_signed));
    let tokens = ids.len();
    let mut inputs = Vec::new();
    for (name, row) in [
        ("input_ids", ids),
        ("attention_mask", vec![1; tokens]),
        ("token_type_ids", vec![0; tokens]),
    ] {
        if let Some(node) = model.find_node(name) {
            inputs.push((node, Value::from_shape([1, tokens], row)?.into()));
        }
    }
    let output = model.output_ids().first().ok_or_else(|| failure("the model has no output"))?;
    let [states] = model.run_n(inputs, [*output], None)?;
    let ([_, _, width], states) = states.into_shape_vec::<f32, 3>()?;
    Ok((0..width).map(|at| states.iter().skip(at).step_by(width).sum()).collect())
}

/// Fetches the files that the cache lacks, each whole or not at all.
async fn download(name: &str, cache: &Path) -> Result<PathBuf> {
    let hub = variable("HF_ENDPOINT").map_or(HUB.into(), |url| url.to_string_lossy().into_owned());
    let folder = cache.join("models").join(name);
    for file in FILES.into_iter().filter(|file| !folder.join(file).exists()) {
        let failed = |cause: reqwest::Error| {
            let message = format!("cannot download {file} of {name}: {}", cause.without_url());
            Error::new(ErrorCode::Connect, message)
                .with_hint("check the name and HF_ENDPOINT, or give --embedding-model a folder")
        };
        let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
        let sent = web_client()?.get(url).send().await;
        let mut response = sent.and_then(reqwest::Response::error_for_status).map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(part) = response.chunk().await.map_err(failed)? {
            bytes.extend(part);
            if bytes.len() > MAX_FILE_BYTES {
                return Err(Error::new(
                    ErrorCode::Limit,
                    format!("{file} of {name} is larger than 2 GiB"),
                )
                .with_hint("serve that model, and name it as openai:MODEL"));
            }
        }
        keep(&folder.join(file), &bytes)?;
    }
    Ok(folder)
}

/// Writes a file of the cache, whole or not at all.
pub fn keep(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let write = || {
        fs::create_dir_all(folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(bytes)?;
        staged.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().cannot("write", path)
}

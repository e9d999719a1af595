//! Standard input and output, where a line that cannot be read gets an answer. rmcp drops it in
//! silence, and its sender would wait for ever.

use std::io;

use rmcp::model::RequestId;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::mpsc;

pub struct Stdio {
    inner: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    faults: mpsc::Receiver<Fault>,
}

struct Fault {
    cause: serde_json::Error,
    /// A client waits for the reply with its request's id.
    id: Option<RequestId>,
}

/// Reading only this passes over what stops a full reading: half a character, a number out of range,
/// deep nesting.
#[derive(Deserialize)]
struct Envelope {
    id: RequestId,
}

impl Stdio {
    pub fn open() -> Self {
        let (near, far) = tokio::io::duplex(64 * 1024);
        let (report, faults) = mpsc::channel(1);
        tokio::spawn(sift(far, report));
        Self { inner: AsyncRwTransport::new(near, tokio::io::stdout()), faults }
    }
}

/// Passes the input on, and reports each line that is not JSON. rmcp refuses one that is too long.
async fn sift(mut onward: DuplexStream, report: mpsc::Sender<Fault>) -> io::Result<()> {
    let (mut input, mut starts_line) = (BufReader::new(tokio::io::stdin()), true);
    loop {
        let mut piece = Vec::new();
        let mut bounded = (&mut input).take(DEFAULT_MAX_LINE_LENGTH as u64);
        if bounded.read_until(b'\n', &mut piece).await? == 0 {
            return Ok(());
        }
        let is_whole = std::mem::replace(&mut starts_line, piece.ends_with(b"\n")) && starts_line;
        let line = piece.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&piece).trim_ascii();
        match serde_json::from_slice::<Value>(line) {
            Err(cause) if is_whole && !line.is_empty() => {
                let id = serde_json::from_slice(line).ok().map(|Envelope { id }| id);
                report.send(Fault { cause, id }).await.map_err(io::Error::other)?;
            }
            _ => onward.write_all(&piece).await?,
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            tokio::select! {
                biased;
                Some(Fault { cause, id }) = self.faults.recv() => {
                    let error = ErrorData::parse_error(format!("the line is not JSON that can be read: {cause}"), None);
                    // Apart, since this future may be dropped at any await.
                    tokio::spawn(self.inner.send(TxJsonRpcMessage::<RoleServer>::error(error, id)));
                }
                message = self.inner.receive() => return message,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

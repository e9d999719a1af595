//! The tool-calling loop.

use genai::chat::{ChatMessage, ChatRequest, Tool, ToolCall, ToolResponse};
use serde_json::json;

use crate::error::{Error, ErrorCode, Result};
use crate::harness::attempt::Attempt;
use crate::harness::chat::{Chat, Turn};
use crate::harness::toolbox::ToolSpec;
use crate::harness::trial::{Abort, Step};

const GARBLED: &str = "The arguments of your tool call were not valid JSON. Make the call again.";

/// Every turn but the last makes a call, so the limit on calls also bounds the turns.
pub async fn take(attempt: &mut Attempt<'_>, chat: &Chat) -> Result<Result<String, Abort>> {
    let (kit, bash) = (attempt.kit(), [bash_tool()]);
    let tools = if kit.tools.is_empty() { &bash[..] } else { &kit.tools };
    let tools = tools.iter().map(|ToolSpec { name, description, input_schema }| {
        Tool::new(name).with_description(description).with_schema(input_schema.clone())
    });
    let opening = vec![ChatMessage::system(&kit.prompt), ChatMessage::user(attempt.question())];
    let mut request = ChatRequest::new(opening).with_tools(tools);
    loop {
        let mut usage = attempt.usage;
        let asked = attempt.in_time(chat.ask(&marked(&request, chat), &mut usage)).await;
        let retried = usage.retries > attempt.usage.retries;
        attempt.usage = usage;
        let response = match asked {
            Err(_) if retried => {
                let message =
                    format!("a trial's time ran out while {} was unavailable", chat.name());
                return Err(
                    Error::new(ErrorCode::Connect, message).with_hint("wait, then resume the run")
                );
            }
            Ok(Err(error)) => return Err(error),
            Err(abort) | Ok(Ok(Turn::Failed(abort))) => return Ok(Err(abort)),
            Ok(Ok(Turn::Garbled)) => {
                if let Err(abort) = attempt.refuse("", GARBLED) {
                    return Ok(Err(abort));
                }
                request.messages.push(ChatMessage::user(GARBLED));
                continue;
            }
            Ok(Ok(Turn::Said(response))) => response,
        };
        if usage.tokens().is_some_and(|tokens| tokens > chat.budget.trial_tokens) {
            return Ok(Err(format!("limit: more than {} tokens", chat.budget.trial_tokens)));
        }
        let calls: Vec<ToolCall> = response.tool_calls().into_iter().cloned().collect();
        if calls.is_empty() {
            return Ok(Ok(response.texts().join("\n")));
        }
        request.messages.extend(response.into_assistant_message_for_tool_use());
        match answer_calls(attempt, &calls).await {
            Ok(results) => request.messages.push(ChatMessage::from(results)),
            Err(abort) => return Ok(Err(abort)),
        }
    }
}

/// Caches the prompt for the arm's other trials, and all so far for this trial's next turn.
fn marked(request: &ChatRequest, chat: &Chat) -> ChatRequest {
    let mut request = request.clone();
    for at in [0, request.messages.len() - 1] {
        request.messages[at].options = chat.cache_mark().map(Into::into);
    }
    request
}

fn bash_tool() -> ToolSpec {
    ToolSpec::new(
        "bash",
        "Run a bash command. The working directory and variables persist between calls.",
        json!({ "command": { "type": "string", "description": "The command to run" } }),
    )
}

async fn answer_calls(
    attempt: &mut Attempt<'_>,
    calls: &[ToolCall],
) -> Result<Vec<ToolResponse>, Abort> {
    let mut results = Vec::new();
    for call in calls {
        let written = format!("{} {}", call.fn_name, call.fn_arguments);
        let step = match call.fn_arguments["command"].as_str().filter(|_| call.fn_name == "bash") {
            _ if !attempt.slot.arm.tool.is_bash() => attempt.call(&written).await?,
            Some(command) => attempt.call(command).await?,
            None => attempt
                .refuse(&written, "the only tool is `bash`, and it takes a string `command`")?,
        };
        let mut text = format!("{}{}", step.stdout, Step::after(&step.stdout, &step.stderr));
        // Some endpoints refuse an empty result.
        if step.exit_code != 0 || text.is_empty() {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            text += &format!("{gap}[exit code {}]", step.exit_code);
        }
        results.push(ToolResponse::from_tool_call(call, text));
    }
    Ok(results)
}

use contracts::routes::{AnswerPermission, AnswerQuestion};
use contracts::{
    AgentQuestionView, AnswerText, MessageText, NonEmpty, PermissionAnswerRequest, QuestionAnswerItem,
    QuestionAnswerRequest, RefusalCode,
};

use super::show::{print_requests, row_of};
use crate::format::name;
use crate::output::one_line;
use crate::select::Workspace;
use crate::{Context, Result};

/// Answer an agent's question or permission request. Without an answer, show what it asks.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    /// One for each question: an option's number or label, several with commas, or your own words.
    #[arg(conflicts_with_all = ["allow", "deny"])]
    answers: Vec<String>,
    /// Allow the request, or approve the plan.
    #[arg(long, conflicts_with = "deny")]
    allow: bool,
    /// Refuse it.
    #[arg(long)]
    deny: bool,
    /// With --deny: what the agent should do instead.
    #[arg(short, long, requires = "deny")]
    message: Option<MessageText>,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    let row = row_of(&client, &workspace.id)?;
    let nothing_open =
        |what| RefusalCode::QuestionNotPending.because(format!("{} has no open {what}", name(&workspace)));
    let own = row
        .sessions
        .first()
        .filter(|own| own.activity.permission.is_some() || !own.activity.questions.is_empty());
    let own = own.ok_or_else(|| nothing_open("question or permission request"))?;
    let (questions, permission) = (&own.activity.questions, &own.activity.permission);
    if args.allow || args.deny {
        let open = permission
            .as_ref()
            .ok_or_else(|| nothing_open("permission request").hint("it asks a question; give your answer"))?;
        let request = PermissionAnswerRequest {
            request_id: NonEmpty::new(&open.request_id)?,
            allow: args.allow,
            message: args.message,
        };
        client.send::<AnswerPermission>(&[&workspace.id], &request)?;
        return context.done(format_args!(
            "{} {}",
            if args.allow { "Allowed" } else { "Refused" },
            one_line(&open.summary)
        ));
    }
    if args.answers.is_empty() {
        let open = serde_json::json!({ "questions": questions, "permission": permission });
        return context.show(&open, |_| print_requests(&row));
    }
    let first = questions
        .first()
        .ok_or_else(|| nothing_open("question").hint("it asks for permission; pass --allow or --deny"))?;
    // A surplus answer goes along, for the daemon to refuse in its own words.
    let answers = args
        .answers
        .iter()
        .enumerate()
        .map(|(index, answer)| interpret(answer, questions.get(index).unwrap_or(first)));
    let request = QuestionAnswerRequest {
        session_id: NonEmpty::new(&own.session.session_id)?,
        tool_use_id: NonEmpty::new(&first.group_id)?,
        answers: answers.collect::<Result<_>>()?,
    };
    client.send::<AnswerQuestion>(&[&workspace.id], &request)?;
    context.done(format_args!("Answered {}", name(&workspace)))
}

fn interpret(answer: &str, question: &AgentQuestionView) -> Result<QuestionAnswerItem> {
    let option = |word: &str| {
        let by_label =
            question.options.iter().position(|option| option.label.eq_ignore_ascii_case(word.trim()));
        let by_number =
            || word.trim().parse::<u64>().ok()?.checked_sub(1).filter(|_| !question.options.is_empty());
        by_label.map(|index| index as u64).or_else(by_number)
    };
    let selected_indexes =
        option(answer).map(|index| vec![index]).or_else(|| answer.split(',').map(option).collect());
    let text = selected_indexes
        .is_none()
        .then(|| AnswerText::new(answer).map_err(|fault| fault.under("answer")))
        .transpose()?;
    Ok(QuestionAnswerItem { selected_indexes, text })
}

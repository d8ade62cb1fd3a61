//! An interactive terminal over a WebSocket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use contracts::routes::OpenTerminal;
use contracts::{Fault, TerminalControl};
use grove_engine::{Result, Size, Terminal};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;

use crate::App;
use crate::call::Call;

/// The user's own client may attach or leave at any time, and tmux tells nobody.
const REFIT: Duration = Duration::from_secs(2);

pub(super) async fn open(mut call: Call<OpenTerminal>) -> Result<Response> {
    let id = call.workspace_id()?;
    let upgrade = WebSocketUpgrade::from_request_parts(&mut call.request, &()).await;
    let upgrade = upgrade.map_err(|_| Fault::new("must ask for a WebSocket").under("Upgrade"))?;
    let size = bounded(call.query.cols.unwrap_or(120), call.query.rows.unwrap_or(40));
    let terminal = Arc::new(call.app.blocking(move |engine| engine.open_terminal(&id, size)).await?);
    let shut_out = super::shut_out(call.app.clone(), call.token());
    Ok(upgrade.max_message_size(contracts::caps::REQUEST_BYTES).on_upgrade(async move |mut socket| {
        tokio::select! {
            _ = relay(&call.app, &terminal, &mut socket, size) => {}
            () = shut_out => {}
        }
        tokio::task::spawn_blocking(move || drop(terminal));
        let _ = socket.send(Message::Close(None)).await;
    }))
}

/// Runs until either side ends.
async fn relay(app: &App, terminal: &Arc<Terminal>, socket: &mut WebSocket, mut wanted: Size) -> Option<()> {
    // A pseudo-terminal is no pipe, but it is polled, read and written like one.
    let mut output = pipe::Receiver::from_file_unchecked(terminal.io().ok()?).ok()?;
    let mut keyboard = pipe::Sender::from_file_unchecked(terminal.io().ok()?).ok()?;
    let mut screen = vec![0; 1 << 14];
    let mut refits = tokio::time::interval(REFIT);
    let (mut drawn_for, mut is_attached) = (None, false);
    loop {
        tokio::select! {
            length = output.read(&mut screen) => {
                let length = length.ok().filter(|length| *length > 0)?;
                socket.send(Message::binary(screen[..length].to_vec())).await.ok()?;
                if !std::mem::replace(&mut is_attached, true) {
                    refits.reset_immediately();
                }
            }
            message = socket.recv() => match message?.ok()? {
                Message::Binary(keys) => keyboard.write_all(&keys).await.ok()?,
                Message::Text(control) => {
                    let TerminalControl::Resize { cols, rows } = contracts::decode(control.as_bytes()).ok()?;
                    (wanted, drawn_for) = (bounded(cols, rows), None);
                    refits.reset_immediately();
                }
                Message::Close(_) => return None,
                Message::Ping(_) | Message::Pong(_) => {}
            },
            _ = refits.tick() => {
                let terminal = terminal.clone();
                let size = app.blocking(move |_| terminal.fit(wanted)).await.ok()?;
                if drawn_for.replace(size) != Some(size) {
                    let resize = TerminalControl::Resize { cols: size.cols, rows: size.rows };
                    socket.send(Message::text(serde_json::to_string(&resize).ok()?)).await.ok()?;
                }
            }
        }
    }
}

fn bounded(cols: u16, rows: u16) -> Size {
    Size { cols: cols.clamp(20, 500), rows: rows.clamp(5, 200) }
}

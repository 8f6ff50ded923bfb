//! Serves `/healthz`, `/readyz` and `/metrics`: one GET for each connection, and nothing else of HTTP.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::Controller;

const LONGEST_REQUEST: u64 = 16 << 10;
const PATIENCE: Duration = Duration::from_secs(5);
const CONNECTIONS: usize = 256;

pub(super) async fn serve(listener: TcpListener, controller: Arc<Controller>) {
    let connections = Arc::new(Semaphore::new(CONNECTIONS));
    while let Ok(permit) = connections.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let controller = controller.clone();
        tokio::spawn(async move {
            let _ = tokio::time::timeout(PATIENCE, respond(stream, &controller)).await;
            drop(permit);
        });
    }
}

async fn respond(mut stream: TcpStream, controller: &Controller) -> std::io::Result<()> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_REQUEST)).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}
    let (status, body) = match request.strip_prefix("GET ").and_then(|rest| rest.split([' ', '?']).next()) {
        Some("/readyz") if !controller.metrics.is_ready() => ("503 Service Unavailable", "starting\n".to_owned()),
        Some("/healthz" | "/readyz") => ("200 OK", "ok\n".to_owned()),
        Some("/metrics") => ("200 OK", controller.metrics.exposition(controller.watches.count())),
        _ => ("404 Not Found", "not found\n".to_owned()),
    };
    let headers = format!("Content-Type: text/plain; version=0.0.4\r\nContent-Length: {}", body.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n{body}").as_bytes()).await
}
